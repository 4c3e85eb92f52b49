"""Plays a story's steps, and checks what it expects."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from engine.adapters.clock import VirtualClock
from engine.adapters.ledger import Ledger
from engine.adapters.ledger.database import Database
from engine.adapters.ledger.history import Decision
from engine.adapters.ledger.items import Entry
from engine.check.telling import sentence
from engine.core.compiler import seconds
from engine.core.document import Document, listed
from engine.core.interpreter import Input, newcomer
from engine.daemon.effects import Circumstances
from engine.daemon.records import import_records, record_of
from engine.lifecycle import inputs
from engine.lifecycle.commands import Said
from engine.lifecycle.config import make_config
from engine.lifecycle.facts import Facts
from engine.lifecycle.ports import Result
from engine.lifecycle.rulebook import Rulebook
from engine.lifecycle.things import CHECKS, CONFLICT, REFUSAL, Item, Ref, Setback, iso
from engine.story.embedded import EmbeddedAgent, EmbeddedForge, Heard, result_of
from engine.story.script import read_story
from engine.story.stage import Stage

DEMO = Path(__file__).with_name("demo.yaml")
REF = Ref("octo/repo", 1)
_LONG_AGO = 86400
_NO_CAUSE = "the story says so"
_DEFAULTS: dict[str, dict[str, Any]] = {
    "routing": {"authorizedUsers": ["maintainer"]},
    "agent": {"kind": "command", "command": ["embedded"]},
}


class Beat(NamedTuple):
    """One step, and what came of it."""

    said: list[str]
    narration: bool
    decisions: list[Decision]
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
        self.label, self.clock = self.config["routing.autoExecuteLabel"], VirtualClock(int(now))
        spec = story.data.get("item", {})
        item = Item(
            REF, f"https://github.com/{REF.repo}/issues/1", "An example", author=spec.get("author", "maintainer")
        )
        self.forge = EmbeddedForge(
            item._replace(labels=(self.label,) * spec.get("labelled", True), updated=now), self.clock
        )
        self._set({key: value for key, value in spec.items() if key not in ("author", "labelled")})
        self.forge.changed = False
        self.agent, self.names = EmbeddedAgent(root), list[str]()
        self.ledger = Ledger(Database.open(root) if root else Database.in_memory())
        facts = Facts(self.config, rulebook, story.data.get("limits"))
        self.stage = Stage(self.ledger, facts, self.clock, lambda: self.forge, self.agent)
        self.ledger.outbox.on_add = lambda action, data: self.names.extend([data["name"]] if action == "post" else [])

    def play(self) -> Iterator[Beat]:
        stage, reported = self.stage, 0
        for at, step in enumerate(self.story.data["steps"]):
            turns, posts, where = len(self.agent.heard), len(self.forge.posted), self.story.where("steps", at)
            stage.decisions.clear()
            self.clock.sleep(0.001)  # enough to order the steps, and too little for any timer
            problems = [problem for each in step.get("together", [step]) for problem in self._act(each)]
            if not step.keys() & {"say", "expect", "agent", "remote"}:
                stage.cycle()
            problems += [f"broken promise: {each.name} ({each.where})" for each in list(stage.broken)[reported:]]
            problems += [f"{d['detail']}" for _, d in self.ledger.history.events(names=["machine.unhandled"])[:1]]
            reported = len(stage.broken)
            said = (
                [step["say"]]
                if "say" in step
                else [sentence(s) for s in step.get("together", [step]) if "expect" not in s]
            )
            heard = list(self.agent.heard.values())[turns:]
            yield Beat(
                said,
                "say" in step,
                list(stage.decisions),
                heard,
                self.forge.posted[posts:],
                [f"{where}: {p}" for p in problems],
            )

    def _act(self, step: dict[str, Any]) -> Iterator[str]:
        stage, forge, entry = self.stage, self.forge, self.ledger.items.find(REF)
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
                stage.preparing_waits = manner == "waits"
            case {"finish": outcome}:
                yield from self._finish(outcome, step.get("received", False))
            case {"remote": manner}:
                stage.publishing_waits = manner == "waits"
            case {"saving": outcome} | {"publishing": outcome}:
                yield from self._finish_publishing(outcome, is_saving="saving" in step)
            case {"wait": duration}:
                stage.wait(seconds(duration) or 0)
            case {"loop": "restart" | "upgrade" as what}:
                stage.version += "+next" * (what == "upgrade")
                stage.restart()
            case {"loop": "adopt"}:
                stage.intake.adopt(forge.item, None)
                forge.change()
            case {"expect": expected}:
                yield from self._unmet(expected, entry or Entry(forge.item))
            case {"say": _}:
                pass
            case _:
                if not entry:
                    forge.read(REF, stage.intake)
                yield from self._on_known_item(step)

    def _on_known_item(self, step: dict[str, Any]) -> Iterator[str]:
        stage, entry = self.stage, self.ledger.items.find(REF)
        match step:
            case _ if not entry:
                yield "the item is not watched, so this cannot happen"
            case {"terminal": "retry"} | {"loop": "detach"} if entry:
                stage.desk.broadcast("retry" if "terminal" in step else "freed", entry.id)
            case {"terminal": "dismiss"} if entry:
                stage.desk.broadcast("dismissed", entry.id)
            case {"terminal": command}:
                stage.intake.command(REF, command, "operator", self.clock.now())
            case {"expire": machine} if entry:
                stage.desk.expire(entry.id, lambda at, fire: fire.send.machine == machine)
            case {"loop": what} if entry:
                self._tell(
                    entry, {"trip": inputs.ACTION_FAILED, "hamper": inputs.HAMPERED, "remove": inputs.REMOVED}[what]
                )
            case {"posting": outcome} if entry:
                self._tell(entry, inputs.posting(outcome))
            case {"recall": command} if entry:
                said = frozenset(stage.facts.of_command(Said((command,))))
                in_hand = newcomer(stage.facts.rulebook.program, inputs.RECORD, said, (self.clock.now(), 0))
                self._tell(entry, inputs.imported(in_hand), inputs.CAUGHT_UP)
            case {"withdraw": place} | {"elsewhere": place} if entry:
                members = stage.desk.snapshot(entry).members
                if place > len(members):
                    yield f"only {len(members)} comments are unresolved"
                elif "withdraw" in step:
                    self._tell(entry, inputs.withdraw(members[place - 1].key))
                else:
                    self._tell(entry, inputs.elsewhere(members[place - 1].key))
                    yield from self._finish("ready", False)

    def _tell(self, entry: Entry, *said: Input) -> None:
        self.stage.desk.tell(entry.id, said, Circumstances(result=Result("", cause=_NO_CAUSE)))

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
        list(import_records(self.ledger, [(REF, record)], self.clock.now()))
        self.forge.change()

    def _finish(self, outcome: str, received: bool) -> Iterator[str]:
        job = next((job for job in self.ledger.outbox.heads() if job.action in ("prepare", "turn")), None)
        if not job or outcome not in (
            ("ready", "unready", "occupied") if job.action == "prepare" else inputs.TURN_OUTCOMES
        ):
            yield f"nothing is waiting that could be {outcome}"
        elif job.action == "turn":
            self.agent.results[job.data["id"]] = result_of(self.agent.heard[job.data["id"]].turn, outcome, received)
        else:
            self.stage.performer.preparer.finish(job, Result(outcome, cause="its workspace could not be made"))

    def _finish_publishing(self, outcome: str, is_saving: bool) -> Iterator[str]:
        publisher = self.stage.performer.publisher
        jobs = [job for job in self.ledger.outbox.heads() if job.action in inputs.PUBLISHING_OUTCOMES]
        job = next((job for job in jobs if (job.action == "publish") == is_saving), None)
        if job and outcome == "strayed":
            publisher.finish(job, Result("unchanged"), stray="experiment")
        elif job and outcome in (CONFLICT, REFUSAL) and job.action != "openPull":
            publisher.finish_with_setback(job, self.ledger.items.get(job.item), Setback(outcome, _NO_CAUSE, "a.txt"))
        elif job and outcome in inputs.PUBLISHING_OUTCOMES[job.action]:
            publisher.finish(job, Result(outcome, cause=_NO_CAUSE))
        else:
            yield f"nothing is waiting that could be {outcome}"

    def _unmet(self, expected: dict[str, Any], entry: Entry) -> Iterator[str]:
        stage, heard = self.stage, self.agent.heard.values()
        given = "\n".join(
            each.prompt
            for each in heard
            if self.agent.results.get(each.turn.id, Result("answered")).outcome == "answered"
        )
        ever = "\n".join(each.prompt for each in heard)
        texts = listed(expected.get("heard"))
        states = dict(zip(stage.facts.rulebook.program.root, stage.desk.snapshot(entry).cells, strict=True))
        comments = {stored.comment.body: stored.state for stored in self.ledger.comments.of(entry.id) if stored.comment}
        found = {
            "heard": [text for text in sorted(texts, key=given.find) for _ in range(given.count(text))],
            "unheard": [text for text in listed(expected.get("unheard")) if text not in ever],
            "sessions": sum(not each.turn.conversation for each in heard),
            "turns": len(heard),
            "posted": self.names,
            "states": {machine: states.get(machine) for machine in expected.get("states", ())},
            "comments": {text: comments.get(text, "unseen") for text in expected.get("comments", ())},
            "control": record_of(self.ledger, entry).get("control", {}).get("command"),
            "labels": [label for label in self.forge.item.labels if label != self.label],
            "ran": [argv[0] for argv in stage.ran],
            "released": len(stage.workspaces.released),
        }
        for name, wanted in expected.items():
            if (wanted := listed(wanted) if isinstance(found[name], list) else wanted) != found[name]:
                yield f"expected {name} to be {wanted!r}, but it is {found[name]!r}"
