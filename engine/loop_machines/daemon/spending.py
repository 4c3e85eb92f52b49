"""What all items' turns have cost in the day, which begins at midnight UTC."""

from loop_machines.lifecycle.config import DAY_SECONDS, Config
from loop_machines.ports.store import Store

_SPENT = "spent"  # in the ledger's meta


def spent_today(ledger: Store, now: float) -> float:
    spent = ledger.get(_SPENT, {})
    return float(spent["dollars"]) if spent.get("day") == now // DAY_SECONDS else 0


def note_spent(ledger: Store, now: float, dollars: float) -> None:
    if dollars:
        ledger.put(_SPENT, {"day": now // DAY_SECONDS, "dollars": spent_today(ledger, now) + dollars})


def is_overspent(ledger: Store, config: Config, now: float) -> bool:
    limit = config.agent.dollars_per_day
    return limit is not None and spent_today(ledger, now) >= limit
