"""How a file is refused."""

from collections.abc import Iterable


class Invalid(Exception):
    """Everything that is wrong with some input, each as `file:line: what is wrong`."""

    def __init__(self, *problems: str) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__("\n".join(self.problems))


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    text = str(name)[:80]
    choices = sorted(known)
    nearest = get_close_matches(text, choices, n=1, cutoff=0.6)
    if nearest:
        return f"unknown {kind} {text!r}; did you mean {nearest[0]!r}?"
    if 0 < len(choices) <= 12:
        return f"unknown {kind} {text!r}; choose from {', '.join(choices)}"
    return f"unknown {kind} {text!r}"
