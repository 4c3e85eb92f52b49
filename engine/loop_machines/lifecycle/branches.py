"""The names of loop's own branches."""

import re

from loop_machines.lifecycle.items import Item


def own_name(item: Item) -> str:
    return f"loop/{'pull' if item.pull else 'issue'}-{item.ref.number}"


def round_of(branch: str, issue: Item) -> int:
    """Which of the issue's branches this is, from 1. Zero if it is none of them."""
    found = re.fullmatch(rf"loop[/-]issue-{issue.ref.number}(?:-(\d{{1,6}}))?", branch)
    return int(found[1] or 1) if found else 0
