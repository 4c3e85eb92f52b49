"""Proves every pair of bundled policies, or sees it refused as a collision."""

import itertools
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from loop_machines.core.problems import Invalid
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import policies_in, read_sources
from loop_machines.story.replay import Counterexample, check


def verdict_on(pair):
    began = time.monotonic()
    try:
        found = check(load_rulebook(read_sources(None, pair)))
    except Invalid as invalid:
        return "refused as a collision" if "this collides with" in str(invalid) else f"FAILED: {invalid}"
    return f"FAILED: {found}" if isinstance(found, Counterexample) else f"proved in {time.monotonic() - began:.0f} s"


def main():
    pairs, failures = list(itertools.combinations(policies_in(None), 2)), 0
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        for pair, verdict in zip(pairs, pool.map(verdict_on, pairs), strict=True):
            print(f"{' + '.join(pair)}: {verdict}", flush=True)
            failures += verdict.startswith("FAILED")
    print(f"{len(pairs) - failures} passed, {failures} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
