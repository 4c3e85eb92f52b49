"""Writes a step's effects down, in its transaction: as events, as notes on the item, or as jobs in the outbox."""

import textwrap
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.items import Entry, plain
from loop_machines.adapters.sqlite.outbox import FREE, KEPT, LOCAL, PUBLISHING, REACTION, RESEND, STALLED, THREAD, WORK
from loop_machines.core.interpreter import Effect, Snapshot
from loop_machines.lifecycle import texts
from loop_machines.lifecycle.catalogue import EVENTS
from loop_machines.lifecycle.comments import TERMINAL, WRITTEN, Comment
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.receipts import Control, Receipt
from loop_machines.lifecycle.results import CheckedOut, Result
from loop_machines.lifecycle.times import iso


@dataclass
class Circumstances:
    """What a step's effects may need to know, beside the state."""

    facts: set[str] = field(default_factory=set)
    arrived: dict[str, tuple[int, Comment]] = field(default_factory=dict)  # by key, with the id of their thread's item
    issue: int | None = None  # that `link` would link to
    result: Result = field(default_factory=lambda: Result(""))
    threads: Sequence[int] = ()  # where the comments of the turn that ended were written
    turn: str = ""  # its id
    subject: Entry | None = None  # whose workspace is ready
    checked_out: CheckedOut = field(default_factory=CheckedOut)
    shown: str = ""  # text that a notice may quote


_MOVES = {  # of posts, from one hold to another
    "resendPost": (STALLED, RESEND),
    "seekPost": (STALLED, FREE),
    "keepPost": (STALLED, KEPT),
    "restorePosts": (KEPT, RESEND),
}


def reply_key(turn: str, thread: int) -> str:
    """The same in a backup of the ledger, which can then tell that the reply is out."""
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{turn} {thread}").hex


