"""Which comments loop's own account posted. Only their hidden lines are believed."""

from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.shapes import FORGE
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.receipts import key_of
from loop_machines.ports.store import Store

_ACCOUNTS = "own accounts"  # in the ledger's meta


class Identity:
    def __init__(self, client: Client, ledger: Store) -> None:
        self.client, self.ledger = client, ledger
        self.accounts: set[int] = set(ledger.get(_ACCOUNTS, []))
        self.has_asked = self.is_app = False

    def learn(self, account: int) -> None:
        if account not in self.accounts:
            self.accounts = self.accounts | {account}
            self.ledger.put(_ACCOUNTS, sorted(self.accounts))

    def login(self) -> str:
        """Empty for an app's token. While it stays the same, asking is free."""
        pages = Pages(self.client, self.ledger.inbox, Ref(FORGE, "", 0))
        try:
            login = str(pages.one("/user", lambda row: row["login"]))
        except Refused:
            return ""
        pages.save()
        return login

    def marked(self, comment: Comment) -> Comment:
        key = key_of(comment.body) if comment.kind == "comment" else ""
        return comment._replace(post=key) if key and self._is_own(comment) else comment

    def _is_own(self, comment: Comment) -> bool:
        if comment.author_id not in self.accounts and not self.has_asked:
            try:
                self.learn(self.client.get("/user").data["id"])
            except Refused:  # an app's token is no user's
                self.is_app = True
            self.has_asked = True
        return comment.author_id in self.accounts or (self.is_app and comment.bot and not self.accounts)
