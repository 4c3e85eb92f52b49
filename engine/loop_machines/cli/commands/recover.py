"""`loop recover`."""

import time

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say
from loop_machines.lifecycle.failures import Failure


@click.command()
@click.pass_obj
def recover(context: Context) -> None:
    """Set a damaged ledger aside, and begin one in which every existing comment counts as seen."""
    from loop_machines.adapters.locks import claim
    from loop_machines.adapters.sqlite.database import Database
    from loop_machines.daemon.presence import RECOVERED

    root = context.config.root
    with claim(root):
        try:
            context.ledger(verify=True)
        except Failure as failure:
            if "`loop recover`" not in str(failure):
                raise
        else:
            raise Failure("the ledger is not damaged, so it was left alone")
        suffix = time.strftime("damaged-%Y%m%d-%H%M%S")
        fresh = Database.in_memory()
        fresh.serve(context.config.forge)
        fresh.put(RECOVERED, time.time())
        Database.set_aside(root, suffix)
        Database.install(root, fresh)
    say(f"The damaged files are in {root}, named {suffix}. Workspaces are as they were.")
    say("No comment from before now will be executed or delivered. Start each item that should go on again.")
