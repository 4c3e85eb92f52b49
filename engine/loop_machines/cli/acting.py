"""Acts on an item from the terminal, through the same machines as a comment, with or without a daemon."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import (
    say,
)
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.items import Ref

if TYPE_CHECKING:
    from loop_machines.daemon.service import Service


@contextmanager
def acting(context: Context, ref: Ref, runs_turns: bool) -> Iterator["Service"]:
    """A running daemon does the work that follows. Without one, this process does, reading only this item."""
    from loop_machines.adapters.clock import Clock
    from loop_machines.adapters.github.token import token_for
    from loop_machines.cli.console import attach_console
    from loop_machines.daemon.presence import running_pid
    from loop_machines.daemon.service import Service, claim

    config = context.config
    if ref.repo not in config.repositories:
        raise Invalid(f"{config.where('repositories')}: {ref.repo} is not among the repositories")
    with ExitStack() as stack:
        token = token_for(config, Clock())
        alone = not running_pid(config.root)
        if alone:
            stack.enter_context(claim(config.root))
        service = Service(context.activated_writer() if alone else context.writer(context.ledger(create=True)), token)
        yield service
        entry = service.ledger.items.find(ref) if alone else None
        if entry:
            owner = service.ledger.items.owner(entry)
            service.scheduler.only = owner.ref
            service.scheduler.holds = lambda job: (
                job.action in ("prepare", "turn") and not (runs_turns or job.cancelled)
            )
            if runs_turns:
                say(
                    "No daemon is running, so this waits for the turn. "
                    "Ctrl-C leaves it running. `loop run` hears later comments."
                )
            attach_console(service)
            service.run_once(polling=runs_turns)


def broadcast(context: Context, event: str, ref: str | None) -> list[Ref]:
    """To one item, or to each that has anything outstanding. Returns those on which a rule fired."""
    ledger = context.ledger()
    entries = [ledger.items.owner(context.entry(ledger, ref))] if ref else ledger.items.unsettled()
    writer = context.writer(ledger)
    moved = []
    writer.on_decisions = lambda item, decisions: moved.append(item) if decisions else None
    for entry in entries:
        writer.broadcast(event, entry.id)
    return moved
