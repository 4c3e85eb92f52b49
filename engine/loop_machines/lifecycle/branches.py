"""The names of loop's own branches."""

import re
import unicodedata

from loop_machines.lifecycle.items import Item

_LONGEST_TITLE = 40


def own_name(item: Item) -> str:
    """In loop's clone, whatever it is called on the remote."""
    return f"loop/{'pull' if item.pull else 'issue'}-{item.ref.number}"


def named_by(pattern: str, issue: Item) -> str:
    plain = unicodedata.normalize("NFKD", issue.title).encode("ascii", "ignore").decode().lower()
    title = "-".join(re.findall(r"[a-z0-9]+", plain))[:_LONGEST_TITLE].rstrip("-")
    return pattern.format(number=issue.ref.number, title=title or "work")


def beside_a_persons(name: str) -> str:
    return f"{name}-loop"


def flattened(name: str) -> str:
    return name.replace("/", "-")


def round_of(branch: str, stem: str) -> int:
    """Which of an issue's branches this is, from 1. Zero if it is none of them."""
    found = re.fullmatch(rf"(?:{re.escape(stem)}|{re.escape(flattened(stem))})(?:-(\d{{1,6}}))?", branch)
    return int(found[1] or 1) if found else 0
