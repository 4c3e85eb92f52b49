"""What the running daemon prints: a line for each decision, and nothing for an idle cycle."""

import time
from collections import defaultdict
from contextlib import suppress

from loop_machines.adapters.sqlite.history import Decision, Event
from loop_machines.adapters.sqlite.inbox import DISCOVERY
from loop_machines.cli.terminal import Part, event_parts, explain, say
from loop_machines.daemon.service import Service
from loop_machines.lifecycle.items import Ref

_SHOWN_ANYWAY = ("machine.loaded", "machine.note", "thread.posted", "work.published")
_LONG_FIRST_SIGHT = 50


def _line(*parts: Part, err: bool = False) -> None:
    with suppress(OSError):  # a full disk or a closed terminal must not stop the work
        say((time.strftime("%H:%M:%S  "), "dim"), *parts, err=err)


def _print_decisions(ref: Ref, decisions: list[Decision]) -> None:
    alike = defaultdict(list)
    for decision in decisions:
        alike[decision.place, decision.source].append(decision)
    for first, *others in alike.values():
        move = first.source if first.source == first.target else f"{first.source} → {first.target}"
        about = f" ({len(others) + 1} comments)" if others else f" ({first.comment})" if first.comment else ""
        _line((ref.short, "bold"), f"  {first.machine} {move}", (about, "dim"), f"  {first.why}")


def attach_console(service: Service) -> None:
    troubles: dict[str, float] = {}
    told, unread = time.monotonic(), False

    def on_event(event: Event) -> None:
        service.scheduler.count(event)
        if event["level"] != "info" or event["event"] in _SHOWN_ANYWAY:
            _line(*event_parts(event), err=event["level"] == "error")

    def on_trouble(error: BaseException) -> None:
        service.troubled, text = True, service.secrets.redact(explain(error))
        if time.monotonic() >= troubles.get(text, 0):
            troubles[text] = time.monotonic() + 60
            _line((text, "red"), err=True)

    def show_progress() -> None:
        nonlocal told, unread
        if time.monotonic() - told > 2:
            told, left = time.monotonic(), service.ledger.inbox.size(DISCOVERY)
            if (left >= _LONG_FIRST_SIGHT and service.forge.backlog(urgent=True)) or (unread and not left):
                _line(f"Reading threads: {left:,} items to go" if left else "Every watched thread has been read.")
                unread = bool(left)

    service.ledger.history.on_event, service.scheduler.on_trouble = on_event, on_trouble
    service.writer.on_decisions = _print_decisions
    service.each_tick.append(show_progress)
