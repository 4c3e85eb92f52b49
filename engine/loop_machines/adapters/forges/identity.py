"""loop's own account, and which comments it posted. Only their hidden lines are believed."""

from collections.abc import Set
from typing import NamedTuple
from urllib.parse import quote

from loop_machines.adapters.forges.client import Client, Refused
from loop_machines.adapters.forges.pages import Pages
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.failures import Unavailable
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.receipts import key_of
from loop_machines.ports.store import Store

_ACCOUNTS = "own accounts"  # in the ledger's meta
_NOWHERE, _ACCOUNT = Ref("", "", 0), "account"  # where the last answer is remembered, among the pages


class _Account(NamedTuple):
    id: int
    login: str


class Identity:
    def __init__(self, client: Client, ledger: Store) -> None:
        self.client, self.ledger = client, ledger
        self.accounts: set[int] = set(ledger.get(_ACCOUNTS, []))
        self._asked_with = ""  # the token

    def learn(self, account: int) -> None:
        if account not in self.accounts:
            self.accounts = self.accounts | {account}
            self.ledger.put(_ACCOUNTS, sorted(self.accounts))

    def login(self) -> str:
        """Empty for an app's token."""
        account = self._account()
        return "" if not account or account.login.endswith("[bot]") else account.login

    def as_committer(self, people: Set[str], host: str) -> str:
        """Empty unless the account is loop's alone."""
        try:
            account = self._account()
        except Unavailable:  # the last answer serves
            account = self._last_known()
        if not account or account.login.lower() in people:
            return ""
        address = self.client.dialect.commit_address.format(**account._asdict(), host=host.partition(":")[0])
        return f"{account.login} <{address}>"

    def _account(self) -> _Account | None:
        """None for an app's token that loop did not make itself. While it stays the same, asking is free."""
        token = self.client.credentials.token()
        if token != self._asked_with:
            app = self.client.credentials.app_login()
            path = f"/users/{quote(app)}" if app else "/user"
            pages = Pages(self.client, self.ledger.inbox, _NOWHERE)
            try:
                pages.learnt[_ACCOUNT] = pages.one(path, lambda row: [row["id"], row["login"]])
            except Refused:
                pages.learnt[_ACCOUNT] = []
            pages.save()
            self._asked_with = token
        return self._last_known()

    def _last_known(self) -> _Account | None:
        stored = self.ledger.inbox.page(_NOWHERE, _ACCOUNT)
        return _Account(*stored) if stored else None

    def marked(self, comment: Comment) -> Comment:
        key = key_of(comment.body) if comment.kind in ("comment", "inline") else ""
        return comment._replace(post=key) if key and self._is_own(comment) else comment

    def _is_own(self, comment: Comment) -> bool:
        if comment.author_id in self.accounts:
            return True
        account = self._account()
        if account:
            self.learn(account.id)
        return comment.author_id in self.accounts or (comment.bot and not self.accounts)
