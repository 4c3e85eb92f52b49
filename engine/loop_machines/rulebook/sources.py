"""Finds the files that make up a rulebook: the bundled ones, the user's own, and the policies that are on."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from loop_machines import __version__
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.rules import TOP
from loop_machines.rulebook import bundled
from loop_machines.rulebook.files import read_bytes
from loop_machines.rulebook.renaming import renaming_of

MAX_FILES = 32
BASES = ".base"  # beside a user's copies, the bundled files that they were made from
FORMAT_1 = Path(__file__).with_name("format1")  # the files of 0.1.0, whose copies have no such base
_MARKED = re.compile(rb"^format:", re.M)
_Loaded = TypeVar("_Loaded")


class Source(NamedTuple):
    name: str  # as shown to the user
    content: bytes
    base: bytes = b""  # of a copy, the bundled file that it was made from, if that is recorded


Sources = dict[str, Source]  # by the file's path in a folder of machines


def read_sources(folder: Path | None, use: Sequence[str] = (), where: str = "use") -> Sources:
    """A file in `folder` takes the place of the bundled one of its name. `where` names the list of policies."""
    sources = _bundled(bundled.MACHINES, "machines")
    for name, own in _own_sources(folder).items():
        if not (name in sources and is_unedited(name, own)):
            sources[name] = own
    known = policies_in(folder) if use else {}
    for name in use:
        if name not in known:
            raise Invalid(f"{where}: {unknown('policy', name, known)}; `loop policies` lists them")
        sources[f"{bundled.POLICIES}/{name}.yaml"] = known[name]
    return dict(sorted(sources.items()))


def _own_sources(folder: Path | None) -> Sources:
    """With the names that the next `loop run` will give them."""
    sources = {name: own_source(path) for name, path in files_in(folder).items()}
    for name, renamed in renaming_of({name: source.content for name, source in sources.items()}).files.items():
        sources[renamed.name] = sources.pop(name)._replace(content=renamed.content)
    return sources


def sources_by_repository(folder: Path, config: Config) -> dict[str, Sources]:
    """The top level's, and those of each repository that has other policies."""
    configs = {TOP: config} | {repo: own for repo, own in config.overrides.items() if own.use != config.use}
    by_use = {tuple(own.use): own for own in reversed(configs.values())}
    read = {use: read_sources(folder, use, own.where("use")) for use, own in by_use.items()}
    return {repo: read[tuple(own.use)] for repo, own in configs.items()}


def policies_in(folder: Path | None) -> dict[str, Source]:
    found = _bundled(bundled.MACHINES / bundled.POLICIES, f"machines/{bundled.POLICIES}")
    for name, path in files_in(folder and folder / bundled.POLICIES).items():
        found[name] = Source(_shown(path), read_bytes(path))
    return dict(sorted((name.removesuffix(".yaml"), source) for name, source in found.items()))


def files_in(folder: Path | None) -> dict[str, Path]:
    paths = (
        [each for each in folder.iterdir() if each.suffix in (".yaml", ".yml")] if folder and folder.is_dir() else []
    )
    paths = [path for path in sorted(paths) if not path.name.startswith(".")]
    if len(paths) > MAX_FILES:
        raise Invalid(f"{folder}: more than the limit of {MAX_FILES} machine files")
    for path in paths:
        if path.suffix == ".yml" and path.with_suffix(".yaml").exists():
            raise Invalid(f"{path}:1: {path.stem}.yaml is there too; keep one")
    return {f"{path.stem}.yaml": path for path in paths}


def own_source(path: Path) -> Source:
    base = path.parent / BASES / f"{path.stem}.yaml"
    return Source(_shown(path), read_bytes(path), read_bytes(base) if base.is_file() else b"")


def released(name: str) -> bytes:
    """The file of 0.1.0. Empty if it had none of that name."""
    return (FORMAT_1 / name).read_bytes() if (FORMAT_1 / name).is_file() else b""


def may_be_outdated(folder: Path) -> bool:
    """False only if it holds no copy of an earlier bundled file. It parses nothing, so that a start stays quick."""
    for name, path in files_in(folder).items():
        if (bundled.MACHINES / name).is_file():
            copy = own_source(path)
            if not _MARKED.search(copy.content) or copy.base not in (b"", (bundled.MACHINES / name).read_bytes()):
                return True
    return False


def is_unedited(name: str, copy: Source) -> bool:
    return any(copy.content in (base, as_copied(base)) for base in (copy.base, released(name)) if base)


def as_copied(content: bytes) -> bytes:
    """An editor finds the schemas beside a copy."""
    return content.replace(b"=../schemas/", b"=.schemas/", 1)


def digest_of(sources: Sources) -> str:
    parts = [__version__, [(name, source.content, source.base) for name, source in sources.items()]]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _bundled(folder: Path, shown: str) -> Sources:
    return {path.name: Source(f"{shown}/{path.name}", path.read_bytes()) for path in folder.glob("*.yaml")}


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def by_repository(sources: Mapping[str, Sources], load: Callable[[str, Sources], _Loaded]) -> dict[str, _Loaded]:
    """`load` gets each distinct set once, after its digest."""
    digests = {repo: digest_of(own) for repo, own in sources.items()}
    distinct = {digests[repo]: own for repo, own in sources.items()}
    loaded = {digest: load(digest, own) for digest, own in distinct.items()}
    return {repo: loaded[digest] for repo, digest in digests.items()}
