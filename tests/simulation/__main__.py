"""Plays seeded histories: python -m tests.simulation COUNT [FIRST-SEED]"""

import sys
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.history import History


def play(seed):
    history = History(seed)
    return history.play(), history.crashes, len(history.loop.agent.heard)


if __name__ == "__main__":
    first = int((sys.argv[2:] or [1])[0])
    seeds, failed, crashes, turns = range(first, first + int(sys.argv[1])), 0, 0, 0
    with ProcessPoolExecutor() as pool:
        for seed, (faults, its_crashes, its_turns) in zip(seeds, pool.map(play, seeds, chunksize=10), strict=True):
            failed, crashes, turns = failed + bool(faults), crashes + its_crashes, turns + its_turns
            if faults:
                print(f"seed {seed}: {faults}", flush=True)
    print(f"{len(seeds):,} histories, {crashes:,} crashes, {turns:,} turns: {failed} broke a promise")
    sys.exit(bool(failed))
