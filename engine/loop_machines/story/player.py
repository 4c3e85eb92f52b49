"""Plays a story's steps, and checks what it expects."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.check.counterexamples import sentence
from loop_machines.core.compiler import seconds
from loop_machines.core.document import Document, listed
from loop_machines.core.interpreter import Input, newcomer
from loop_machines.daemon.importing import import_records
from loop_machines.lifecycle import inputs, snapshots
from loop_machines.lifecycle.commands import Said
from loop_machines.lifecycle.comments import CHECKS
from loop_machines.lifecycle.events import RuleFired
from loop_machines.lifecycle.happenings import (
    Broadcast,
    Happening,
    Prepared,
    PublishingStepEnded,
    Staged,
    TimersDue,
    WorkBlocked,
    WorkSaved,
)
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import Prepare, Publish, PublishingStep, RunTurn
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import Result
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.times import iso
from loop_machines.ports.store import Queued
from loop_machines.rulebook.config_file import make_config
from loop_machines.story.embedded import EmbeddedAgent, EmbeddedForge, Heard, result_of
from loop_machines.story.harness import Harness
from loop_machines.story.script import read_story
from loop_machines.views.records import record_of

DEMO = Path(__file__).with_name("demo.yaml")
REF = Ref("github", "octo/repo", 1)
_LONG_AGO = 86400
_MISHAPS = {
    "trip": inputs.ACTION_FAILED,
    "hamper": inputs.HAMPERED,
    "remove": inputs.REMOVED,
    "forget": inputs.BEHIND,
    "place": inputs.PLACED,
    "merge-one": inputs.MERGED,
    "poll-checks": inputs.CHECKS_POLLED,
}
_NO_CAUSE = "the story says so"
_DEFAULTS: dict[str, dict[str, Any]] = {
    "routing": {"authorizedUsers": ["maintainer"]},
    "agent": {"kind": "command", "command": ["embedded"]},
}


class Beat(NamedTuple):
    """One step, and what came of it."""

    said: list[str]
    narration: bool
    decisions: list[RuleFired]
    turns: list[Heard]
    posts: list[str]
    problems: list[str]


class Player:
    def __init__(self, path: Path, rulebook: Rulebook, now: float, root: Path | None = None) -> None:
        self.story = story = read_story(path, rulebook)
        settings = story.data.get("config", {})
        settings = settings | {"repositories": [REF.repo], "state": {"root": str(root or ".")}}
        for section, defaults in _DEFAULTS.items():
            given = settings.get(section) or {}
            settings[section] = defaults | given if isinstance(given, dict) else given
        lines = {key.removeprefix("config/"): line for key, line in story.lines.items()}
        self.config = make_config(Document(story.name, settings, lines), path.parent)
        self.label, self.clock = self.config.routing.auto_execute_label, VirtualClock(int(now))
        spec = story.data.get("item", {})
        item = Item(
            REF, f"https://github.com/{REF.repo}/issues/1", "An example", author=spec.get("author", "maintainer")
        )
        self.forge = EmbeddedForge(
            item._replace(labels=(self.label,) * spec.get("labelled", True), updated=now), self.clock
        )
        self._set({key: value for key, value in spec.items() if key not in ("author", "labelled")})
        self.forge.changed = False
        self.agent = EmbeddedAgent(root)
        self.ledger = Ledger(Database.open(root) if root else Database.in_memory())
        policy = Policy(self.config, rulebook, story.data.get("limits"))
        self.harness = Harness(self.ledger, policy, self.clock, lambda: self.forge, self.agent)
        self.harness.tells_all = True

    def play(self) -> Iterator[Beat]:
        harness, reported = self.harness, 0
        for at, step in enumerate(self.story.data["steps"]):
            turns, posts, where = len(self.agent.heard), len(self.forge.posted), self.story.where("steps", at)
            harness.decisions.clear()
            self.clock.sleep(0.001)  # enough to order the steps, and too little for any timer
            problems = [problem for each in step.get("together", [step]) for problem in self._act(each)]
            if not step.keys() & {"say", "expect", "agent", "remote"}:
                harness.cycle()
            problems += [f"broken promise: {each.name} ({each.where})" for each in list(harness.broken)[reported:]]
            problems += [f"{d['detail']}" for _, d in self.ledger.history.events(names=["machine.unhandled"])[:1]]
            reported = len(harness.broken)
            said = (
                [step["say"]]
                if "say" in step
                else [sentence(s) for s in step.get("together", [step]) if "expect" not in s]
            )
            heard = list(self.agent.heard.values())[turns:]
            yield Beat(
                said,
                "say" in step,
                list(harness.decisions),
                heard,
                self.forge.posted[posts:],
                [f"{where}: {p}" for p in problems],
            )

    def _act(self, step: dict[str, Any]) -> Iterator[str]:
        harness, forge, entry = self.harness, self.forge, self.ledger.items.find(REF)
        others = tuple(label for label in forge.item.labels if label != self.label)
        match step:
            case {"comment": body}:
                written = self.clock.now() - _LONG_AGO / 2 * step.get("late", False)
                forge.write(
                    step.get("by", "maintainer"), body, written=written, assumed=tuple(listed(step.get("assume")))
                )
            case {"checks": verdict}:
                forge.write(None, "tests: failure." * (verdict == "failed"), kind=CHECKS)
            case {"item": "label" | "unlabel" as change}:
                forge.change(labels=others + (self.label,) * (change == "label"))
            case {"item": "touch"}:
                forge.change()
            case {"item": change}:
                forge.change(closed=change != "reopen", merged=change == "merge")
            case {"set": fields}:
                self._set(fields)
            case {"import": command}:
                self._import(command, listed(step.get("assume", "imported")))
            case {"agent": manner}:
                outcome = {"answers": "answered", "fails": "failed"}.get(manner)
                self.agent.behave = lambda turn: result_of(turn, outcome) if outcome else None
                harness.preparing_waits = manner == "waits"
            case {"finish": outcome}:
                yield from self._finish(outcome, step.get("received", False))
            case {"remote": manner}:
                harness.publishing_waits = manner == "waits"
            case {"saving": outcome} | {"publishing": outcome}:
                yield from self._finish_publishing(outcome, is_saving="saving" in step)
            case {"wait": duration}:
                harness.wait(seconds(duration) or 0)
            case {"loop": "restart" | "upgrade" as what}:
                harness.version += "+next" * (what == "upgrade")
                harness.restart()
            case {"loop": "adopt"}:
                harness.intake.adopt(forge.item, None)
                forge.change()
            case {"expect": expected}:
                yield from self._unmet(expected, entry or Entry(forge.item))
            case {"say": _}:
                pass
            case _:
                if not entry:
                    forge.read(REF, harness.intake)
                yield from self._on_known_item(step)

    def _on_known_item(self, step: dict[str, Any]) -> Iterator[str]:
        harness, entry = self.harness, self.ledger.items.find(REF)
        match step:
            case _ if not entry:
                yield "the item is not watched, so this cannot happen"
            case {"terminal": "retry"} | {"loop": "detach"} if entry:
                harness.writer.tell(entry.id, Broadcast("retry" if "terminal" in step else "freed"))
            case {"terminal": "dismiss"} if entry:
                harness.writer.tell(entry.id, Broadcast("dismissed"))
            case {"terminal": command}:
                harness.intake.command(REF, command, "operator", self.clock.now())
            case {"expire": machine} if entry:
                harness.writer.tell(entry.id, TimersDue(float("inf"), machine))
            case {"loop": what} if entry:
                self._tell(entry, _MISHAPS[what], facts=listed(step.get("assume")))
            case {"posting": outcome} if entry:
                self._tell(entry, inputs.posting(outcome))
            case {"recall": command} if entry:
                said = frozenset([*harness.policy.of_command(Said((command,))), *listed(step.get("assume"))])
                rank = (self.clock.now() - _LONG_AGO / 2 * step.get("late", False), 0)
                in_hand = newcomer(harness.policy.rulebook.program, inputs.RECORD, said, rank)
                self._tell(entry, inputs.imported(in_hand), inputs.CAUGHT_UP)
            case {"withdraw": place} | {"elsewhere": place} if entry:
                members = entry.members
                if place > len(members):
                    yield f"only {len(members)} comments are unresolved"
                elif "answeredBefore" in listed(step.get("assume")):
                    self._tell(entry, inputs.answered_before(members[place - 1].key))
                elif "withdraw" in step:
                    self._tell(entry, inputs.author_removed(members[place - 1].key))
                else:
                    self._tell(entry, inputs.elsewhere(members[place - 1].key))
                    yield from self._finish("ready", False)

    def _tell(self, entry: Entry, *said: Input, facts: Sequence[str] = ()) -> None:
        self.harness.writer.tell(entry.id, Staged(said, Result("", cause=_NO_CAUSE), facts))

    def _set(self, fields: dict[str, Any]) -> None:
        changes = {"assumed" if name == "assume" else name: value for name, value in fields.items()}
        changes |= {name: tuple(listed(changes[name])) for name in ("assumed", "labels") if name in changes}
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
        import_records(self.harness.writer, [(REF, record)])
        self.forge.change()

    def _finish(self, outcome: str, received: bool) -> Iterator[str]:
        queued = self._queued(Prepare | RunTurn)
        job = queued.job if queued else None
        if isinstance(job, RunTurn) and outcome in inputs.TURN_OUTCOMES:
            self.agent.results[job.id] = result_of(self.agent.heard[job.id].turn, outcome, received)
        elif queued and isinstance(job, Prepare) and outcome in ("ready", "unready", "occupied", "outdated"):
            prepared = Prepared(Result(outcome, cause="its workspace could not be made"), merges_base=True)
            self.harness.scheduler.runners.preparer.finish(queued, prepared)
        else:
            yield f"nothing is waiting that could be {outcome}"

    def _finish_publishing(self, outcome: str, is_saving: bool) -> Iterator[str]:
        queued, result = self._queued(Publish if is_saving else PublishingStep), Result(outcome, cause=_NO_CAUSE)
        action = str(queued.job.__struct_config__.tag) if queued else ""
        happening: Happening | None = None
        if outcome == "strayed":
            happening = WorkSaved(Result("unchanged"), ["the branch experiment"])
        elif outcome in inputs.SETBACKS.get(action, ()):
            happening = WorkBlocked(REF.number, outcome, result._replace(detail="a.txt"))
        elif outcome in inputs.PUBLISHING_OUTCOMES.get(action, ()):
            happening = WorkSaved(result) if is_saving else PublishingStepEnded(result)
        if queued and happening:
            self.harness.writer.finish(queued, happening)
        else:
            yield f"nothing is waiting that could be {outcome}"

    def _queued(self, kind: Any) -> Queued | None:
        return next((each for each in self.ledger.outbox.heads() if isinstance(each.job, kind)), None)

    def _unmet(self, expected: dict[str, Any], entry: Entry) -> Iterator[str]:
        harness, heard = self.harness, self.agent.heard.values()
        given = "\n".join(
            each.prompt
            for each in heard
            if self.agent.results.get(each.turn.id, Result("answered")).outcome == "answered"
        )
        ever = "\n".join(each.prompt for each in heard)
        texts, program = listed(expected.get("heard")), harness.policy.rulebook.program
        states = snapshots.dump(program, snapshots.load(program, entry.machines)).cells
        comments = {stored.comment.body: stored.state for stored in self.ledger.comments.of(entry.id) if stored.comment}
        found = {
            "heard": [text for text in sorted(texts, key=given.find) for _ in range(given.count(text))],
            "unheard": [text for text in listed(expected.get("unheard")) if text not in ever],
            "sessions": sum(not each.turn.conversation for each in heard),
            "turns": len(heard),
            "posted": harness.posts,
            "states": {machine: states.get(machine) for machine in expected.get("states", ())},
            "comments": {text: comments.get(text, "unseen") for text in expected.get("comments", ())},
            "control": record_of(self.ledger, entry).get("control", {}).get("command"),
            "labels": [label for label in self.forge.item.labels if label != self.label],
            "ran": [argv[0] for argv in harness.ran],
            "released": len(harness.workspaces.released),
        }
        for name, wanted in expected.items():
            if (wanted := listed(wanted) if isinstance(found[name], list) else wanted) != found[name]:
                yield f"expected {name} to be {wanted!r}, but it is {found[name]!r}"
