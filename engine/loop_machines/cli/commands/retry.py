"""`loop retry`."""

import click

from loop_machines.cli.acting import acting, broadcast
from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say


@click.command()
@click.argument("ref", required=False)
@click.pass_obj
def retry(context: Context, ref: str | None) -> None:
    """Try again what was given up or refused, and end any wait to retry: on one item, or on all."""
    from loop_machines.adapters.locks import running_pid

    moved = broadcast(context, "retry", ref)
    say("\n".join(f"{item.short}: trying again." for item in moved) or "Nothing is given up or waiting.")
    for item in moved:
        if item.repo in context.config.repositories and not running_pid(context.config.root):
            with acting(context, item, runs_turns=True):
                pass
