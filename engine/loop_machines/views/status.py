"""The daemon's health, and a line for each item."""

from collections.abc import Iterator
from typing import Any

import msgspec

from loop_machines.adapters.locks import running_pid
from loop_machines.daemon.presence import DAILY_BUDGET, HEARTBEAT, PENDING_EDIT, REFUSED_EDIT
from loop_machines.daemon.spending import spent_today
from loop_machines.lifecycle import names
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.jobs import KEPT, REPLY, Job, SendPost, SetLabel, is_verification
from loop_machines.lifecycle.times import iso
from loop_machines.ports.store import DISCOVERY, Selection, Store, Summary, rate_key

_GRACE_SECONDS = 120


def health(ledger: Store, config: Config, now: float) -> dict[str, Any]:
    pid, beat, rate = running_pid(config.root), ledger.get(HEARTBEAT, {}), _scarcest_rate(ledger)
    problems = [*daemon_problems(ledger, config, now), *kept(ledger)]
    limit = (
        {"remaining": rate["remaining"], "limit": rate["limit"], "reset": iso(rate["reset"])}
        if rate.get("limit")
        else None
    )
    return {
        "healthy": not problems,
        "pid": pid,
        "lastCycle": iso(beat["at"]) if beat else None,
        "rateLimit": limit,
        "spentToday": spent_today(ledger, now),
        "dollarsPerDay": ledger.get(DAILY_BUDGET),
        "unread": ledger.inbox.size(DISCOVERY),
        "refusedEdit": ledger.get(REFUSED_EDIT) if pid else None,
        "pendingEdit": bool(pid and ledger.get(PENDING_EDIT)),
        "problems": problems,
        "itemCount": ledger.items.count(),
        "workers": _workers(ledger) if config.workers.temporal else None,
    }


def _workers(ledger: Store) -> list[dict[str, Any]]:
    from loop_machines.views import workers

    return workers.lines(ledger)


def daemon_problems(ledger: Store, config: Config, now: float, repo: str = "") -> list[str]:
    """With `repo`, only those that bear on its items."""
    pid, beat = running_pid(config.root), ledger.get(HEARTBEAT, {})
    problems = [] if pid else ["loop is not running; start it with `loop run`"]
    if pid and beat and now - beat["at"] > 3 * beat["interval"] + _GRACE_SECONDS:
        problems.append(f"no cycle has finished since {iso(beat['at'])}")
    if pid and config.workers.temporal and not repo:  # an item's own page says what it waits for
        from loop_machines.views import workers

        problems += workers.problems(ledger, config)
    errors = [error for error in beat.get("errors", []) if not repo or error.startswith(f"{repo}: ")]
    return problems + [f"{error.removesuffix('.')}; each cycle tries again" if pid else error for error in errors]


def _scarcest_rate(ledger: Store) -> dict[str, Any]:
    """An app has one for each installation."""
    owners = {repo.partition("/")[0] for repo in ledger.get("repositories", [])}
    rates = [rate for owner in ("", *owners) if (rate := ledger.get(rate_key(owner), {})).get("limit")]
    newest = max((rate["reset"] for rate in rates), default=0)
    return min(
        (rate for rate in rates if rate["reset"] > newest - 3600), key=lambda rate: rate["remaining"], default={}
    )


def kept(ledger: Store) -> Iterator[str]:
    """What was refused, and waits for the operator."""
    for entry in ledger.items.needing_operator():
        yield _kept(entry.ref, "its work is not published", entry.work_trouble)
    for queued in ledger.outbox.troubled():
        if queued.hold == KEPT:
            yield _kept(ledger.items.get(queued.item).ref, f"{described(queued.job)} was refused", queued.trouble)


def _kept(ref: Ref, what: str, trouble: str) -> str:
    cause = " ".join(trouble.split())[:300]
    return f"{ref.short}: {what} ({cause}); run `loop retry {ref.short}`, or `loop dismiss {ref.short}`"


def described(job: Job) -> str:
    if isinstance(job, SendPost):
        return "a reply" if job.name == REPLY else f"the notice {job.name}"
    return f"the label {job.name!r}" if isinstance(job, SetLabel) else f"the action {job.__struct_config__.tag}"


def items(ledger: Store, selection: Selection, limit: int = -1, offset: int = 0) -> list[dict[str, Any]]:
    verifying = {queued.item for queued in ledger.outbox.heads() if is_verification(queued.job)}
    return [_line(summary, summary.id in verifying) for summary in ledger.items.summaries(selection, limit, offset)]


def _line(summary: Summary, is_verifying: bool) -> dict[str, Any]:
    return {
        "ref": str(summary.ref),
        "title": summary.title,
        "watched": summary.watched,
        "item": summary.cells.get(names.ITEM),
        "session": summary.cells.get(names.SESSION),
        "turn": summary.cells.get(names.TURN),
        "underWay": ["verifying", *summary.under_way] if is_verifying else summary.under_way,
        "linkedTo": summary.linked_to,
        "queue": summary.queue,
        "turns": summary.turns,
        "cost": summary.cost,
        "pull": summary.pull or None,
        "worker": summary.worker or None,
        "needsYou": msgspec.to_builtins(summary.concerns) if summary.concerns else [],
    }
