"""A forge with an item and its pull request, an agent that obeys, and workspaces that are only counted."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.adapters.agents.detached import turn_folder
from loop_machines.adapters.agents.dialect import FAILED
from loop_machines.adapters.clock import Clock
from loop_machines.adapters.workspaces.branchless import Branchless
from loop_machines.lifecycle.comments import Comment, CommentId
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import PullText
from loop_machines.lifecycle.receipts import opening
from loop_machines.lifecycle.results import CheckedOut, PlanStep, Result
from loop_machines.ports.agent import Turn
from loop_machines.ports.forge import Attachment, Image, Listener, Origin, Post, Reading
from loop_machines.ports.workspace import Saved, Workspace


class EmbeddedForge:
    def __init__(self, item: Item, clock: Clock) -> None:
        self.item, self.clock = item, clock
        self.pull = Item(
            item.ref.beside(2), item.url.replace("issues/1", "pull/2"), author="maintainer", pull=True, draft=True
        )
        self.changed: set[Ref] = set()
        self.comments: list[Comment] = []
        self.posted: list[str] = []
        self.labelled: list[str] = []  # by loop: +NAME or -NAME

    def change(self, **fields: Any) -> None:
        self.item = self.item._replace(**fields)
        self.changed.add(self.item.ref)

    def write(self, thread: Item, author: str | None, body: str, **fields: Any) -> None:
        self._add(thread, author, body, **fields)
        self.changed.add(thread.ref)

    def _add(self, thread: Item, author: str | None, body: str, **fields: Any) -> None:
        number, now = len(self.comments) + 1, self.clock.now()
        url = f"{thread.url}#issuecomment-{number}"
        comment = Comment(thread.ref.number, "comment", number, f"IC_{number}", url, author, None, body, now, now)
        self.comments.append(comment._replace(**fields))

    def poll(self, repo: str, listener: Listener) -> None:
        if self.changed:
            listener.take(*map(self._reading, sorted(self.changed)))

    def read(self, ref: Ref, listener: Listener) -> None:
        listener.take(self._reading(ref))

    def _reading(self, ref: Ref) -> Reading:
        self.changed.discard(ref)
        comments = [comment for comment in self.comments if comment.thread == ref.number]
        return Reading(self._at(ref), comments, frozenset(comment.key for comment in comments))

    def _at(self, ref: Ref) -> Item:
        return self.pull if ref == self.pull.ref else self.item

    def drain(self, repo: str, listener: Listener) -> None:
        """`poll` leaves nothing behind."""

    def backlog(self, urgent: bool = False) -> set[str]:
        return set()

    def pace(self, live: Collection[str]) -> float:
        return 0

    def due(self, live: Collection[str], seconds: float) -> list[str]:
        return [self.item.ref.repo]

    def recognize(self, repo: str) -> None:
        """A story's repository keeps its name."""

    def is_list_behind(self, ref: Ref) -> bool:
        return False

    def shows(self, post: Post) -> bool:
        return post.body in self.posted

    def edit(self, post: Post, posted: CommentId | None) -> None:
        """A story shows no status comment."""

    def retract(self, repo: str, comment: CommentId) -> None:
        self.comments = [each for each in self.comments if each.identity != comment]

    def post(self, post: Post, sending: Callable[[], None]) -> None:
        """It is read with a person's next change."""
        self.posted.append(post.body)
        self.clock.sleep(0.0001)
        self._add(self._at(post.ref), "maintainer", opening(post.key, None) + post.body, post=post.key)

    def react(self, repo: str, comment: CommentId, reaction: str) -> None:
        """A story shows no reactions."""

    def label(self, ref: Ref, name: str, present: bool) -> None:
        if ref == self.pull.ref:
            self.labelled.append(f"{'+' if present else '-'}{name}, on the pull request")
            return
        self.labelled.append(("+" if present else "-") + name)
        self.change(labels=(*(label for label in self.item.labels if label != name), *[name] * present))

    def origin(self, item: Item, branch: str) -> Origin:
        raise Failure("a story has no git remote")

    def open_pull(self, item: Item, origin: Origin, text: PullText) -> Item:
        raise Failure("a story has no git remote")

    def describe(self, pull: Ref, text: PullText) -> None:
        """A story shows no pull request's text."""

    def set_draft(self, pull: Ref, is_draft: bool) -> None:
        self.pull = self.pull._replace(draft=is_draft)
        self.changed.add(pull)

    def find_pulls(self, repo: str, is_wanted: Callable[[str], bool]) -> list[Item]:
        return []

    def follow(self, pull: Item) -> None:
        """A story links its own."""

    def await_checks(self, pull: Ref) -> None:
        """A story says when they pass."""

    def attachments(self, text: str) -> list[str]:
        return []

    def download(self, attachment: Attachment, most_bytes: int, until: float) -> Image:
        raise Failure("a story has no attachments")


