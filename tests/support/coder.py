"""A daemon whose agent is a shell script, on real git."""

import json

from tests.support.driver import REPO, wait
from tests.support.product import IDENTITY, Loop

BRANCH, START, REF = "loop/issue-1", "the-loop start", f"{REPO}#1"
_TASK = """{identity}
set -e
commit() {{ git add -A; git commit -qm "${{1:-work}}"; }}
prompt=$(cat)
printf '%s\\0' "$prompt" >> {log}
case $prompt in
*"Your work cannot be merged"*|*"Your work was not pushed"*)
{repair}
;;
*)
{script}
;;
esac
"""


class Coder(Loop):
    def __init__(self, github, workdir, **options):
        super().__init__(github, workdir, **{"workspace": {"kind": "worktree"}} | options)
        self.github, self.root = github, self.workdir / ".loop"
        self.workspace = self.root / "workspaces" / REPO / "1"
        self.configure(agent={"command": ["/bin/sh", str(self.workdir / "task")]})
        self.task("")

    def task(self, script, repair=""):
        """`repair` is for a turn that a conflict or a refused push brings."""
        text = _TASK.format(identity=IDENTITY, log=self.workdir / "told", script=script, repair=repair)
        (self.workdir / "task").write_text(text)

    def work(self, item, script, text="go on", repair=""):
        self.task(script, repair)
        self.github.comment(item, "maintainer", text)
        run = self.once(180)
        assert run.returncode == 0 and not self.named("dispatch.failed"), run.output + self.cli("logs", "1").stdout
        return run

    def told(self):
        path = self.workdir / "told"
        return path.read_text().split("\0")[:-1] if path.exists() else []

    def git_config(self, text):
        with (self.workdir / "home/.gitconfig").open("a") as file:
            file.write(text)


def said(github, item):
    """What loop posted, without its hidden lines."""
    return [comment.body.partition("-->\n\n")[2].strip() for comment in github.posted(item)]


def pulls(github):
    return [item for item in github._items[REPO] if item.is_pull]


def problems(bot):
    """Those that `loop status` has beside the daemon's not running."""
    return [text for text in json.loads(bot.cli("status", "--json").stdout)["problems"] if "not running" not in text]


def within(seconds, done):
    try:
        wait(done, "", seconds)
    except TimeoutError:
        return False
    return True
