"""What `loop doctor` looks at in git: that commits can be signed, and that no key can be committed."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.git import Git
from loop_machines.cli.checkups.findings import Finding, output_of
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure


def check_signing(config: Config) -> Iterator[Finding]:
    if not config.workspace.sign:
        return
    with TemporaryDirectory() as scratch:
        git = Git(Secrets(), Path(scratch))
        try:
            git.create()
            Author(config.workspace.author, signs=True).commit(git, git("mktree"), "A trial")
        except Failure as failure:
            fix = "set user.signingKey in your global git config, to a key that needs no prompt"
            yield Finding("signing", "failed", " ".join(str(failure).split()), fix)
        else:
            yield Finding("signing", "ok", "git can sign a commit")


def check_app_key(config: Config) -> Iterator[Finding]:
    key = Path(config.github.app.private_key_file)
    listing = ["git", "-C", str(key.parent), "ls-files", "--cached", "--others", "--exclude-standard", "--", key.name]
    if config.github.app.id and output_of(listing):
        yield Finding("app", "warning", f"git does not ignore {key}", "move it out of the clone, or ignore it")
