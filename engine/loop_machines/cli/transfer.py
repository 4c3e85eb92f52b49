"""Moving state out, in, and past a damaged ledger."""

import time
from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say
from loop_machines.lifecycle.failures import Failure


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@click.pass_obj
def export(context: Context, folder: Path) -> None:
    """Write a portable record for each item."""
    from loop_machines.daemon.records import export_records

    say(f"Records written to {folder}: {export_records(context.ledger(), folder):,}")


@click.command("import")
@click.argument("folder", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.pass_obj
def import_(context: Context, folder: Path) -> None:
    """Read portable records, or the-loop's `portable/` folder. Nothing is replayed or started."""
    from loop_machines.daemon.records import import_records, read_records

    records, ledger = read_records(folder, context.config), context.ledger(create=True)
    with ledger.transaction():
        kept = list(import_records(ledger, records, time.time()))
    for ref in kept:
        say((f"{ref.short} is already in the ledger, and was left as it is.", "yellow"))
    for repo in sorted({ref.repo for ref, _ in records} - set(context.config.repositories)):
        say((f"{repo} is not among the repositories, so its records wait until it is.", "yellow"))
    say(f"Records imported: {len(records) - len(kept):,}")


@click.command()
@click.pass_obj
def recover(context: Context) -> None:
    """Set a damaged ledger aside, and begin one in which every existing comment counts as seen."""
    from loop_machines.adapters.sqlite.database import Database
    from loop_machines.daemon.intake import RECOVERED
    from loop_machines.daemon.service import claim

    root = context.config.root
    with claim(root):
        try:
            context.ledger(verify=True)
        except Failure as failure:
            if "`loop recover`" not in str(failure):
                raise
        else:
            raise Failure("the ledger is not damaged, so it was left alone")
        fresh, suffix = Database.in_memory(), time.strftime("damaged-%Y%m%d-%H%M%S")
        fresh.put(RECOVERED, time.time())
        Database.set_aside(root, suffix)
        Database.install(root, fresh)
    say(f"The damaged files are in {root}, named {suffix}. Workspaces are as they were.")
    say("No comment from before now will be executed or delivered. Start each item that should go on again.")


COMMANDS = [export, import_, recover]
