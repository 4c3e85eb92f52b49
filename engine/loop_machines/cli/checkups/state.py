"""What `loop doctor` looks at on disk: the ledger and the machines."""

import os
import shutil
from collections.abc import Iterator

from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.cli.context import Context
from loop_machines.cli.lone_forge import lone_accounts
from loop_machines.cli.proving import prove_quietly
from loop_machines.core.problems import Invalid
from loop_machines.daemon.activation import proven_rulebooks
from loop_machines.daemon.stranding import stranded
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.policy import Policy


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
        rulebooks = proven_rulebooks(ledger, context.sources(), prove_quietly)
        policy = Policy.by_repository(context.config, rulebooks)
        problems = list(stranded(ledger, rulebooks))
        if problems:
            raise Invalid(*problems)
        yield Finding("machines", "ok", f"{len(policy.rulebook.program.machines)} machines keep their promises")
    except Invalid as invalid:
        yield Finding("machines", "failed", str(invalid).partition("\n")[0], "run `loop check` for the whole story")
    else:
        yield from _mention(policy)


def _mention(policy: Policy) -> Iterator[Finding]:
    needing = [repo for repo in policy.config.repositories if policy.of(repo).bot.needs_login]
    if not needing:
        return
    try:
        login = lone_accounts(policy.config).of(policy.config.repositories[0]).identity.login()
    except (Failure, Invalid):  # the token's own finding says so
        return
    try:
        for repo in needing:
            policy.with_login(login).of(repo).bot.check()
        yield Finding("mention", "ok", f"the bot is @{login}")
    except Invalid as invalid:
        detail, _, fix = str(invalid).rpartition("; ")
        yield Finding("mention", "failed", detail, fix)
