"""`loop attach`: an item's conversation in the operator's terminal, within the same limits as a turn."""

import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import click

from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import say
from loop_machines.lifecycle.failures import Failure


@click.command()
@ref_argument
@click.pass_obj
def attach(context: Context, ref: str) -> None:
    """Take over an item's conversation in this terminal. Comments wait meanwhile."""
    from tempfile import TemporaryDirectory

    from loop_machines.adapters.agents.detached import DetachedAgent
    from loop_machines.adapters.agents.kinds import dialect_for
    from loop_machines.adapters.layout import Layout
    from loop_machines.adapters.secrets import Secrets
    from loop_machines.lifecycle.happenings import Broadcast

    ledger = context.ledger()
    entry = ledger.items.owner(context.entry(ledger, ref))
    config = context.config.of(entry.ref.repo).with_agent(entry.agent)
    if entry.worker and config.workers.temporal:
        raise Failure(f"{entry.ref.short} is on the worker {entry.worker}; follow it with `loop logs --follow`")
    if config.agent.kind == "acp":
        raise Failure(f"an ACP agent cannot be attached to; follow it with `loop logs {entry.ref.short} --follow`")
    secrets = Secrets.in_environment(config)
    agent = DetachedAgent(config, secrets)
    dialect = dialect_for(config.agent.kind, config)
    checkout = Layout(config.root, ledger.items.get(entry.subject or entry.id).home)
    if not checkout.workspace.is_dir() or not agent.lock_file(entry.home).exists():
        raise Failure(f"{entry.ref.short} has no conversation to take over; start it first")
    if agent.is_occupied(entry.home):
        say("Waiting for the running turn to finish.")
    with agent.occupying(entry.home), TemporaryDirectory(dir=config.root) as scratch:
        places = agent.places(entry.home, checkout.home, Path(scratch))
        conversation = ledger.items.get(entry.id).conversation
        dialect.prepare(places)
        argv = dialect.interactive(conversation, places) if conversation else []
        if not argv:
            raise Failure(f"{entry.ref.short} has no conversation to take over; its workspace is {checkout.workspace}")
        with suppress(ValueError):
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the agent's
        code = subprocess.call(argv, cwd=checkout.workspace, env=agent.environment(config, entry.ref, places))
    context.writer(ledger).tell(entry.id, Broadcast("freed"))
    raise SystemExit(1 if code else 0)
