"""`loop export`."""

from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@click.pass_obj
def export(context: Context, folder: Path) -> None:
    """Write a portable record for each item."""
    from loop_machines.views.records import export_records

    say(f"Records written to {folder}: {export_records(context.ledger(), folder):,}")
