"""Acts on an item from the terminal, through the same machines as a comment, with or without a daemon."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.items import Ref

if TYPE_CHECKING:
    from loop_machines.daemon.service import Service


@contextmanager
def acting(context: Context, ref: Ref, runs_turns: bool) -> Iterator["Service"]:
    """A running daemon does the work that follows. Without one, this process does, reading only this item."""
    from loop_machines.adapters.accounts import Keyring
    from loop_machines.adapters.clock import Clock
    from loop_machines.adapters.locks import claim, running_pid
    from loop_machines.cli.console import console
    from loop_machines.daemon.service import Service
    from loop_machines.lifecycle.jobs import Prepare, RunTurn

    config = context.config
    if ref.repo not in config.repositories:
        raise Invalid(f"{config.where('repositories')}: {ref.repo} is not among the repositories")
    with ExitStack() as stack:
        keyring = Keyring(config, Clock())
        alone = not running_pid(config.root)
        if alone:
            stack.enter_context(claim(config.root))
        service = Service(
            context.activated_writer() if alone else context.writer(context.ledger(create=True), is_reading=True),
            keyring,
            runs_jobs=alone,
        )
        yield service
        entry = service.ledger.items.find(ref) if alone else None
        if entry:
            owner = service.ledger.items.owner(entry)
            service.poller.only = owner.ref
            service.scheduler.holds = lambda queued: (
                isinstance(queued.job, Prepare | RunTurn) and not (runs_turns or queued.cancelled)
            )
            if runs_turns:
                say(
                    "No daemon is running, so this waits for the turn. "
                    "Ctrl-C leaves it running. `loop run` hears later comments."
                )
            with console(service):
                service.run_once(polling=runs_turns)


def broadcast(context: Context, event: str, ref: str | None) -> list[Ref]:
    """To one item, or to each that has a rule for it. Returns those on which a rule fired."""
    from loop_machines.lifecycle.happenings import Broadcast

    ledger = context.ledger()
    writer = context.writer(ledger)
    items = [ledger.items.owner(context.entry(ledger, ref)).id] if ref else writer.hearers(event)
    decisions = [writer.tell(item, Broadcast(event)) for item in items]
    return [decision.record.own.ref for decision in decisions if decision.rules_fired]
