"""Turns a forge's readings into happenings. The ledger alone says which comments are new."""

from collections.abc import Callable, Sequence

from loop_machines.daemon.presence import HEARD_SINCE, OWN_LOGIN, RECOVERED
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import questions
from loop_machines.lifecycle.activities import edits_among
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.events import Logged
from loop_machines.lifecycle.happenings import ItemRead, NewComments, PullAdopted, TerminalCommand, ThreadsRead
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import SEEN, Entry
from loop_machines.ports.forge import Reading


class Intake:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.ledger = writer, writer.ledger

    def policy_of(self, repo: str) -> Policy:
        return self.writer.policy.of(repo)

    def introduce(self, repo: str, own_login: Callable[[], str]) -> None:
        bot = self.policy_of(repo).bot
        if bot.needs_login and bot.login is None:
            login = own_login()
            with self.ledger.transaction():
                self.writer.policy = self.writer.policy.with_login(login)
                self.ledger.put(OWN_LOGIN, login)
        self.policy_of(repo).bot.check()

    def activities(self, repo: str) -> frozenset[str]:
        return self.policy_of(repo).rulebook.activities

    def wants_only_labelled(self, repo: str) -> bool:
        return self.policy_of(repo).selects_only_labelled

    def wants(self, item: Item) -> bool:
        return questions.would_watch(self.policy_of(item.ref.repo), self.ledger.items.find(item.ref), item)

    def may_link(self, item: Item) -> bool:
        return item.pull and questions.may_link(self.policy_of(item.ref.repo), self.ledger.items.find(item.ref))

    def patience_for_checks(self, pull: Entry) -> questions.Patience | None:
        return questions.patience_for_checks(self.policy_of(pull.ref.repo), self.ledger.items.owner(pull), pull.item)

    def take(self, *readings: Reading) -> set[Ref]:
        threads: dict[int, list[NewComments]] = {}  # by the item that judges them
        read, heard = set[int](), list[Reading]()
        with self.ledger.transaction():
            for reading in readings:
                entry, new = self._observe(reading)
                if not entry.machines:
                    continue
                read.add(entry.id)
                threads.setdefault(entry.id, [])
                judged = threads.setdefault(entry.parent or entry.id, [])
                if new:
                    judged.append(new)
                    heard.append(reading)
            self._store_accounts()
            recovered = self.ledger.get(RECOVERED, 0)
            repo = readings[0].item.ref.repo if readings else ""  # all are of one
            since = self.ledger.get(HEARD_SINCE, {}).get(repo, {}) if self.activities(repo) else {}
            for item, own in threads.items():
                self.writer.tell(item, ThreadsRead(own, item in read, recovered, since))
            for reading in heard:
                if reading.present is not None:
                    self.ledger.comments.mark_deleted(reading.item.ref, reading.present)
        return {reading.item.ref for reading in heard}

    def _observe(self, reading: Reading) -> tuple[Entry, NewComments | None]:
        """The item as it then is, and its new comments if they are to be judged."""
        items, comments, item = self.ledger.items, self.ledger.comments, reading.item
        before = items.find(item.ref) or Entry(item)
        known = comments.among(before.id, [comment.key for comment in reading.comments]) if before.id else {}
        new = [comment for comment in reading.comments if comment.key not in known]
        if "edit" in self.activities(item.ref.repo):
            edits = edits_among(reading.comments, {key: stored.comment for key, stored in known.items()})
            judged = comments.among(before.id, [edit.key for edit in edits])
            new += [edit for edit in edits if edit.key not in judged]
        self._pin_accounts([item, *new])
        issue = items.find(item.ref.beside(reading.closes)) if reading.closes else None
        read = ItemRead(item, reading.present is not None, new, issue.id if issue else None, reading.closes_missing)
        entry = self.writer.tell_of(before, read).record.own
        if not entry.current:
            return entry, None
        # A comment that may yet be delivered keeps the text that it was judged on.
        resolved = {key: stored.comment for key, stored in known.items() if stored.listing == SEEN}
        revised = [self._revised(item, resolved[each.key], each) for each in reading.comments if each.key in resolved]
        comments.revise(entry.id, [each for each in revised if each != resolved[each.key]])
        owner = entry.parent or entry.id
        posts = frozenset(each.post for each in new if each.post and comments.post(owner, each.post))
        was_closed = bool(before.machines) and before.item.closed and item.closed
        return entry, NewComments(item.ref.number, new, posts, was_closed)

    def _revised(self, item: Item, known: Comment | None, read: Comment) -> Comment:
        """What the agent may have got stays beside an edit."""
        if not known or known.post or not self.policy_of(item.ref.repo).is_authorized(known):
            return read
        judged = known.body if known.judged_body is None else known.judged_body
        return read if judged == read.body else read._replace(judged_body=judged)

    def _pin_accounts(self, authored: Sequence[Item | Comment]) -> None:
        """A login that its owner gave up can be claimed by anyone, so each is tied to the account first seen."""
        writer, ledger = self.writer, self.ledger
        everyone = writer.policy.config.everyone
        for each in authored:
            login, account, accounts = (each.author or "").lower(), each.author_id, writer.policy.accounts
            if login not in everyone or not account:
                continue
            if login not in accounts:
                writer.policy = writer.policy.with_accounts({**accounts, login: account})
            elif accounts[login] != account and ledger.get(f"reused {login}") != account:
                ledger.put(f"reused {login}", account)
                remedy = "to trust it, take the login out of authorizedUsers, run loop, and put it back"
                ledger.history.log(
                    writer.clock.now(), "poll.login_reused", detail=f"{login} is now another account; {remedy}"
                )

    def _store_accounts(self) -> None:
        """Each time, since a rollback undoes the ledger's copy but not the policy's."""
        stored, pinned = self.ledger.get("accounts", {}), self.writer.policy.accounts
        if pinned.keys() - stored.keys():
            self.ledger.put("accounts", {**pinned, **stored})

    def command(self, ref: Ref, name: str, actor: str, now: float) -> str | None:
        """Give a command from the terminal, at `now` on the forge's clock. Returns why it was rejected, if it was."""
        entry = self.ledger.items.find(ref)
        assert entry, "the caller has read the item"
        events = self.writer.tell(entry.parent or entry.id, TerminalCommand(name, actor, now)).events
        logged = [event for event in events if isinstance(event, Logged)]
        return next((str(event.fields["reason"]) for event in logged if event.name == "control.rejected"), None)

    def adopt(self, pull: Item, issue: int | None) -> None:
        with self.ledger.transaction():
            self.writer.tell_of(self.ledger.items.find(pull.ref) or Entry(pull), PullAdopted(issue))
