"""`loop dismiss`."""

import click

from loop_machines.cli.acting import broadcast
from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import say


@click.command()
@ref_argument
@click.pass_obj
def dismiss(context: Context, ref: str) -> None:
    """Let go of an item's given-up comments, and of its refused posts and pushes."""
    moved = broadcast(context, "dismissed", ref)
    say(f"{moved[0].short}: dismissed. Its commits and `loop logs` stay." if moved else "Nothing is kept for a retry.")
