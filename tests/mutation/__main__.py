"""Scores `loop check`, then the specs, on the mutants: python -m tests.mutation [TEXT-IN-NAME ...]"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ruamel.yaml import YAML

from loop_machines.check.explorer import explore
from loop_machines.core.problems import Invalid
from loop_machines.rulebook.loading import check_documents
from tests.mutation.mutants import Mutant, bundled_documents, mutants

EQUIVALENT = YAML(typ="safe").load(Path(__file__).with_name("equivalent.yaml"))


def specs_pass(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_text(json.dumps(data))
        specs = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "tests/steps"]
        return subprocess.run(specs, env=os.environ | {"SPEC_MACHINES": folder}, capture_output=True).returncode == 0


def verdict(mutant):
    documents = dict(bundled_documents())
    documents[mutant.file] = documents[mutant.file]._replace(data=mutant.data)
    try:
        if explore(check_documents("mutant", documents)).violations:
            return "explored"
    except Invalid as invalid:
        if "more than the limit" not in str(invalid):
            return "static"
    if not specs_pass({mutant.file: mutant.data}):
        return "specs"
    return "equivalent" if mutant.name in EQUIVALENT else "SURVIVED"


def main(wanted):
    unchanged = Mutant("nothing changed", "item.yaml", bundled_documents()["item.yaml"].data)
    if verdict(unchanged) != "SURVIVED":
        return "the machines fail the check or the specs before any mutation"
    chosen = [mutant for mutant in mutants() if not wanted or any(text in mutant.name for text in wanted)]
    tally = Counter()
    with ProcessPoolExecutor() as pool:
        for mutant, result in zip(chosen, pool.map(verdict, chosen), strict=True):
            tally[result] += 1
            if result not in ("static", "explored"):
                print(f"{result}: {mutant.name}", flush=True)
    caught = tally["static"] + tally["explored"]
    print(f"loop check caught {caught} of {len(chosen)} ({caught / len(chosen):.1%}): {dict(tally)}")
    return bool(tally["SURVIVED"]) or (not wanted and caught < 0.9 * len(chosen))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
