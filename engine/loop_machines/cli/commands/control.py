"""`loop start`, `pause`, `resume`, `stop` and `cleanup`."""

import getpass
from typing import TYPE_CHECKING

import click

from loop_machines.cli.acting import acting
from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import say
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref

if TYPE_CHECKING:
    from loop_machines.daemon.service import Service
    from loop_machines.lifecycle.record import Entry


_REASONS = {
    "spawn-policy": "the item is closed or lacks the label, or routing.spawnOnUnmatched is never",
    "not-paused": "its session is not paused",
}


def _known(service: "Service", ref: Ref, fresh: bool) -> "Entry":
    """`stop` must work with the forge down, so a known item is read again only when `fresh`."""
    entry = service.ledger.items.find(ref)
    if fresh or not (entry and entry.machines):
        service.accounts.of(ref.repo).read(ref, service.intake)
        entry = service.ledger.items.find(ref)
    if not (entry and entry.machines):
        raise Failure(
            f"{ref.short} is not watched: it is closed, lacks the label or does not exist. See `loop why {ref.short}`"
        )
    return entry


def _command(name: str, does: str) -> click.Command:
    @click.command(name, help=does)
    @ref_argument
    @click.pass_obj
    def command(context: Context, ref: str) -> None:
        item = context.target(ref).ref
        with acting(context, item, runs_turns=name in ("start", "resume")) as service:
            if name not in service.writer.policy.of(item.repo).commands:
                raise Invalid(f"the machines define no command {name!r}")
            _known(service, item, fresh=name == "start")
            now = service.accounts.of(item.repo).client.server_now()
            reason = service.intake.command(item, name, getpass.getuser(), now)
            if reason:
                raise Failure(f"{name} was rejected ({reason}): {_REASONS.get(reason, 'see `loop why`')}")
            say(f"{item.short}: {name} is recorded.")

    return command


start = _command("start", "Arm an item, so that a session begins.")
pause = _command("pause", "Pause an item's session. A running turn finishes.")
resume = _command("resume", "Resume a paused session.")
stop = _command("stop", "End an item's turn and session. The workspace stays.")
cleanup = _command("cleanup", "Stop, save the work on the item's branch, and remove its workspace.")
