"""Writes a step's effects down, in its transaction: as events, as notes on the item, or as jobs in the outbox."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.adapters.ledger import Ledger
from engine.adapters.ledger.items import Entry, plain
from engine.adapters.ledger.outbox import LOCAL, REACTION, THREAD, WORK
from engine.core.interpreter import Effect
from engine.lifecycle import texts
from engine.lifecycle.catalogue import EVENTS
from engine.lifecycle.facts import Facts
from engine.lifecycle.ports import Result
from engine.lifecycle.things import TERMINAL, WRITTEN, Comment, Failure, iso


@dataclass
class Circumstances:
    """What a step's effects may need to know, beside the state."""

    facts: set[str] = field(default_factory=set)
    arrived: dict[str, tuple[int, Comment]] = field(default_factory=dict)  # by key, with the id of their thread's item
    issue: int | None = None  # that `link` would link to
    result: Result = field(default_factory=lambda: Result(""))
    threads: Sequence[int] = ()  # where the comments of the turn that ended were written


class Effects:
    def __init__(self, ledger: Ledger, facts: Facts, entry: Entry, circumstances: Circumstances, now: float) -> None:
        self.ledger, self.facts, self.entry, self.circumstances, self.now = ledger, facts, entry, circumstances, now
        self.program, self.config = facts.rulebook.program, facts.config

    def enqueue(self, effects: Sequence[Effect]) -> None:
        keys = {effect.member.key for effect in effects if effect.member}
        self.comments = {k: s.comment for k, s in self.ledger.comments.among(self.entry.id, keys).items() if s.comment}
        self.moments: dict[tuple[int, str], list[Effect]] = defaultdict(list)
        for effect in effects:
            self.moments[effect.cause, effect.action.name].append(effect)
        for effect in effects:
            self._enqueue(effect, self._comment(effect))

    def _enqueue(self, effect: Effect, comment: Comment | None) -> None:
        entry, argument, add = self.entry, effect.action.argument, self._add
        match effect.action.name:
            case "record" if comment:
                source = "cli" if comment.kind == TERMINAL else "comment"
                control = {"command": self._command(comment), "source": source, "actor": comment.author}
                entry.notes["control"] = control | {"requestedAt": iso(comment.written)}
            case "brief" if comment:
                entry.notes["brief"] = self._command(comment)
            case "link":
                entry.parent = self.circumstances.issue
            case "emit":
                self._log(argument, effect)
            case "settle":
                self._log("poll.comment_settled", effect, outcome=argument)
            case "reject":
                self._log("control.rejected", effect, reason=argument)
            case "drop":
                self._log("dispatch.dropped", effect, reason=argument)
            case "note":
                self._log("machine.note", effect, detail=argument)
            case "post":
                self._post(argument, effect)
            case "announce" if self.config["routing.announce.enabled"]:
                self._post("announce", effect._replace(member=None))
            case "reply" if reply := self.circumstances.result.reply.strip():
                for thread in self.circumstances.threads or [entry.ref.number]:
                    add(THREAD, "post", name="reply", thread=thread, body=reply, key=uuid.uuid4().hex)
            case "react" if comment and comment.kind in WRITTEN and self.config["routing.reactions.enabled"]:
                add(REACTION, "react", comment=plain(comment._replace(body="")), reaction=argument)
            case "addLabel" | "removeLabel" as name:
                add(THREAD, "label", name=argument, present=name == "addLabel")
            case "run":
                add(LOCAL, "run", argv=argument)
            case "prepare" | "publish" | "release" as name:
                entry.notes["home"] = entry.home
                add(WORK, name)
            case "openConversation" | "runTurn":
                self._turn(effect)
            case "endTurn":
                self.ledger.outbox.cancel_turns(entry.id)

    def _add(self, lane: str, action: str, /, **data: Any) -> None:
        self.ledger.outbox.add(self.entry.id, lane, action, **data)

    def _comment(self, effect: Effect) -> Comment | None:
        return self.comments.get(effect.member.key) if effect.member else None

    def _command(self, comment: Comment | None) -> str:
        return next(iter(self.facts.commands_in(comment)), "") if comment else ""

    def _alike(self, effect: Effect) -> list[Effect]:
        """The same action with the same argument, for any comment, in the same moment."""
        return [
            e for e in self.moments[effect.cause, effect.action.name] if e.action.argument == effect.action.argument
        ]

    def _count(self, name: str, effect: Effect) -> int:
        if not (counter := self.program.counters.get(name)):
            return 0
        cells = (effect.member.cells if effect.member else None) if counter.cell.per_member else effect.cells
        return int(cells[counter.cell.slot]) if cells else 0

    def _log(self, name: str, effect: Effect, **given: Any) -> None:
        comment, wanted, result = self._comment(effect), EVENTS[name].fields, self.circumstances.result
        if "comments" in wanted:
            if effect is not (alike := self._alike(effect))[0]:
                return
            given["comments"] = [each.public_id for each in map(self._comment, alike) if each]
        if {"command", "commands"} & set(wanted):
            given |= {"command": self._command(comment), "commands": comment and self.facts.commands_in(comment)}
        known = {
            "comment_id": comment and comment.public_id,
            "actor": (comment or self.entry.item).author,
            "attempt": self._count("attempts", effect) + 1,
            "attempts": self._count("attempts" if comment else "failures", effect),
            "will_retry": False,
            "remedy": f"an authorized person comments `{self._keywords().get('start')}`",
            "reason": result.cause,
            "detail": result.detail,
        } | given
        self.ledger.history.log(
            self.now, name, self.entry.id, self.entry.ref, **{key: known.get(key) for key in wanted}
        )

    def _keywords(self) -> dict[str, str]:
        return {name: command.keywords[0] for name, command in self.facts.commands.items()}

    def _values(self, effect: Effect) -> dict[str, Any]:
        def own(cells: dict[str, Any]) -> dict[str, int]:
            return {name: effect.cells[each.cell.slot] for name, each in cells.items() if not each.cell.per_member}

        return {
            "ref": str(self.entry.ref),
            "url": self.entry.item.url,
            "keywords": self._keywords(),
            "flags": own(self.program.flags),
            "counters": own(self.program.counters),
        }

    def _post(self, name: str, effect: Effect) -> None:
        """A hundred comments given up together get one notice."""

        def thread(each: Effect) -> int:
            return comment.thread if (comment := self._comment(each)) else self.entry.ref.number

        alike = [each for each in self._alike(effect) if name == "announce" or thread(each) == thread(effect)]
        if name != "announce" and effect is not alike[0]:
            return
        comments = [comment for comment in map(self._comment, alike) if comment]
        values = self._values(effect) | {
            "comments": [{"author": comment.author, "url": comment.url} for comment in comments],
            "command": self._command(self._comment(effect)),
            "reason": next((each.action.argument for each in self.moments[effect.cause, "reject"]), ""),
            "cause": self.circumstances.result.cause or "the spawn policy does not allow a session here",
            "attempts": self._count("attempts" if comments else "failures", effect),
        }
        try:
            if body := texts.render(self.facts.rulebook.notices[name], values):
                self._add(THREAD, "post", name=name, thread=thread(effect), body=body, key=uuid.uuid4().hex)
        except Failure as failure:
            self._log("action.failed", effect, detail=f"notice {name}: {failure}")

    def _turn(self, effect: Effect) -> None:
        included, mentioned = (
            [c for e in self.moments[effect.cause, n] if (c := self._comment(e))] for n in ("include", "mention")
        )
        command, turn = self.facts.commands.get(self.entry.notes.get("brief", "start")), str(uuid.uuid4())
        self.ledger.history.begin_turn(turn, self.entry.id, self.config["agent.kind"], self.now)
        self._add(
            WORK,
            "turn",
            id=turn,
            conversation=self.entry.notes.get("conversation") if effect.action.name == "runTurn" else None,
            template=self.facts.rulebook.prompts[effect.action.argument],
            values=self._values(effect) | {"brief": command.prompt if command else ""},
            comments=[comment.key for comment in included],
            earlier=[comment.url for comment in mentioned],
            threads=list(dict.fromkeys(comment.thread for comment in [*mentioned, *included])),
        )
