"""Plays a story's steps through the real daemon."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.check.promises import Promises
from loop_machines.core.compiler import seconds
from loop_machines.core.document import Document, listed
from loop_machines.core.interpreter import TIMEOUT, Input, Member, newcomer
from loop_machines.daemon.importing import import_records
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.activities import CHANGED_FIELDS
from loop_machines.lifecycle.comments import CHECKS, FURTHER
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.events import RuleFired
from loop_machines.lifecycle.happenings import BranchFound, Broadcast, RulesChanged, Staged, TimersDue
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import Result
from loop_machines.lifecycle.rules import TOP, Rulebook
from loop_machines.lifecycle.times import iso
from loop_machines.rulebook.config_file import make_config
from loop_machines.story import endings, expectations
from loop_machines.story.embedded import EmbeddedAgent, EmbeddedForge, Heard, result_of
from loop_machines.story.harness import Harness
from loop_machines.story.script import MANNERS, Step
from loop_machines.story.sentences import sentence
from loop_machines.story.staging import StagingWriter

DEMO = Path(__file__).with_name("demo.yaml")
REF = Ref("github", "octo/repo", 1)
_LONG_AGO = 86400
_BROADCASTS = {"retry": "retry", "dismiss": "dismissed", "detach": "freed"}
_DEFAULTS = {
    "routing": {"authorizedUsers": ["maintainer"], "mention": "@bot"},
    "agent": {"kind": "command", "command": ["embedded"]},
}


class Beat(NamedTuple):
    """One step, and what came of it."""

    said: list[str]
    narration: bool
    decisions: list[RuleFired]
    turns: list[Heard]
    posts: list[str]
    labels: list[str]
    commands: list[list[str]]
    problems: list[str]


class Player:
    def __init__(
        self,
        story: Document,
        rulebook: Rulebook,
        now: float,
        root: Path | None = None,
        promises: Promises | None = None,
    ) -> None:
        self.story, self.rulebook, self.clock = story, rulebook, VirtualClock(int(now))
        fixed = {"repositories": [REF.repo], "state": {"root": str(root or ".")}}
        self._settings = _laid_over(_laid_over(_DEFAULTS, story.data.get("config", {})), fixed)
        self.config = self._config("config/")
        self.label = self.config.routing.auto_execute_label
        spec = dict(story.data.get("item", {}))
        labels, is_known = (self.label,) * spec.pop("labelled", True), spec.pop("known", False)
        url = f"https://github.com/{REF.repo}/issues/1"
        item = Item(REF, url, "An example", author=spec.pop("author", "maintainer"), labels=labels, updated=now)
        self.forge = EmbeddedForge(item, self.clock)
        self._set(spec)
        self.forge.changed.clear()
        self.agent = EmbeddedAgent(root)
        self.ledger = Ledger(Database.open(root) if root else Database.in_memory())
        self.harness = Harness(
            self.ledger, self._policy(), self.clock, lambda: self.forge, self.agent, promises, StagingWriter
        )
        self._reported = 0
        if is_known:
            self._stage([])
        if any(each.get("pull") for step in story.data["steps"] for each in step.get("together", [step])):
            self.link_pull()

    def _config(self, trail: str) -> Config:
        lines = {key.removeprefix(trail): line for key, line in self.story.lines.items()}
        return make_config(Document(self.story.name, self._settings, lines), Path(self.story.name).parent)

    def _policy(self) -> Policy:
        return Policy.by_repository(self.config, {TOP: self.rulebook}, self.story.data.get("limits"))

    @property
    def _writer(self) -> StagingWriter:
        assert isinstance(self.harness.writer, StagingWriter)
        return self.harness.writer

    def link_pull(self) -> None:
        """One that loop opened for the item, and has read."""
        entry, pull = self.ledger.items.find(REF), self.forge.pull
        issue = entry.id if entry else self.ledger.items.write(Entry(self.forge.item))
        self.harness.intake.adopt(pull, issue)
        self.forge.read(pull.ref, self.harness.intake)
        self._writer.tell(issue, BranchFound(pull.ref.number, is_separate=False))
        self.ledger.items.write(replace(self.ledger.items.get(issue), pull=pull.ref.number))
        self.harness.decisions.clear()

    def play(self) -> Iterator[Beat]:
        for at, step in enumerate(self.story.data["steps"]):
            yield self.take(step, at)

    def take(self, step: Step, at: int = 0) -> Beat:
        harness, parts = self.harness, step.get("together", [step])
        turns, posts = len(self.agent.heard), len(self.forge.posted)
        labels, commands = len(self.forge.labelled), len(harness.ran)
        harness.decisions.clear()
        self.clock.sleep(0.001)  # enough to order the steps, and too little for any timer
        problems = [problem for each in parts for problem in self._act(each, f"steps/{at}/")]
        if not step.keys() & {"say", "expect", *MANNERS}:
            harness.cycle()
        problems += [f"broken promise: {each.name} ({each.where})" for each in list(harness.broken)[self._reported :]]
        problems += harness.unhandled[:1]
        self._reported = len(harness.broken)
        said = [step["say"]] if "say" in step else [sentence(each) for each in parts if "expect" not in each]
        heard = list(self.agent.heard.values())[turns:]
        placed = [f"{self.story.where('steps', at)}: {problem}" for problem in problems]
        return Beat(
            said,
            "say" in step,
            list(harness.decisions),
            heard,
            self.forge.posted[posts:],
            self.forge.labelled[labels:],
            harness.ran[commands:],
            placed,
        )

    def _act(self, step: Step, trail: str) -> Iterator[str]:
        harness, forge, assumed = self.harness, self.forge, tuple(listed(step.get("assume")))
        thread = forge.pull if step.get("pull") else forge.item
        match step:
            case {"comment": body}:
                written = self.clock.now() - _LONG_AGO / 2 * step.get("late", False)
                forge.write(thread, step.get("by", "maintainer"), body, written=written, assumed=assumed)
            case {"checks": verdict}:
                report, about = "" if verdict == "passed" else "tests: failure.", FURTHER if verdict == FURTHER else ""
                forge.write(thread, None, report, kind=CHECKS, about=about, assumed=assumed)
            case {"activity": kind}:
                self._do(kind, step, thread, assumed)
            case {"commands": manner}:
                harness.commands_wait, harness.commands_fail = manner == "wait", manner == "fail"
            case {"ran": outcome}:
                yield from endings.finish_command(harness, outcome)
            case {"item": change}:
                self._change(change)
                self._assume(step)
            case {"set": fields}:
                self._set(fields)
            case {"import": command}:
                self._import(command, listed(step.get("assume", "imported")))
            case {"configure": settings}:
                self._settings = _laid_over(self._settings, settings)
                self.config = self._config(f"{trail}configure/")
                harness.reconfigure(self._policy())
            case {"agent": manner}:
                outcome = {"answers": "answered", "fails": "failed"}.get(manner)
                self.agent.behave = lambda turn: result_of(turn, outcome) if outcome else None
                harness.preparing_waits = manner == "waits"
            case {"remote": manner}:
                harness.publishing_waits = manner == "waits"
            case {"forge": manner}:
                harness.posting_waits = manner == "waits"
            case {"finish": outcome}:
                self._assume(step)
                yield from endings.finish_turn(harness, outcome, step.get("received", False), step.get("reply"))
            case {"saving": outcome} | {"publishing": outcome}:
                self._assume(step)
                yield from endings.finish_publishing(harness, outcome, is_saving="saving" in step)
            case {"wait": duration}:
                harness.wait(seconds(duration) or 0)
            case {"loop": "restart" | "upgrade" as what}:
                harness.version += "+next" * (what == "upgrade")
                harness.restart()
            case {"loop": "adopt"}:
                harness.intake.adopt(forge.item, None)
                forge.change()
            case {"raise": event} if event == inputs.ADOPTED.send.name or REF in forge.changed:
                yield from self._raise(event, step)
            case {"expect": expected}:
                yield from expectations.unmet(expected, harness, forge)
            case {"say": _}:
                pass
            case _:
                if not self.ledger.items.find(REF):
                    forge.read(REF, harness.intake)
                entry = self.ledger.items.find(REF)
                yield from (
                    self._on_known_item(step, entry) if entry else ["the item is not watched, so this cannot happen"]
                )

    def _on_known_item(self, step: Step, entry: Entry) -> Iterator[str]:
        match step:
            case {"terminal": name} | {"loop": name} if name in _BROADCASTS:
                self._writer.tell(entry.id, Broadcast(_BROADCASTS[name]))
            case {"terminal": command}:
                self._assume(step)
                self.harness.intake.command(REF, command, "operator", self.clock.now())
            case {"expire": machine, "for": _}:
                yield from self._raise(f"{machine}.{TIMEOUT}", step)
            case {"expire": machine}:
                self._writer.tell(entry.id, TimersDue(float("inf"), machine))
            case {"loop": "trip"}:
                self._stage([inputs.ACTION_FAILED])
            case {"loop": "reload"}:
                self._writer.tell(entry.id, RulesChanged())
            case {"loop": "rest"}:
                endings.leave_alone(self.harness, entry, lambda: self._assume(step))
            case {"raise": event}:
                yield from self._raise(event, step)

    def _assume(self, step: Step) -> None:
        """For the next happening."""
        self._writer.assumed += tuple(listed(step.get("assume")))

    def _raise(self, event: str, step: Step) -> Iterator[str]:
        entry, assumed = self.ledger.items.find(REF), tuple(listed(step.get("assume")))
        members, program = entry.members if entry else (), self.rulebook.program
        in_hand: Member | str | None = None
        if step.get("for", 0) > len(members):
            yield f"only {len(members)} comments are unresolved"
            return
        if "for" in step:
            in_hand = members[step["for"] - 1].key
        elif event == inputs.IMPORTED.send.name:
            facts = self.harness.policy.of_recorded(step.get("command") or "").union(assumed)
            in_hand = newcomer(program, inputs.RECORD, frozenset(facts), (self.clock.now(), 0))
        self._stage([inputs.raised(event, in_hand)] if "." in event else inputs.broadcast(program, event), assumed)

    def _stage(self, said: list[Input], assumed: tuple[str, ...] = ()) -> None:
        """After a change to the item, it comes in the read that finds that change."""
        staged = Staged(said, Result("", cause=endings.NO_CAUSE), assumed=assumed)
        if REF in self.forge.changed and inputs.ADOPTED not in said:
            self._writer.early += (staged,)
        else:
            self._writer.tell_of(self.ledger.items.find(REF) or Entry(self.forge.item), staged)

    def _do(self, kind: str, step: Step, thread: Item, assumed: tuple[str, ...]) -> None:
        """An activity changes the item as it would on a forge."""
        about, field = step.get("about", ""), CHANGED_FIELDS.get(kind)
        if about and field and thread is self.forge.item:
            others = [each for each in getattr(thread, field) if each != about]
            self.forge.change(**{field: tuple(others if kind.startswith("un") else [*others, about])})
        body = about if kind == "edit" else ""
        self.forge.write(thread, step.get("by", "maintainer"), body, kind=kind, about=about, assumed=assumed)

    def _change(self, change: str) -> None:
        others = tuple(label for label in self.forge.item.labels if label != self.label)
        if change in ("label", "unlabel"):
            self.forge.change(labels=(*others, self.label) if change == "label" else others)
        elif change == "touch":
            self.forge.change()
        else:
            self.forge.change(closed=change != "reopen", merged=change == "merge")

    def _set(self, fields: dict[str, Any]) -> None:
        changes = {"assumed" if name == "assume" else name: value for name, value in fields.items()}
        changes |= {
            name: tuple(listed(changes[name])) for name in ("assumed", "labels", "assignees") if name in changes
        }
        if "labels" in changes:
            changes["labels"] += (self.label,) * (self.label in self.forge.item.labels)
        self.forge.change(**changes)

    def _import(self, command: str | None, assumed: list[str]) -> None:
        ids = [comment.public_id for comment in self.forge.comments]
        record: dict[str, Any] = {
            "control": command and {"command": command, "requestedAt": iso(self.clock.now() - _LONG_AGO)}
        }
        if "imported" in assumed:
            record["poll"] = {"seenComments": ids, "gaveUp": {"comments": ids * ("wasGivenUp" in assumed)}}
        import_records(self._writer, [(REF, record)])
        self.forge.change()


def _laid_over(under: Any, over: Any) -> Any:
    """Section by section. One that is left blank changes nothing."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _laid_over(under.get(key), value) for key, value in over.items()}
    return under if over is None else over
