"""Looks with git, at no cost in rate limit, for open pull requests whose base has moved."""

from contextlib import suppress
from functools import partial

from loop_machines.daemon.background import Background
from loop_machines.daemon.runners.tools import Tools, workspace_of
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.happenings import BaseMoved
from loop_machines.lifecycle.record import Entry, Record

LOOK_SECONDS = 20


class Bases:
    def __init__(self, tools: Tools, background: Background) -> None:
        self.tools, self.background, self.clock = tools, background, tools.writer.clock
        self.next_look: dict[str, float] = {}

    def look_if_due(self, repo: str) -> None:
        """On a thread of its own, so that a hung git host delays no read."""
        has_git = self.tools.writer.policy.config.of(repo).workspace.kind == "worktree"
        if has_git and self.clock.steady() >= self.next_look.get(repo, float("-inf")):
            self.next_look[repo] = self.clock.steady() + LOOK_SECONDS
            self.background.start(f"bases of {repo}", partial(self._look, repo))

    def _look(self, repo: str) -> None:
        items = self.tools.ledger.items
        records = [Record(entry, items.family(entry)[1:]) for entry in items.with_sessions(repo)]
        owners = {workspace_of(entry): record.own.id for record in records for entry in _with_open_pulls(record)}
        if not owners:
            return
        with suppress(Failure):  # the next look may work, and a turn's own fetch reports what lasts
            moved = self.tools.workspaces(repo).with_moved_bases(list(owners))
            for item in dict.fromkeys(owners[workspace] for workspace in moved):
                self.tools.writer.tell(item, BaseMoved())


def _with_open_pulls(record: Record) -> list[Entry]:
    """Those of its workspaces whose branch has one."""
    own, pulls = record.own, [pull for pull in record.pulls if not pull.item.closed]
    has_own = own.item.pull or any(not pull.separate for pull in pulls)
    return [*([own] if has_own else []), *(pull for pull in pulls if pull.separate)]
