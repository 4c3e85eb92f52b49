"""What a cycle does now and then: after a jump of the clock or a change of repositories, and once an hour."""

from loop_machines.daemon.presence import HEARTBEAT
from loop_machines.daemon.runners.tools import Tools
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.lifecycle.happenings import ClockSetBack, RepositoryRemoved, TextPruned
from loop_machines.lifecycle.record import LOCAL
from loop_machines.lifecycle.rules import TOP

PRUNE_SECONDS = 3600
TEXT_KEPT_SECONDS = 30 * 86400
_PRUNED, _SETTLED_FOR = "pruned", "settled for"  # in the ledger's meta


def was_clock_set_back(writer: Writer) -> bool:
    now = writer.clock.now()
    return bool(writer.ledger.get(HEARTBEAT, {}).get("at", now) - now > 1)


def follow_clock(writer: Writer) -> None:
    """Setting it back must not lengthen a wait."""
    ledger, now = writer.ledger, writer.clock.now()
    with ledger.transaction():
        beat = ledger.get(HEARTBEAT)
        for item in ledger.items.with_timers():
            writer.tell(item, ClockSetBack(beat["at"] - now))
        ledger.outbox.hasten()
        ledger.put(HEARTBEAT, beat | {"at": now})


def has_new_repositories(writer: Writer) -> bool:
    return bool(writer.ledger.get(_SETTLED_FOR) != writer.policy.config.repositories)


def end_unlisted(tools: Tools) -> None:
    """Only once each listed name is known, since one may be a new name for a repository that seems taken away."""
    ledger, repositories = tools.ledger, tools.writer.policy.config.repositories
    for repo in repositories if ledger.items.known_outside(repositories) else ():
        try:
            tools.forge(repo).recognize(repo)
        except Unavailable:
            return
        except Failure:  # its own poll reports that
            continue
    with ledger.transaction():
        for item in ledger.items.known_outside(repositories):
            tools.writer.tell(item, RepositoryRemoved())
        ledger.put(_SETTLED_FOR, repositories)


def is_pruning_due(writer: Writer) -> bool:
    return not 0 <= writer.clock.now() - writer.ledger.get(_PRUNED, 0) < PRUNE_SECONDS


def prune(tools: Tools) -> None:
    """Comment ids, states and control records are never touched, so nothing can replay."""
    ledger, writer, now = tools.ledger, tools.writer, tools.writer.clock.now()
    stale = ledger.history.stale_turns(now)
    for turn in stale:
        tools.agents(LOCAL).discard(turn)
    tools.workspaces(TOP).empty_trash(now)
    with ledger.transaction():
        ledger.history.prune(now, writer.policy.config.routing.dedup_cache_size, stale)
        for item in ledger.items.dormant(since=now - TEXT_KEPT_SECONDS):
            ledger.comments.drop_text(item)
            ledger.inbox.forget_pages(writer.tell(item, TextPruned()).record.own.ref)
        ledger.put(_PRUNED, now)
