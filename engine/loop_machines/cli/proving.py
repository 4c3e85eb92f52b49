"""Proves edited machines for the daemon. The solver is imported only when there is something to prove."""

from loop_machines.cli.terminal import progress
from loop_machines.rulebook.sources import Sources


def prove_quietly(sources: Sources) -> None:
    from loop_machines.story.replay import refuse_unless_proved

    refuse_unless_proved(sources)


def prove_aloud(sources: Sources) -> None:
    with progress("Proving the edited machines"):
        prove_quietly(sources)
