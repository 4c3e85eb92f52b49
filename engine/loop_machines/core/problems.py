"""How a file is refused."""

from collections.abc import Iterable


class Invalid(Exception):
    """Everything that is wrong with some input, each as `file:line: what is wrong`."""

    def __init__(self, *problems: str) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__("\n".join(self.problems))


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    text, choices = str(name)[:80], sorted(known)
    if nearest := get_close_matches(text, choices, n=1, cutoff=0.6):
        return f"unknown {kind} {text!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {text!r}" + (f"; choose from {', '.join(choices)}" if 0 < len(choices) <= 12 else "")
