"""Commands from the terminal. They go through the same machines as a comment, with or without a daemon."""

import getpass
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import say
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref

if TYPE_CHECKING:
    from loop_machines.adapters.sqlite.items import Entry
    from loop_machines.daemon.service import Service

_HELP = {
    "start": "Arm an item, so that a session begins.",
    "pause": "Pause an item's session. A running turn finishes.",
    "resume": "Resume a paused session.",
    "stop": "End an item's turn and session. The workspace stays.",
    "cleanup": "Stop, save the work on the item's branch, and remove its workspace.",
}
_REASONS = {
    "spawn-policy": "the item is closed or lacks the label, or routing.spawnOnUnmatched is never",
    "not-paused": "its session is not paused",
}


@contextmanager
def _acting(context: Context, ref: Ref, runs_turns: bool) -> Iterator["Service"]:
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
        token, alone = token_for(config, Clock()), not running_pid(config.root)
        if alone:
            stack.enter_context(claim(config.root))
        service = Service(context.activated_writer() if alone else context.writer(context.ledger(create=True)), token)
        yield service
        if alone and (entry := service.ledger.items.find(ref)):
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


def _known(service: "Service", ref: Ref, fresh: bool) -> "Entry":
    """`stop` must work with GitHub down, so a known item is read again only when `fresh`."""
    entry = service.ledger.items.find(ref)
    if fresh or not (entry and entry.state):
        service.forge.read(ref, service.intake)
        entry = service.ledger.items.find(ref)
    if not (entry and entry.state):
        raise Failure(
            f"{ref.short} is not watched: it is closed, lacks the label or does not exist. See `loop why {ref.short}`"
        )
    return entry


def _command(name: str) -> click.Command:
    @click.command(name, help=_HELP[name])
    @ref_argument
    @click.pass_obj
    def command(context: Context, ref: str) -> None:
        item, _ = context.ref(ref)
        with _acting(context, item, runs_turns=name in ("start", "resume")) as service:
            if name not in service.writer.policy.commands:
                raise Invalid(f"the machines define no command {name!r}")
            _known(service, item, fresh=name == "start")
            if reason := service.intake.command(item, name, getpass.getuser(), service.forge.client.server_now()):
                raise Failure(f"{name} was rejected ({reason}): {_REASONS.get(reason, 'see `loop why`')}")
            say(f"{item.short}: {name} is recorded.")

    return command


def _broadcast(context: Context, event: str, ref: str | None) -> list[Ref]:
    """To one item, or to each that has anything outstanding. Returns those on which a rule fired."""
    ledger = context.ledger()
    entries = [ledger.items.owner(context.entry(ledger, ref))] if ref else ledger.items.unsettled()
    writer, moved = context.writer(ledger), []
    writer.on_decisions = lambda item, decisions: moved.append(item) if decisions else None
    for entry in entries:
        writer.broadcast(event, entry.id)
    return moved


@click.command()
@click.argument("ref", required=False)
@click.pass_obj
def retry(context: Context, ref: str | None) -> None:
    """Try again what was given up or refused, and end any wait to retry: on one item, or on all."""
    from loop_machines.daemon.presence import running_pid

    moved = _broadcast(context, "retry", ref)
    say("\n".join(f"{item.short}: trying again." for item in moved) or "Nothing is given up or waiting.")
    for item in moved:
        if item.repo in context.config.repositories and not running_pid(context.config.root):
            with _acting(context, item, runs_turns=True):
                pass


@click.command()
@ref_argument
@click.pass_obj
def dismiss(context: Context, ref: str) -> None:
    """Let go of an item's refused posts and pushes, so that they no longer fail `loop status`."""
    moved = _broadcast(context, "dismissed", ref)
    say(f"{moved[0].short}: dismissed. Its commits and `loop logs` stay." if moved else "Nothing is kept for a retry.")


COMMANDS = [*map(_command, _HELP), retry, dismiss]
