"""A machine's advice, made ready to follow."""

import re

_ON_ONE_ITEM = re.compile(r"`loop (retry|dismiss|logs)\b")


def naming(advice: str, ref: str) -> str:
    """Its commands get the item that they are about."""
    return _ON_ONE_ITEM.sub(lambda command: f"{command[0]} {ref}", advice)
