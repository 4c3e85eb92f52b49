"""Runs `workspace.verify` on committed work, and takes away what it leaves."""

import shlex

from loop_machines.adapters import processes
from loop_machines.adapters.agents.sandbox import CANNOT_RUN, NO_PROGRAM, sandboxed
from loop_machines.adapters.caches import cache_variables, make_cache
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces import committing
from loop_machines.adapters.workspaces.shelves import Shelves
from loop_machines.adapters.workspaces.worktree import Worktree
from loop_machines.lifecycle.comments import UNVERIFIED
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, Setback
from loop_machines.lifecycle.prose import without_colours


def run(config: Config, secrets: Secrets, worktree: Worktree) -> None:
    """Raises Setback if the work fails, and Failure if the command could not be run."""
    layout, command = worktree.layout, config.workspace.verify
    make_cache(layout.cache)
    read_only, writable = [layout.git_dir, layout.mirror], [layout.workspace, layout.cache]
    argv = sandboxed(config, command, read_only, writable, has_network=config.agent.allowed_hosts == ["*"])
    environment = secrets.environment(config.agent.env) | cache_variables(layout.cache, config.agent.env)
    environment |= {"LOOP_WORK_ITEM": str(worktree.branch.item.ref), "TMPDIR": "/tmp"}
    ended = processes.attempt(argv, layout.workspace, environment, config.agent.timeout_seconds)
    if ended.fault and ended.output.startswith("bwrap: ") and not ended.output.startswith(NO_PROGRAM):
        raise Failure(f"workspace.verify could not run: {ended.output[:500]}", CANNOT_RUN)
    if ended.fault:
        said = f"$ {shlex.join(command)}\n{without_colours(ended.output)}"
        raise Setback(UNVERIFIED, f"its verification {ended.fault}", said)


def tidy(worktree: Worktree, shelves: Shelves) -> None:
    """In a worktree that is held. After a crash, it comes before anything is committed."""
    if worktree.standing.read().is_verifying:
        changes, tree = committing.changes_in(worktree.checkout), worktree.checkout.tree
        if changes:
            shelves.discard(
                {name: tree / name for name in (*changes.changed, *changes.repositories)}, worktree.layout.home
            )
            worktree.checkout.show("HEAD")
        worktree.standing.change(is_verifying=False)
