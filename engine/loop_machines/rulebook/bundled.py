"""The files that ship with loop."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "machines").is_dir() else _PACKAGE.parents[1]  # a wheel, else a checkout
MACHINES = _ROOT / "machines"
SCHEMAS = _ROOT / "schemas"
INVARIANTS = "invariants.yaml"
REPLACEABLE = ("prompts", "notices", "commands", "definitions", "concerns")  # whose entries an edit can replace
POLICIES = "policies"  # a folder beside the machine files


@cache
def schema(name: str) -> dict[str, Any]:
    return dict(json.loads((SCHEMAS / f"{name}.json").read_bytes()))
