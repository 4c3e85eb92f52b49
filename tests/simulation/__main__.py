"""Plays seeded histories: python -m tests.simulation delivery|publishing COUNT [FIRST-SEED]"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.simulation.history import History
from tests.simulation.publishing import PublishingHistory

KINDS = {"delivery": History, "publishing": PublishingHistory}


def play(kind, seed):
    history = KINDS[kind](seed)
    return history.play(), history.crashes, len(history.loop.agent.heard)


if __name__ == "__main__":
    kind, count, first = sys.argv[1], int(sys.argv[2]), int((sys.argv[3:] or [1])[0])
    seeds, failed, crashes, turns = range(first, first + count), 0, 0, 0
    with ProcessPoolExecutor() as pool:
        played = pool.map(partial(play, kind), seeds, chunksize=5)
        for seed, (faults, its_crashes, its_turns) in zip(seeds, played, strict=True):
            failed, crashes, turns = failed + bool(faults), crashes + its_crashes, turns + its_turns
            if faults:
                print(f"seed {seed}: {faults}", flush=True)
    print(f"{kind}: {len(seeds):,} histories, {crashes:,} crashes, {turns:,} turns: {failed} broke a promise")
    sys.exit(bool(failed))
