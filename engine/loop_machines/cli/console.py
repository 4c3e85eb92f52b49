"""What the running daemon prints: a line for each decision, and nothing for an idle cycle."""

import time
from collections import defaultdict
from contextlib import suppress

from loop_machines.adapters.sqlite.history import Decision, Event
from loop_machines.adapters.sqlite.inbox import DISCOVERY
from loop_machines.cli.terminal import Part, Styled, event_parts, explain, say
from loop_machines.daemon.service import Service
from loop_machines.lifecycle.items import Ref

_SHOWN_ANYWAY = ("machine.loaded", "machine.note", "thread.posted", "work.published")
_LONG_FIRST_SIGHT = 50


def _line(*parts: Part, err: bool = False) -> None:
    with suppress(OSError):  # a full disk or a closed terminal must not stop the work
        say(Styled(time.strftime("%H:%M:%S  "), "dim"), *parts, err=err)


def _print_decisions(ref: Ref, decisions: list[Decision]) -> None:
    alike = defaultdict(list)
    for decision in decisions:
        alike[decision.place, decision.source].append(decision)
    for first, *others in alike.values():
        move = first.source if first.source == first.target else f"{first.source} → {first.target}"
        about = ""
        if others:
            about = f" ({len(others) + 1} comments)"
        elif first.comment:
            about = f" ({first.comment})"
        _line(Styled(ref.short, "bold"), f"  {first.machine} {move}", Styled(about, "dim"), f"  {first.why}")


def attach_console(service: Service) -> None:
    troubles: dict[str, float] = {}
    told = time.monotonic()
    unread = False

    def on_event(event: Event) -> None:
        service.scheduler.count(event)
        if event["level"] != "info" or event["event"] in _SHOWN_ANYWAY:
            _line(*event_parts(event), err=event["level"] == "error")

    def on_trouble(error: BaseException) -> None:
        service.troubled = True
        text = service.secrets.redact(explain(error))
        if time.monotonic() >= troubles.get(text, 0):
            troubles[text] = time.monotonic() + 60
            _line(Styled(text, "red"), err=True)

    def show_progress() -> None:
        nonlocal told, unread
        if time.monotonic() - told > 2:
            told = time.monotonic()
            left = service.ledger.inbox.size(DISCOVERY)
            is_long = left >= _LONG_FIRST_SIGHT and service.forge.backlog(urgent=True)
            just_finished = unread and not left
            if is_long or just_finished:
                _line(f"Reading threads: {left:,} items to go" if left else "Every watched thread has been read.")
                unread = bool(left)

    service.ledger.history.on_event = on_event
    service.scheduler.on_trouble = on_trouble
    service.writer.on_decisions = _print_decisions
    service.each_tick.append(show_progress)
