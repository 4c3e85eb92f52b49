"""Which events are news. They ask for no decision, so each edit hears them apart, and none hides one from another."""

from loop_machines.lifecycle.comments import ACTIVITIES
from loop_machines.lifecycle.names import ITEM
from loop_machines.rulebook.placed import Placed
from loop_machines.rulebook.vocabulary import EVENTS


def is_news(machine: Placed, event: str) -> bool:
    if " " in event:  # a change of state
        return True
    written = machine.plain
    is_activity = written["machine"] == ITEM and event in ACTIVITIES.values()
    if not (is_activity or event in EVENTS):
        return False
    handlers = [owner.get("on", {}).get(event, []) for owner in (written, *written["states"].values())]
    rules = [rule for handler in handlers if handler != "ignore" for rule in handler]
    return all(rule.get("edit") or rule.get("ignores") for rule in rules)
