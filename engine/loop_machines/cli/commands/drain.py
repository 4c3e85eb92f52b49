"""`loop drain`."""

import time

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.failures import Failure

_NOTICED_SECONDS = 2  # by then the daemon has called the roll, and read who is drained


@click.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Let it take turns again.")
@click.pass_obj
def drain(context: Context, name: str, undo: bool) -> None:
    """Give a worker no more turns, and wait for those that it has. Its items move with their next turn."""
    from loop_machines.adapters.locks import running_pid
    from loop_machines.daemon.presence import DRAINED
    from loop_machines.daemon.roll import Roll
    from loop_machines.views.workers import busy_on

    config, ledger = context.config, context.ledger()
    if not config.workers.temporal:
        raise Invalid(f"{config.where('workers')}: there are no workers, since workers.temporal is not set")
    with ledger.transaction():
        roll = Roll.stored(ledger)
        if name not in (*roll.members, *roll.drained):
            raise Invalid(unknown("worker", name, [*roll.members, *roll.drained]))
        ledger.put(DRAINED, sorted(roll.drained - {name} if undo else roll.drained | {name}))
    if undo:
        say(f"{name} takes turns again.")
        return
    if running_pid(config.root):
        time.sleep(_NOTICED_SECONDS)
    told: list[str] = []
    while busy := busy_on(ledger, name):
        if not running_pid(config.root):
            raise Failure(f"{name} gets no more turns, but only `loop run` can finish {', '.join(busy)}")
        if busy != told:
            say(f"Waiting for {', '.join(busy)}. Ctrl-C leaves {name} draining.")
            told = busy
        time.sleep(0.2)
    say(f"{name} is drained, and can be stopped. `loop drain {name} --undo` brings it back.")
