"""Brings readings and terminal commands to the writer. The ledger alone says which comments are new."""

import uuid
from collections.abc import Sequence

from loop_machines.adapters.sqlite.items import SEEN, Entry
from loop_machines.core.interpreter import Input, Member, begin, newcomer, step
from loop_machines.daemon.effects import Circumstances
from loop_machines.daemon.recalling import Recall
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.commands import Said
from loop_machines.lifecycle.comments import TERMINAL, WRITTEN, Comment, Rank
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.times import epoch
from loop_machines.ports.forge import Reading

RECOVERED = "recovered"  # in the ledger's meta: when it replaced a damaged one


class Intake:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.ledger = writer, writer.ledger

    def wants(self, item: Item) -> bool:
        facts, entry = self.writer.policy, self.ledger.items.find(item.ref)
        program = facts.rulebook.program
        snapshot = self.writer.snapshot(entry) if entry else begin(program)
        return inputs.is_watched(program, step(program, snapshot, _observed(entry), facts.given(item, 0)).snapshot)

    def may_link(self, item: Item) -> bool:
        entry, link = self.ledger.items.find(item.ref), self.writer.policy.rulebook.program.machines["link"]
        return item.pull and (not entry or self.writer.snapshot(entry).cells[link.slot] == link.initial)

    def take(self, *readings: Reading) -> set[Ref]:
        """A linked pull request's comments are judged by its issue's machines, in one order with the issue's own."""
        items, heard = self.ledger.items, set()
        said: dict[int, list[Input]] = {}  # by the item that judges them
        arrived, closed = Circumstances(), set()
        with self.ledger.transaction():
            for reading in readings:
                entry = items.find(reading.item.ref) or Entry(reading.item)
                after_close = bool(entry.state) and entry.item.closed and reading.item.closed
                new = self._observe(reading, entry)
                if new is not None:
                    heard.add(entry.ref)
                    arrived.arrived |= {comment.key: (entry.id, comment) for comment in new}
                    if own := self._inputs(entry, new, after_close):
                        said.setdefault(entry.parent or entry.id, []).extend(own)
                if entry.state:
                    items.save(entry)
                    said.setdefault(entry.id, [])
                    if entry.item.closed:
                        closed.add(entry.parent or entry.id)
            for item, own in said.items():
                self.writer.tell(item, [*sorted(own, key=_order), inputs.CAUGHT_UP], arrived)
            for item in filter(self._is_merged, closed):
                self.writer.tell(item, [inputs.MERGED])
            for reading in [
                reading for reading in readings if reading.present is not None and reading.item.ref in heard
            ]:
                self.ledger.comments.mark_deleted(reading.item.ref, reading.present or ())
        return heard

    def _is_merged(self, key: int) -> bool:
        family = [each.item for each in self.ledger.items.family(self.ledger.items.get(key))]
        return family[-1].merged and all(item.closed for item in family[1:])

    def _observe(self, reading: Reading, entry: Entry) -> list[Comment] | None:
        """The item's new comments, if they are to be judged."""
        item, wanted = reading.item, self.wants(reading.item)
        complete = reading.present is not None or entry.is_current
        if (not wanted and not entry.state) or (wanted and not complete and not item.closed):
            return None  # nothing is judged on part of a thread
        entry.item, heard = item, wanted and complete
        known = self.ledger.comments.among(entry.id, [comment.key for comment in reading.comments])
        new = [comment for comment in reading.comments if heard and comment.key not in known]
        self._pin_accounts([item, *new])
        self.writer.apply(entry, _observed(entry), self._link_facts(reading, entry, new))
        entry.notes["current"] = heard
        if not heard:
            return None
        # A comment that may yet be delivered keeps the text that it was judged on.
        edited = [c for c in reading.comments if (k := known.get(c.key)) and k.listing == SEEN and k.comment != c]
        self.ledger.comments.revise(entry.id, edited)
        entry.notes.pop("pruned", None)
        return new

    def _link_facts(self, reading: Reading, entry: Entry, new: Sequence[Comment]) -> Circumstances:
        facts, issue = {"closesMissing"} if reading.closes_missing else set(), None
        if reading.closes and (issue := self.ledger.items.find(entry.ref.beside(reading.closes))):
            said = [self.writer.policy.of_comment(entry.item, comment) for comment in new]
            vouched = any({"authorized", "command.start"} <= each and "selfAuthored" not in each for each in said)
            facts |= {"closesIssue", *["vouched"] * vouched}
        return Circumstances(facts=facts, issue=entry.parent or (issue.id if issue else None))

    def _inputs(self, entry: Entry, new: list[Comment], after_close: bool) -> list[Input]:
        facts, owner, said = self.writer.policy, self.ledger.items.owner(entry), []
        first_sight, imported = not entry.notes.get("sighted"), entry.notes.pop("imported", None)
        entry.notes["sighted"] = True
        contexts = {comment.key: set[str]() for comment in new}
        recovered = self.ledger.get(RECOVERED, 0) if first_sight else 0
        inherited = imported is not None or min([entry.item.updated, *(c.written for c in new)]) < recovered
        if inherited and owner is entry:
            said.append(self._restore(entry))
        if imported:
            listed = set(imported.get("seenComments", ()))
            given_up = {*imported.get("gaveUp", {}).get("comments", ()), *imported.get("commentAttempts", ())}
            given_up |= set(imported.get("undelivered", ()))
            newest = max((c.rank for c in new if c.public_id in listed | given_up), default=None)
            first_sight = bool(listed) and newest is None  # with none of them left, nothing says what was seen
            for comment in new:
                contexts[comment.key] |= {"imported"} if newest and comment.rank <= newest else set()
                contexts[comment.key] |= {"wasGivenUp"} if comment.public_id in given_up else set()
        recall, posts = Recall(self.writer, owner, entry.ref.number, new), set()
        for comment in sorted(new, key=lambda comment: comment.rank):
            context = contexts[comment.key]
            if comment.written < recovered or recall.covers(comment):
                context.add("imported")
            if first_sight and owner is entry:
                context |= {"firstSight", *["hasControlRecord"] * ("control" in entry.notes)}
            if after_close:
                context.add("afterClose")
            if comment.post and (comment.post in posts or self.ledger.comments.has_post(owner.id, comment.post)):
                context.add("repeatedPost")
            posts.add(comment.post)
            seen = facts.of_comment(owner.item, comment) | context
            said.append(inputs.seen(newcomer(facts.rulebook.program, comment.key, seen, comment.rank)))
        said += [inputs.BEHIND, *recall.withdrawals()] if recall.missed else []
        if not recovered:  # a later command may be among those that a recovery passes over
            said += recall.command()
        ranks = [comment.rank for comment in new if comment.kind in WRITTEN]
        if ranks:
            owner.notes["newest"] = max(*ranks, tuple(owner.notes.get("newest", ())))
            self.ledger.items.save(owner)
        return said

    def _restore(self, entry: Entry) -> Input:
        facts, control = self.writer.policy, entry.notes.get("control", {})
        name = control.get("command")
        said = frozenset(facts.of_command(Said((name,))) if name in facts.commands else ["command"] * bool(name))
        rank = epoch(control["requestedAt"]) if control else 0, 0
        return inputs.imported(newcomer(facts.rulebook.program, inputs.RECORD, said, rank))

    def _pin_accounts(self, authored: Sequence[Item | Comment]) -> None:
        """A login that its owner gave up can be claimed by anyone, so each is tied to the account first seen."""
        facts, ledger = self.writer.policy, self.ledger
        for login, account in [((each.author or "").lower(), each.author_id) for each in authored]:
            if login not in facts.config.routing.authorized_users or not account:
                continue
            if login not in facts.accounts:
                facts.accounts[login] = account
                ledger.put("accounts", facts.accounts)
            elif facts.accounts[login] != account and ledger.get(f"reused {login}") != account:
                ledger.put(f"reused {login}", account)
                remedy = "to trust it, take the login out of authorizedUsers, run loop, and put it back"
                detail = f"{login} is now another account; {remedy}"
                ledger.history.log(self.writer.clock.now(), "poll.login_reused", detail=detail)

    def command(self, ref: Ref, name: str, actor: str, now: float) -> str | None:
        """Give a command from the terminal, at `now` on the forge's clock. Returns why it was rejected, if it was."""
        with self.ledger.transaction():
            found = self.ledger.items.find(ref)
            assert found, "the caller has read the item"
            entry, facts = self.ledger.items.owner(found), self.writer.policy
            key = uuid.uuid4().hex[:12]
            comment = Comment(
                entry.ref.number, TERMINAL, key, f"{TERMINAL}:{key}", author=actor, body=name, written=now
            )
            # Never older than what is recorded, and in whole seconds, so that a comment just after it is newer.
            rank = max((int(now), 0), self.writer.snapshot(entry).cells[0] or (0, 0))
            member = newcomer(facts.rulebook.program, comment.key, facts.of_comment(entry.item, comment), rank)
            arrived = Circumstances(arrived={comment.key: (entry.id, comment)})
            outcome = self.writer.apply(entry, [inputs.seen(member), inputs.CAUGHT_UP], arrived)
            return next((str(e.action.argument) for e in outcome.effects if e.action.name == "reject"), None)

    def adopt(self, pull: Item, issue: int | None) -> None:
        with self.ledger.transaction():
            entry = self.ledger.items.find(pull.ref) or Entry(pull)
            self.writer.apply(entry, [inputs.ADOPTED, *inputs.OBSERVED, inputs.CAUGHT_UP], Circumstances(issue=issue))


def _observed(entry: Entry | None) -> list[Input]:
    """A pull request that has a parent before it has a state was linked by an imported record."""
    return [inputs.ADOPTED, *inputs.OBSERVED] if entry and entry.parent and not entry.state else inputs.OBSERVED


def _order(said: Input) -> tuple[bool, Rank]:
    """What an earlier ledger did, then the comments, each in thread order."""
    return said.send.machine == "comment", said.member.rank if isinstance(said.member, Member) else ()
