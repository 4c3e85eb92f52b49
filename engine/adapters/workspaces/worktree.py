"""`workspace.kind: worktree`.

`clones/` holds one bare clone for each repository. Only loop writes to it, and only there does git have the token.
An item's worktree hangs off a small repository of its own, which borrows the clone's objects. An agent can write to
that one, so its config is replaced before loop runs git in it, and it can touch no other item's branch.
"""

import shutil
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, chain
from pathlib import Path

from engine.adapters.secrets import Secrets
from engine.adapters.workspaces.directory import Directories
from engine.adapters.workspaces.git import Git, overwrite
from engine.lifecycle.config import Config
from engine.lifecycle.ports import Origin
from engine.lifecycle.things import Failure, Item, Unavailable

_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n\tfilemode = true\n[gc]\n\tauto = 0\n"
_BASE = "refs/base"
_LARGEST_KEPT = 5 << 20  # of an ignored file or folder: past this it is taken for a build or its dependencies


class Worktrees(Directories):
    def __init__(self, config: Config, secrets: Secrets, token: str, origin: Callable[[Item], Origin]) -> None:
        super().__init__(config, secrets)
        self.token, self.origin = token, origin
        self.fetching: dict[Path, threading.Lock] = defaultdict(threading.Lock)

    def prepare(self, item: Item, home: str, cancelled: Callable[[], bool]) -> None:
        if self._exists(home):
            with suppress(Unavailable):  # the agent can work without news of the remote
                self._fetch(item, home, self.origin(item))
                self._merge_remote(item, home, self._reclaim(home))
            return
        origin = self.origin(item)
        clone, own = self._fetch(item, home, origin), self._own(home)
        self.ready_mark(home).unlink(missing_ok=True)
        self.set_aside(self.path(home), home)
        self.set_aside(own.folder, home)
        tip, base = clone.commit_of(_ref(item, "tip")), clone.commit_of(_BASE)
        if item.pull and tip:
            clone("update-ref", _ref(item, "published"), tip)
        own.folder.parent.mkdir(parents=True, exist_ok=True)
        own("init", "--quiet", "--bare", "--template=")
        overwrite(own.folder / "objects/info/alternates", f"{clone.folder}/objects\n")
        start = clone.commit_of(_saved(item)) or tip or base
        own("update-ref", f"refs/remotes/origin/{origin.base}", base)
        own("worktree", "add", "--quiet", "-b", origin.branch, self.path(home), start)
        self._merge_remote(item, home, self._reclaim(home))
        if not origin.fork:
            self.set_up(home, cancelled)
        self.ready_mark(home).write_text("worktree")

    def publish(self, item: Item, home: str, pushed: Callable[[Origin], None]) -> None:
        if not self._exists(home):
            return
        tree, clone = self._reclaim(home), self._clone(home)
        head = self._commit(item, tree)
        published, tip = (clone.commit_of(_ref(item, name)) for name in ("published", "tip"))
        if head == published or (published and head == tip) or tree.contains(clone.commit_of(_BASE), head):
            return
        if not (origin := self.origin(item)).pushable:
            where = "a fork" if origin.fork else "the default branch"
            clone("update-ref", _ref(item, "published"), self._save(item, home, tree))
            raise Failure(
                f"loop never pushes to {where}",
                f"loop never pushes to {where}; the changes are on the operator's machine",
            )
        self._fetch(item, home, origin)
        if not self._merge_remote(item, home, tree):
            cause = (
                f"its commits conflict with ones pushed to `{origin.branch}` meanwhile; ask it to merge `origin/item`"
            )
            raise Failure(f"{origin.branch} has conflicting commits", cause)
        head = self._save(item, home, tree)
        known = filter(None, [clone.commit_of(_BASE), clone.commit_of(_ref(item, "tip"))])
        changes = clone("log", "--patch", "--text", "--cc", "--no-ext-diff", "--no-textconv", head, "--not", *known)
        if self.secrets.are_in([changes.encode(errors="surrogateescape")]):
            raise Failure(
                "a commit holds a secret, so it was not pushed", "its commits hold a secret, so they were not pushed"
            )
        clone.remote("push", origin.url, self.token, f"{head}:{origin.head}")
        clone("update-ref", _ref(item, "shared"), head)
        pushed(origin)
        clone("update-ref", _ref(item, "published"), head)

    def release(self, item: Item, home: str) -> None:
        if self._exists(home):
            tree = self._reclaim(home)
            self._commit(item, tree)
            self._save(item, home, tree)
            ignored = tree("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split("\0")
            small = [name for name in ignored if name and _is_small(self.path(home) / name)]
            self.keep(self.path(home), [*_nested_repositories(tree), *small], home)
            self.ready_mark(home).unlink()
            shutil.rmtree(self.path(home))
            shutil.rmtree(self._own(home).folder)
        super().release(item, home)

    def _exists(self, home: str) -> bool:
        mark = self.ready_mark(home)
        return (
            mark.exists() and mark.read_text() == "worktree" and self.path(home).is_dir() and self._admin(home).is_dir()
        )

    def _clone(self, home: str) -> Git:
        return Git(self.secrets, self.root / "clones" / f"{Path(home).parent}.git")

    def _own(self, home: str) -> Git:
        return Git(self.secrets, self.root / "repositories" / f"{home}.git")

    def _admin(self, home: str) -> Path:
        return self._own(home).folder / "worktrees" / Path(home).name

    def _fetch(self, item: Item, home: str, origin: Origin) -> Git:
        clone = self._clone(home)
        with self.fetching[clone.folder]:
            if not (clone.folder / "objects").exists():
                clone.folder.parent.mkdir(parents=True, exist_ok=True)
                clone("init", "--quiet", "--bare", "--template=")
            # A pattern, because a plain ref that does not exist yet would be an error.
            tip = f"+{origin.head}*:{_ref(item, 'tip')}*"
            clone.remote("fetch", origin.url, self.token, f"+refs/heads/{origin.base}:{_BASE}", tip)
        return clone

    def _reclaim(self, home: str) -> Git:
        """Undo whatever an agent could have written to make git run a program or write elsewhere."""
        folder, admin, tree = self._own(home).folder, self._admin(home), self.path(home)
        for path in list(folder.rglob("*")):
            if path.is_symlink() or path.name.endswith(".lock"):
                overwrite(path, None)
        overwrite(folder / "config", _CONFIG)
        overwrite(folder / "objects/info/alternates", f"{self._clone(home).folder}/objects\n")
        for path in (folder / "commondir", folder / "hooks", admin / "config.worktree"):
            overwrite(path, None)
        overwrite(admin / "commondir", "../..\n")
        overwrite(admin / "gitdir", f"{tree}/.git\n")
        overwrite(tree / ".git", f"gitdir: {admin}\n")
        return Git(self.secrets, admin, tree)

    def _commit(self, item: Item, tree: Git) -> str:
        # Git would look inside a nested repository, under that repository's own config.
        tree("add", "--all", "--", ".", *(f":(exclude,literal){path}" for path in _nested_repositories(tree)))
        if tree("write-tree") != tree("rev-parse", "HEAD^{tree}") or tree.commit_of("MERGE_HEAD"):
            parents = filter(tree.commit_of, ("HEAD", "MERGE_HEAD"))
            tree("update-ref", "HEAD", tree.new_commit(tree("write-tree"), f"Work on #{item.ref.number}", *parents))
            tree("merge", "--quit")
        return tree.commit_of("HEAD")

    def _merge_remote(self, item: Item, home: str, tree: Git) -> bool:
        """Bring in what people pushed. False, with nothing changed, when that cannot be done cleanly."""
        clone = self._clone(home)
        tip, shared = clone.commit_of(_ref(item, "tip")), clone.commit_of(_ref(item, "shared"))
        rewritten = bool(tip and shared) and not tree.contains(tip, shared) and tree.contains("HEAD", shared)
        if rewritten or (tip and not tree.contains("HEAD", tip)):
            tree("update-ref", "refs/remotes/origin/item", tip)
            ours = self._commit(item, tree)
            if rewritten:
                self._save(item, home, tree)
            if not (merged := _replayed(tree, ours, shared, tip) if rewritten else _merged(tree, ours, tip)):
                return False
            tree("read-tree", "--reset", "-u", merged)
            tree("update-ref", "HEAD", merged)
        if tip:
            clone("update-ref", _ref(item, "shared"), tip)
        return True

    def _save(self, item: Item, home: str, tree: Git) -> str:
        """Copy the work into the clone: HEAD as the item's branch, and every branch and stash beside it."""
        tree("update-ref", "refs/loop/head", head := tree.commit_of("HEAD"))
        for stash in tree("stash", "list", "--format=%H").split():
            tree("update-ref", f"refs/stashes/{stash}", stash)
        others = [f"+refs/{kind}/*:{_ref(item, 'kept')}/{head[:12]}/{kind}/*" for kind in ("heads", "stashes")]
        refs = [f"+refs/loop/head:{_saved(item)}", *others]
        self._clone(home)("fetch", "--quiet", "--no-tags", self._own(home).folder, *refs)
        return head


def _merged(tree: Git, ours: str, theirs: str) -> str:
    """Empty on a conflict."""
    if tree.contains(theirs, ours):
        return theirs
    files = tree.merge_trees(ours, theirs)
    return files and tree.new_commit(files, "Merge commits pushed meanwhile", ours, theirs)


def _replayed(tree: Git, ours: str, shared: str, theirs: str) -> str:
    """After a force-push: only our changes since `shared`, on top of theirs, so that what they removed stays out."""
    files = tree("rev-parse", f"{ours}^{{tree}}")
    if not tree.contains(ours, theirs):
        files = tree.merge_trees(ours, tree.new_commit(f"{theirs}^{{tree}}", "The rewrite, as one change", shared))
    if files == tree("rev-parse", f"{theirs}^{{tree}}"):
        return theirs
    return files and tree.new_commit(files, "Carry the work over the rewritten branch", theirs)


def _ref(item: Item, name: str) -> str:
    return f"refs/items/{item.ref.number}/{name}"


def _saved(item: Item) -> str:
    return f"refs/heads/loop/{'pull' if item.pull else 'issue'}-{item.ref.number}"


def _nested_repositories(tree: Git) -> list[str]:
    untracked = tree("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    staged = tree("ls-files", "-z", "--stage").split("\0")
    return [path.rstrip("/") for path in untracked if path.endswith("/")] + [
        line.partition("\t")[2] for line in staged if line.startswith("160000")
    ]


def _is_small(path: Path) -> bool:
    sizes = accumulate(each.lstat().st_size for each in chain([path], [] if path.is_symlink() else path.rglob("*")))
    return all(size <= _LARGEST_KEPT for size in sizes)
