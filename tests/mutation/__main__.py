"""Scores `loop check` on the mutants, against a random search of the real daemon that knows nothing of the checker."""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.failures import Failure
from loop_machines.story.replay import Counterexample, check
from tests.mutation.mutants import Mutant, bundled_documents, mutants, rulebook_with
from tests.support.wandering import Wanderer

STORIES, STEPS = 50, 80


class Verdict(NamedTuple):
    check: str  # static, counterexample, not proved or proved
    broken: list  # what the random search broke
    specs: str = ""  # for one that is proved, if they were run: fail or pass

    @property
    def is_missed(self):
        return self.check == "proved" and bool(self.broken)


def specs_pass(mutant):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, mutant.file).write_text(json.dumps(mutant.data))
        specs = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "tests/steps"]
        return subprocess.run(specs, env=os.environ | {"SPEC_MACHINES": folder}, capture_output=True).returncode == 0


def search(rulebook):
    for seed in range(STORIES):
        wanderer = Wanderer(rulebook, seed)
        with suppress(Failure):  # the machines never come to rest, which ends this story alone
            wanderer.wander(STEPS)
        if wanderer.faults():
            return wanderer.faults()
    return []


def judge(mutant, runs_specs=False):
    try:
        rulebook = rulebook_with(mutant)
    except Invalid:
        return Verdict("static", [])
    try:
        checked = "counterexample" if isinstance(check(rulebook), Counterexample) else "proved"
    except Invalid:
        checked = "not proved"
    specs = ("pass" if specs_pass(mutant) else "fail") if runs_specs and checked == "proved" else ""
    return Verdict(checked, search(rulebook), specs)


@click.command()
@click.option("--sample", type=int, help="Only this many, picked with a fixed seed.")
@click.option("--specs", "runs_specs", is_flag=True, help="Run the specs on each mutant that is proved.")
@click.option("--jobs", type=int, help="Processes. By default one for each core.")
@click.argument("texts", nargs=-1)
def main(sample, runs_specs, jobs, texts):
    """With TEXTS, only the mutants whose names hold one."""
    unchanged = Mutant("nothing changed", "item.yaml", bundled_documents()["item.yaml"].data)
    if judge(unchanged) != Verdict("proved", []):
        sys.exit("the machines fail before any mutation")
    chosen = [mutant for mutant in mutants() if not texts or any(text in mutant.name for text in texts)]
    print(f"{len(chosen)} mutants", flush=True)
    random.Random(0).shuffle(chosen)
    chosen, verdicts = chosen[:sample], []
    with ProcessPoolExecutor(jobs) as pool:
        for mutant, verdict in zip(chosen, pool.map(partial(judge, runs_specs=runs_specs), chosen), strict=True):
            verdicts.append(verdict)
            print(
                f"{'MISSED' if verdict.is_missed else verdict.check}: {mutant.name}",
                *verdict.broken[:1],
                verdict.specs,
                sep=" | ",
                flush=True,
            )
    broken = [verdict for verdict in verdicts if verdict.broken]
    caught = sum(not verdict.is_missed for verdict in broken)
    print(f"Of {len(chosen)}: {dict(Counter(f'{each.check} {each.specs}'.strip() for each in verdicts))}")
    print(f"The random search broke {len(broken)}, and loop check refused {caught} of those")
    sys.exit(caught < len(broken))


if __name__ == "__main__":
    main()
