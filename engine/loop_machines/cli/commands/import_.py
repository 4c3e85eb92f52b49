"""`loop import`."""

from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say, warn


@click.command("import")
@click.argument("folder", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.pass_obj
def import_(context: Context, folder: Path) -> None:
    """Read portable records, or the-loop's `portable/` folder. Nothing is replayed or started."""
    from loop_machines.daemon.importing import import_records, read_records

    records = read_records(folder, context.config)
    kept = import_records(context.writer(context.ledger(create=True)), records)
    for ref in kept:
        warn(f"{ref.short} is already in the ledger, and was left as it is.")
    for repo in sorted({ref.repo for ref, _ in records} - set(context.config.repositories)):
        warn(f"{repo} is not among the repositories, so its records wait until it is.")
    say(f"Records imported: {len(records) - len(kept):,}")