class Effects:
    def __init__(self, ledger: Ledger, policy: Policy, entry: Entry, circumstances: Circumstances, now: float) -> None:
        self.ledger, self.policy, self.entry, self.circumstances, self.now = ledger, policy, entry, circumstances, now
        self.program, self.config = policy.rulebook.program, policy.config

    def enqueue(self, effects: Sequence[Effect], after: Snapshot) -> None:
        self.after = after
        self.replies: dict[int, int] = {}  # by thread, the job
        keys = {effect.member.key for effect in effects if effect.member}
        self.comments = {k: s.comment for k, s in self.ledger.comments.among(self.entry.id, keys).items() if s.comment}
        self.moments: dict[tuple[int, str], list[Effect]] = defaultdict(list)
        for effect in effects:
            self.moments[effect.cause, effect.action.name].append(effect)
        # Commands first, since each post's receipt tells how the whole step ended.
        for effect in sorted(effects, key=lambda effect: effect.action.name != "record"):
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
            case "pin":
                entry.notes["pinned"] = {"title": entry.item.title, "body": entry.item.body}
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
            case "announce" if self.config.routing.announce.enabled:
                self._post("announce", effect._replace(member=None))
            case "reply" if reply := self.circumstances.result.reply.strip():
                for thread in self.circumstances.threads or [entry.ref.number]:
                    key = reply_key(self.circumstances.turn, thread)
                    self.replies[thread] = self._add_post("reply", thread, reply, key)
            case "react" if comment and comment.kind in WRITTEN and self.config.routing.reactions.enabled:
                reply_job = self.replies.get(comment.thread)
                add(REACTION, "react", after=reply_job, comment=plain(comment._replace(body="")), reaction=argument)
            case "retract" if comment and comment.post:
                add(REACTION, "retract", comment=plain(comment._replace(body="")))
            case "dropPosts":
                self.ledger.outbox.drop_kept(entry.id)
            case name if name in _MOVES:
                self.ledger.outbox.move(entry.id, *_MOVES[name])
            case "addLabel" | "removeLabel" as name:
                add(THREAD, "label", name=argument, present=name == "addLabel")
            case "findPulls":
                add(LOCAL, "findPulls")
            case "run":
                add(LOCAL, "run", argv=argument)
            case "prepare" | "release" as name:
                entry.notes["home"] = entry.home
                add(WORK, name)
            case "publish":
                entry.notes["home"] = entry.home
                add(WORK, "publish", subject=entry.notes.get("subject", entry.id))
            case "push" | "openPull" | "compare" as name:
                add(PUBLISHING, name)
            case "openConversation" | "runTurn":
                self._turn(effect)
            case "endTurn":
                self.ledger.outbox.cancel_turns(entry.id)

    def _add(self, lane: str, action: str, /, **data: Any) -> int:
        return self.ledger.outbox.add(self.entry.id, lane, action, **data)

    def _add_post(self, name: str, thread: int, body: str, key: str) -> int:
        receipt = self._receipt(thread)._asdict()
        return self._add(THREAD, "post", name=name, thread=thread, body=body, key=key, receipt=receipt)

    def _receipt(self, thread: int) -> Receipt:
        notes, machine = self.entry.notes, self.program.machines["comment"]
        posts = notes.setdefault("posts", {})
        posts[str(thread)] = posts.get(str(thread), 0) + 1
        written = [member for member in self.after.members if member.key.startswith(WRITTEN)]
        waiting = [each.rank for each in written if "givenUp" not in machine.states[each.cells[machine.slot]].tags]
        recorded = self.after.cells[0]
        control = Control(notes["control"]["command"], recorded) if recorded and "control" in notes else None
        return Receipt(posts[str(thread)], notes.get("newest"), min(waiting, default=None), control)

    def _comment(self, effect: Effect) -> Comment | None:
        return self.comments.get(effect.member.key) if effect.member else None

    def _command(self, comment: Comment | None) -> str:
        return next(iter(self.policy.commands_in(comment)), "") if comment else ""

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
            given |= {"command": self._command(comment), "commands": comment and self.policy.commands_in(comment)}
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
        return {name: command.keywords[0] for name, command in self.policy.commands.items()}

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
            "detail": textwrap.indent("\n".join(self.circumstances.shown.splitlines()), "    "),
            "attempts": self._count("attempts" if comments else "failures", effect),
        }
        try:
            if body := texts.render(self.policy.rulebook.notices[name], values):
                self._add_post(name, thread(effect), body, uuid.uuid4().hex)
        except Failure as failure:
            self._log("action.failed", effect, detail=f"notice {name}: {failure}")

    def _turn(self, effect: Effect) -> None:
        included, mentioned = (
            [c for e in self.moments[effect.cause, n] if (c := self._comment(e))] for n in ("include", "mention")
        )
        command, turn = self.policy.commands.get(self.entry.notes.get("brief", "start")), str(uuid.uuid4())
        self.ledger.history.begin_turn(turn, self.entry.id, self.config.agent.kind, self.now)
        subject, checked_out = self.circumstances.subject or self.entry, self.circumstances.checked_out
        values = self._values(effect) | {
            "brief": command.prompt if command else "",
            "branch": checked_out.branch,
            "base": checked_out.base,
            "conflicts": checked_out.conflicts,
            "warnings": checked_out.warnings,
            "leftOut": checked_out.left_out,
            "moved": subject.id != self.entry.notes.get("subject", self.entry.id),
        }
        self.entry.notes["subject"] = subject.id
        self._add(
            WORK,
            "turn",
            id=turn,
            conversation=self.entry.notes.get("conversation") if effect.action.name == "runTurn" else None,
            template=self.policy.rulebook.prompts[effect.action.argument],
            checkout=subject.home,
            checkoutTemplate=self.policy.rulebook.prompts["checkout"],
            values=values,
            comments=[comment.key for comment in included],
            earlier=[comment.url for comment in mentioned],
            threads=list(dict.fromkeys(comment.thread for comment in [*mentioned, *included])),
        )
