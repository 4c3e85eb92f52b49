"""What the running daemon prints: a line for each decision, and nothing for an idle cycle."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from loop_machines.cli.printer import Printer
from loop_machines.cli.terminal import Styled, event_parts, explain
from loop_machines.daemon.service import Service
from loop_machines.lifecycle.decide import Decision
from loop_machines.ports.store import DISCOVERY, LogLine

_SHOWN_ANYWAY = ("machine.loaded", "machine.note", "thread.posted", "work.published", "worker.present", "worker.chosen")
_LONG_FIRST_SIGHT = 50
_PATIENCE_SECONDS = 1


def _print_decision(printer: Printer, decision: Decision) -> None:
    ref = decision.record.own.ref
    alike = defaultdict(list)
    for fired in decision.rules_fired:
        alike[fired.place, fired.source].append(fired)
    for first, *others in alike.values():
        move = first.source if first.source == first.target else f"{first.source} → {first.target}"
        about = ""
        if others:
            about = f" ({len(others) + 1} comments)"
        elif first.comment:
            about = f" ({first.comment})"
        printer.say_timed(
            Styled(ref.short, "bold"), f"  {first.machine} {move}", Styled(about, "dim"), f"  {first.why}"
        )


@contextmanager
def console(service: Service) -> Iterator[Printer]:
    printer = Printer()
    _attach(printer, service)
    try:
        yield printer
    finally:
        while not printer.drain(_PATIENCE_SECONDS):
            if service.stopping:
                os._exit(0)  # an ordinary exit would wait for the reader too


def _attach(printer: Printer, service: Service) -> None:
    troubles: dict[str, float] = {}
    told = time.monotonic()
    unread = False

    def on_event(event: LogLine) -> None:
        service.poller.count(event)
        if event["level"] != "info" or event["event"] in _SHOWN_ANYWAY:
            printer.say_timed(*event_parts(event), err=event["level"] == "error")

    def on_trouble(error: BaseException) -> None:
        service.troubled = True
        text = service.secrets.redact(explain(error))
        if time.monotonic() >= troubles.get(text, 0):
            troubles[text] = time.monotonic() + 60
            printer.say_timed(Styled(text, "red"), err=True)

    def show_progress() -> None:
        nonlocal told, unread
        if time.monotonic() - told > 2:
            told = time.monotonic()
            left = service.ledger.inbox.size(DISCOVERY)
            is_long = left >= _LONG_FIRST_SIGHT and service.tools.backlog(urgent=True)
            just_finished = unread and not left
            if is_long or just_finished:
                printer.say_timed(
                    f"Reading threads: {left:,} items to go" if left else "Every watched thread has been read."
                )
                unread = bool(left)

    service.ledger.history.on_event = on_event
    service.background.on_trouble = on_trouble
    service.writer.on_decision = partial(_print_decision, printer)
    service.each_tick.append(show_progress)