class Heard(NamedTuple):
    turn: Turn
    prompt: str
    thread: str


class EmbeddedAgent:
    """`behave` gives each turn's result, or None while it runs."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root
        self.behave: Callable[[Turn], Result | None] = lambda turn: result_of(turn, "answered")
        self.heard: dict[str, Heard] = {}
        self.results: dict[str, Result] = {}
        self.occupied = False
        self.steps: list[PlanStep] = []
        self.images: dict[Path, bytes] = {}

    def thread_file(self, home: str) -> Path:
        return Path("thread.md")

    def report_file(self, home: str) -> Path:
        return Path("report.json")

    def has_begun(self, turn: Turn) -> bool:
        return turn.id in self.heard or turn.id in self.results

    def begin(self, turn: Turn, prompt: str, thread: str) -> None:
        self.heard[turn.id] = Heard(turn, prompt, thread)

    def result(self, turn: Turn) -> Result | None:
        if turn.id not in self.results and (result := self.behave(turn)):
            self.results[turn.id] = result
            if self.root:  # as a real turn leaves them, for the dashboard
                (folder := turn_folder(self.root, turn.id)).mkdir(parents=True)
                (folder / "stdout").write_text(result.reply)
                (folder / "stderr").write_text(result.detail)
        return self.results.get(turn.id)

    def plan(self, turn: Turn) -> list[PlanStep]:
        return self.steps

    def keep_images(self, home: str, names: Collection[str]) -> dict[str, Path]:
        self.images = {path: content for path, content in self.images.items() if path.stem in names}
        return {path.stem: path for path in self.images}

    def add_image(self, home: str, name: str, content: bytes) -> Path:
        self.images[Path(name)] = content
        return Path(name)

    def occupying(self, home: str) -> AbstractContextManager[None]:
        return nullcontext()

    def end(self, turn: Turn) -> None:
        self.results.setdefault(turn.id, Result("interrupted"))

    def is_occupied(self, home: str) -> bool:
        return self.occupied

    def forget(self, home: str) -> None:
        """It keeps no conversation."""

    def discard(self, turn_id: str) -> None:
        self.results.pop(turn_id, None)


def result_of(turn: Turn, outcome: str, received: bool = False) -> Result:
    result = Result(outcome, received, conversation=turn.conversation or turn.id)
    if outcome == "answered":
        return result._replace(reply="Done." if turn.conversation else "I have read the thread, and made a start.")
    if outcome == "spent":
        return result._replace(cause="its model's credit is spent")
    return result._replace(cause=FAILED, detail="the agent is down")


class EmbeddedWorkspaces(Branchless):
    def __init__(self) -> None:
        self.prepared: list[Ref] = []
        self.published: list[Ref] = []
        self.released: list[Ref] = []
        self.broken = False
        self.separate: set[Ref] = set()  # pull requests with branches of their own

    def is_separate(self, issue: Workspace, pull: Item) -> bool:
        return pull.ref in self.separate

    def check_out(self, workspace: Workspace, merge_base: bool, cancelled: Callable[[], bool]) -> CheckedOut:
        if self.broken:
            raise Failure("the workspace is broken", "its workspace could not be made")
        return CheckedOut()

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None:
        self.prepared.append(workspace.item.ref)

    def save(self, workspace: Workspace, message: str) -> Saved:
        self.published.append(workspace.item.ref)
        return Saved()

    def release(self, workspace: Workspace) -> None:
        self.released.append(workspace.item.ref)

    def empty_trash(self, now: float) -> None:
        """Nothing is thrown away."""
