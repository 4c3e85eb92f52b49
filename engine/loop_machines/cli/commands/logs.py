"""`loop logs`."""

import click

from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import Styled, json_option, say, say_json
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.times import iso


@click.command()
@ref_argument
@click.option("--turn", "number", type=click.IntRange(1), help="Which of the kept turns, from 1. By default the last.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the turn ends.")
@json_option
@click.pass_obj
def logs(context: Context, ref: str, number: int | None, follow: bool, as_json: bool) -> None:
    """Show what the agent did in a turn."""
    from loop_machines.adapters.agents.detached import turn_folder
    from loop_machines.views.turns import output, worker_of

    ledger = context.ledger()
    entry = ledger.items.owner(context.entry(ledger, ref))
    turns = ledger.history.turns(entry.id)
    number = number or len(turns)
    if not 0 < number <= len(turns):
        raise Failure(f"{entry.ref.short} has {len(turns)} kept turns")
    turn = turns[number - 1]

    def goes_on() -> bool:
        ended = any(each.uuid == turn.uuid and each.ended for each in ledger.history.turns(entry.id))
        return follow and not ended and not (turn_folder(context.config.root, turn.uuid) / "exit").exists()

    lines, worker, began = output(context.config, turn, goes_on), worker_of(context.config, turn), iso(turn.began)
    if as_json:
        say_json(
            {"turn": number, "began": began, "worker": worker or None, "outcome": turn.outcome, "lines": list(lines)}
        )
        return
    where = f" on {worker}" if worker else ""
    say(Styled(f"Turn {number} of {len(turns)}, begun {began}{where}: {turn.outcome or 'running'}", "bold"))
    for line in lines:
        say(line)
