"""Submodules, each checked out from a mirror of its own."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import urlsplit

from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.files import is_inside
from loop_machines.adapters.workspaces.git import Git, Setting
from loop_machines.adapters.workspaces.mirror import Mirror, submodule_folder
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.lifecycle.failures import Failure, Unavailable

GITLINK = "160000"
MAX_DEPTH = 5
_PINNED = "refs/loop/pinned"  # where loop last left a submodule's HEAD, which tells a bump from a stale checkout
_OVER_SSH = re.compile(r"(?:ssh|git)://(?:[^@/]+@)?(?P<host>[^:/]+)(?::\d+)?/|(?:[^@/]+@)?(?P<scp>[^:/]+):(?!//)/?")


class Declared(NamedTuple):
    name: str
    path: str
    url: str  # as .gitmodules has it


def declared(git: Git, commit: str) -> list[Declared]:
    entries = dict(git.config_entries("--blob", f"{commit}:.gitmodules"))
    names = [key.removeprefix("submodule.").removesuffix(".path") for key in entries if key.endswith(".path")]
    found = [Declared(n, entries.get(f"submodule.{n}.path", ""), entries.get(f"submodule.{n}.url", "")) for n in names]
    return [module for module in found if module.path and module.url]


def remote_of(url: str, parent: Remote) -> Remote:
    """The token goes along only to the parent's own host, which is then reached as the parent is."""
    home = urlsplit(parent.url)
    if url.startswith(("./", "../")):
        return parent._replace(url=home._replace(path=posixpath.normpath(f"{home.path}/{url}")).geturl())
    ssh = _OVER_SSH.match(url)
    if ssh and (ssh["host"] or ssh["scp"]).lower() == home.hostname:
        return parent._replace(url=home._replace(path=f"/{url[ssh.end() :]}").geturl())
    if home.netloc and url.lower().startswith(f"{home.scheme}://{home.netloc}/".lower()):
        return parent._replace(url=url)
    return Remote(url)


@dataclass(frozen=True)
class Submodule:
    declared: Declared
    commit: str  # that its parent's index names
    checkout: Checkout

    @property
    def is_checked_out(self) -> bool:
        return (self.checkout.admin / "HEAD").is_file() and (self.checkout.tree / ".git").is_file()

    @property
    def settings(self) -> list[Setting]:
        """For its parent's config, so that `git submodule` takes it as initialised."""
        section = f"submodule.{self.declared.name}"
        return [Setting(f"{section}.url", str(self.checkout.mirror)), Setting(f"{section}.active", "true")]

    def moved_to(self) -> str:
        """Its HEAD, if someone other than loop moved that."""
        head, pinned = (self.checkout.git.commit_of(ref) for ref in ("HEAD", _PINNED))
        return head if pinned and head != pinned else ""

    def pin(self, commit: str) -> None:
        self.checkout.git("update-ref", _PINNED, commit)


def submodules_of(parent: Checkout) -> list[Submodule]:
    """Those that HEAD declares and the index holds, in places that lie where they should."""
    if not (parent.tree / ".gitmodules").is_file():
        return []
    store = parent.admin / "modules"
    modules = declared(parent.git, "HEAD")
    modules = [each for each in modules if is_inside(parent.tree, each.path) and is_inside(store, each.name)]
    # One whose git data lay inside another's could overwrite that one's config.
    modules = [each for each in modules if not any(each.name.startswith(f"{other.name}/") for other in modules)]
    commits = gitlinks(parent.git, [each.path for each in modules])
    found = []
    for each in modules:
        mirror = submodule_folder(parent.mirror, each.url)
        checkout = Checkout(parent.secrets, parent.tree / each.path, store / each.name, store / each.name, mirror)
        if each.path in commits:
            found.append(Submodule(each, commits[each.path], checkout))
    return found


def reclaim_all(parent: Checkout, depth: int = 0) -> Iterator[Submodule]:
    """Each one that is checked out, at any depth, made safe for loop's git."""
    for module in submodules_of(parent) if depth < MAX_DEPTH else []:
        if module.is_checked_out:
            module.checkout.reclaim()
            yield module
            yield from reclaim_all(module.checkout, depth + 1)


def check_out_all(parent: Checkout, mirror: Mirror, vouched: Sequence[str], depth: int = 0) -> Iterator[str]:
    """Only from URLs that the parent's `vouched` commits have, since an agent or a fork can write any URL.

    Yields a warning for each that is left out.
    """
    modules = submodules_of(parent) if depth < MAX_DEPTH else []
    pins: dict[str, list[str]] = defaultdict(list)  # by URL
    for commit in vouched if modules else ():
        for each in declared(mirror.git, commit):
            pins[each.url].append(mirror.git.attempt("rev-parse", f"{commit}:{each.path}").output.strip())
    for module in modules:
        name = module.declared.path
        if module.declared.url not in pins:
            yield f"the submodule {name} is not checked out, since the base branch does not have its URL"
            continue
        own = mirror_of(module.declared, mirror)
        try:
            _check_out(module, own)
        except Failure:
            if module.is_checked_out:
                yield f"the submodule {name} could not be moved to the commit that its parent names"
            else:
                yield f"the submodule {name} is not checked out, since it could not be fetched"
        else:
            yield from check_out_all(module.checkout, own, pins[module.declared.url], depth + 1)


def mirror_of(module: Declared, parent: Mirror) -> Mirror:
    folder = submodule_folder(parent.folder, module.url)
    return Mirror(replace(parent.git, folder=folder), remote_of(module.url, parent.remote))


def _check_out(module: Submodule, mirror: Mirror) -> None:
    checkout, is_new = module.checkout, not module.is_checked_out
    if is_new and checkout.tree.is_dir() and any(checkout.tree.iterdir()):
        raise Failure(f"{checkout.tree} is in the way")
    try:
        mirror.refresh()
    except Unavailable:
        if is_new:
            raise
    checkout.reclaim()
    checkout.fetch()
    git = checkout.git
    if not is_new and (module.moved_to() or git.commit_of("HEAD") == module.commit):
        if not git.commit_of(_PINNED):
            module.pin(module.commit)
        return
    if not git.commit_of(module.commit):
        mirror.fetch(module.commit, f"refs/pinned/{module.commit}")
    if mirror.git.commit_of(module.commit):
        mirror.fetch_lfs(module.commit)
    if is_new or not git.commit_of("HEAD"):
        checkout.show(module.commit)
    checkout.bring_lfs(module.commit)
    git("checkout", "--quiet", "--detach", module.commit)
    module.pin(module.commit)


def gitlinks(git: Git, paths: list[str]) -> dict[str, str]:
    """By path. In a conflict, our side's."""
    commits = {}
    for entry in git.fields("--literal-pathspecs", "ls-files", "-z", "--stage", "--", *paths) if paths else []:
        about, _, path = entry.partition("\t")
        mode, commit, stage = about.split()
        if mode == GITLINK and stage in ("0", "2"):
            commits[path] = commit
    return commits
