"""What `loop doctor` looks at on disk: the ledger and the machines."""

import os
import shutil
from collections.abc import Iterator

from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.cli.context import Context
from loop_machines.cli.proving import prove_quietly
from loop_machines.core.problems import Invalid
from loop_machines.daemon.activation import proven_rulebook
from loop_machines.daemon.stranding import stranded
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.policy import Policy
from loop_machines.rulebook.loading import read_sources


def check_state(context: Context) -> Iterator[Finding]:
    try:
        ledger = context.ledger(verify=True)
    except Failure as failure:
        detail, _, fix = str(failure).partition("\n")
        yield Finding("ledger", "failed", detail, fix)
        return
    folder = next(path for path in (context.config.root, *context.config.root.parents) if path.exists())
    usable = os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 100 << 20
    yield judge(
        "ledger",
        usable,
        f"sound, in {context.config.root}",
        f"{folder} is full or read-only",
        "free some space, or change state.root",
    )
    try:
        rulebook = proven_rulebook(ledger, read_sources(context.machines), prove_quietly)
        Policy(context.config, rulebook)
        problems = list(stranded(ledger, rulebook))
        if problems:
            raise Invalid(*problems)
        yield Finding("machines", "ok", f"{len(rulebook.program.machines)} machines keep their promises")
    except Invalid as invalid:
        yield Finding("machines", "failed", str(invalid).partition("\n")[0], "run `loop check` for the whole story")
