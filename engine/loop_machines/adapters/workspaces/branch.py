"""One item's branch, apart from any checkout: where it stands with the remote, and pushing it from the clone."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces import combining, lfs
from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.files import overwrite, text_of
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.locking import writing
from loop_machines.adapters.workspaces.mirror import Mirror
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.adapters.workspaces.screening import listing, screen, secret_refusal
from loop_machines.adapters.workspaces.standing import Standing, StandingFile
from loop_machines.lifecycle.branches import beside_a_persons, flattened, named_by, own_name, round_of
from loop_machines.lifecycle.comments import CONFLICT
from loop_machines.lifecycle.config import WorkspaceSettings
from loop_machines.lifecycle.describing import commit_message
from loop_machines.lifecycle.failures import Barred, Failure, Setback, Unavailable
from loop_machines.lifecycle.items import Item
from loop_machines.ports.forge import Origin

_LFS_AT_ONCE = 500
_DROPPED = "its rewritten history drops commits of another branch, which must stay, and conflicts with them here"


class Host(NamedTuple):
    """What git needs of the forge."""

    origin: Callable[[Item, str], Origin]
    clone_url: Callable[[str], str]  # of a repository
    token: Callable[[], str]
    note_push: Callable[[str, str], None]  # of a commit to a repository, before it is sent


class Survey(NamedTuple):
    """The remote just now. `standing` was read before it, so a push in between cannot pass for a rewind."""

    origin: Origin
    mirror: Mirror
    standing: Standing
    tip: str
    base: str
    default: str


class Branch:
    def __init__(self, item: Item, layout: Layout, secrets: Secrets, host: Host, settings: WorkspaceSettings) -> None:
        self.item, self.layout, self.host, self.settings = item, layout, host, settings
        self.clone, self.mirrored = Git(secrets, layout.clone), Git(secrets, layout.mirror)
        self.standing = StandingFile(self.clone, item.ref.number)
        self.message = commit_message(item)
        self.saved_ref = f"refs/heads/{own_name(item)}"

    @property
    def author(self) -> Author:
        return Author(self.settings.author or self.standing.read().bot, self.settings.sign_off, self.settings.sign)

    def stem(self, standing: Standing) -> str:
        """Once it has a name, neither the setting nor the title changes that."""
        has_usual_name = self.item.pull or standing.branch or standing.local or standing.saved
        return standing.stem or (own_name(self.item) if has_usual_name else named_by(self.settings.branch, self.item))

    def provide(self) -> None:
        """Makes sure of both repositories, without the network."""
        alternates, lender = self.clone.folder / "objects/info/alternates", f"{self.layout.mirror}/objects\n"
        if not (self.layout.mirror / "objects").exists():
            with writing(self.mirrored):
                pass
        if text_of(alternates) != lender:
            with writing(self.clone):
                overwrite(alternates, lender)

    def mirrored_base(self) -> str:
        """As of the last fetch. Until a survey has named the base, the default branch."""
        base = self.standing.read().base
        return self.mirrored.commit_of(f"refs/heads/{base}" if base else "HEAD")

    def survey(self, cancelled: Callable[[], bool] = lambda: False) -> Survey:
        standing = self.standing.read()
        stem = self.stem(standing)
        origin = self.host.origin(self.item, standing.branch or stem)
        mirror = Mirror(replace(self.mirrored, cancelled=cancelled), Remote(origin.url, self.host.token))
        mirror.refresh()
        if origin.fork:
            mirror.fetch(origin.head, origin.head)
        base = mirror.branch(origin.base)
        if not base:
            raise _no_base(mirror, origin)
        mirror.point_at(origin.default)
        is_naming = not standing.stem and stem != own_name(self.item)
        if is_naming and mirror.branch(stem) and not origin.has_own_pull:  # a person has that name
            stem = beside_a_persons(stem)
            origin = self.host.origin(self.item, stem)
        if not self.item.pull:
            origin, standing = self._past_merges(origin, mirror, standing, stem)
        names = {"stem": stem, "branch": origin.branch, "base": origin.base, "default": origin.default}
        self.standing.change(**names, bot=origin.bot, barred=bool(origin.barred))
        tip = mirror.git.commit_of(origin.head)
        if origin.is_stale and standing.pushed and not tip:
            raise Unavailable(f"{origin.branch} is gone, and the forge cannot say whether it was merged")
        if self.clone.contains(tip, standing.sending):
            standing = self._note_settled(standing.sending_work, standing.sending, standing)
        default = base if origin.base == origin.default else mirror.branch(origin.default)
        return Survey(origin, mirror, standing, tip, base, default)

    def _past_merges(self, origin: Origin, mirror: Mirror, standing: Standing, stem: str) -> tuple[Origin, Standing]:
        """A merged branch that still exists could begin again only by force, so the next work gets a new name."""
        folders = [str(folder) for folder in PurePosixPath(stem).parents if folder.name]
        if any(map(mirror.branch, folders)):  # git cannot have both `loop` and `loop/…`
            stem = flattened(stem)
            if "/" in origin.branch:
                origin = self.host.origin(self.item, flattened(origin.branch))
        while origin.merged and origin.merged.number != standing.merged_pull:
            # What was pushed after the merge is not in the base.
            is_behind = self.clone.contains(standing.shared, origin.merged.head)
            landed = origin.merged.head if is_behind else standing.shared or standing.landed
            merged = {"merged_pull": origin.merged.number, "landed": landed, "shared": "", "pushed": ""}
            if is_behind and landed != standing.shared:
                merged["settled"] = ""
            if mirror.branch(origin.branch):
                origin = self.host.origin(self.item, f"{stem}-{round_of(origin.branch, stem) + 1}")
            standing = self.standing.change(**merged, branch=origin.branch, owes_pull=False)
        return origin, standing

    def lines(self, git: Git, work: str, survey: Survey) -> combining.Lines:
        standing = survey.standing
        return combining.Lines(
            git,
            work,
            tip=survey.tip,
            base=survey.base,
            default=survey.default,
            pushed=standing.pushed,
            shared=standing.shared,
            landed=standing.landed,
            squashed=standing.squashed,
            tainted=standing.tainted,
            message=self.message,
            author=self.author,
        )

    def is_owed(self) -> bool:
        standing = self.standing.read()
        if standing.saved != standing.settled or standing.sending or standing.owes_pull or standing.is_withheld:
            return True
        return bool(self._unfinished(standing) or self.conflicts_with_base())

    def _unfinished(self, standing: Standing) -> str:
        """Nobody can finish a merge in a pull request that is closed."""
        return "" if self.item.pull and self.item.closed else standing.unfinished

    def push(self) -> bool:
        """True if the remote changed."""
        standing = self.standing.read()
        if standing.unsaved:
            raise Failure(standing.unsaved, "its workspace could not be committed")
        if standing.is_withheld:
            raise secret_refusal()
        if self._unfinished(standing):
            cause = "a merge or a rebase in its workspace stopped at a conflict, and is not finished"
            raise Setback(CONFLICT, cause, standing.unfinished)
        if standing.saved == standing.settled and not standing.sending:
            return False
        self.provide()
        survey = self.survey()
        lines = self.lines(self.clone, survey.standing.saved, survey)
        try:
            return self._push(lines, survey)
        except Setback:
            if lines.work != lines.tainted:
                raise
        # It was refused twice as it is. What the host objects to may be in its history alone.
        return self._push(replace(lines, folds_tainted=True), survey)

    def _push(self, lines: combining.Lines, survey: Survey) -> bool:
        origin, work = survey.origin, lines.work
        try:
            commit = lines.combined()
        except combining.Dropped as dropped:
            raise Setback(CONFLICT, _DROPPED, listing(dropped.merge.conflicts)) from None
        except combining.Conflict as conflict:
            theirs = origin.branch if conflict.theirs == survey.tip else origin.base
            raise _conflict(theirs, conflict.merge) from None
        if commit == survey.tip or self.clone.contains(survey.base, commit):
            self._note_settled(work, survey.tip, survey.standing)
            return False
        if origin.barred:
            raise Barred(
                f"loop never pushes to {origin.barred}; they are saved as `{own_name(self.item)}` in its clone"
            )
        self._send(commit, work, survey)
        self._note_settled(work, commit, survey.standing)
        return True

    def _send(self, commit: str, work: str, survey: Survey) -> None:
        clone, remote = self.clone, survey.mirror.remote
        known = list(filter(None, [survey.tip, clone.merge_base(commit, survey.base) or survey.base]))
        try:
            if lfs.is_used(clone, commit):
                with writing(clone) as locked:  # as Mirror.point_at
                    locked("update-ref", "--no-deref", "HEAD", survey.default or survey.base)
            oids = screen(clone, survey.mirror, commit, known)
            for at in range(0, len(oids), _LFS_AT_ONCE):
                remote.run(clone, "lfs", "push", "--object-id", "origin", *oids[at : at + _LFS_AT_ONCE])
            self.standing.change(sending=commit, sending_work=work)
            self.host.note_push(self.item.ref.repo, commit)
            remote.push(clone, commit, survey.origin.head)
        except Setback:
            self.standing.change(sending="")
            if not clone.contains(work, survey.standing.tainted):
                self.standing.change(tainted=work)
            raise

    def _note_settled(self, work: str, pushed: str, before: Standing) -> Standing:
        self.standing.change({"tainted": before.tainted}, tainted="")
        if not pushed:
            return self.standing.change(settled=work, sending="")
        owes_pull = not self.item.pull
        return self.standing.change(
            settled=work, shared=work, pushed=pushed, landed="", sending="", owes_pull=owes_pull
        )

    def write_off(self) -> None:
        standing = self.standing.read()
        if standing.barred:
            self.standing.change(settled=standing.saved)

    def open_pull(self, open_for: Callable[[Origin], None]) -> None:
        standing = self.standing.read()
        if standing.owes_pull:
            origin = self.host.origin(self.item, standing.branch)
            base = self.mirrored.commit_of(f"refs/heads/{origin.base}")
            is_merged = origin.merged and origin.merged.number != standing.merged_pull
            if not is_merged and not self.clone.contains(base, standing.pushed):
                open_for(origin)
            self.standing.change(owes_pull=False)

    def conflicts_with_base(self) -> combining.Merge | None:
        """As of the last fetch."""
        standing = self.standing.read()
        if not standing.is_comparable or self.item.closed:
            return None
        base, tip = (self.mirrored.commit_of(f"refs/heads/{name}") for name in (standing.base, standing.branch))
        if not tip or self.clone.contains(standing.pushed, tip):  # otherwise a person has pushed since
            tip = standing.pushed
        merged = combining.merge(self.clone, tip, base) if base and not self.clone.contains(tip, base) else None
        self.standing.change(compared=base)
        return merged if merged and merged.unmerged else None

    def compare(self) -> None:
        merged = self.conflicts_with_base()
        if merged:
            raise _conflict(self.standing.read().base, merged)


def _conflict(branch: str, merged: combining.Merge) -> Setback:
    return Setback(CONFLICT, f"its work conflicts with `origin/{branch}` in these files", listing(merged.conflicts))


def _no_base(mirror: Mirror, origin: Origin) -> Failure:
    if mirror.git("for-each-ref", "--count=1", "refs/heads"):
        return Failure(f"the remote has no branch {origin.base}", f"the repository has no branch `{origin.base}`")
    return Failure("the remote is empty", "the repository is empty, and a pull request needs a first commit to go onto")
