"""The little Markdown that the pages need."""

from collections.abc import Iterable, Sequence


def code(*names: object, between: str = ", ") -> str:
    return between.join(f"`{name}`" for name in names)


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = [" ".join(str(cell).split()).replace("|", "\\|").replace("<", "&lt;") for cell in cells]
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(heading), "|" + "---|" * len(heading), *map(line, rows)])


def page(title: str, *blocks: str) -> str:
    notice = "<!-- Written by `loop docs`. Edits here are lost. -->"
    return "\n\n".join([f"# {title}", notice, *filter(None, blocks)]) + "\n"
