"""The ledger: all that loop must not forget, in one SQLite file."""

from loop_machines.adapters.sqlite.database import Database
from loop_machines.adapters.sqlite.history import History
from loop_machines.adapters.sqlite.inbox import Inbox
from loop_machines.adapters.sqlite.items import Comments, Items
from loop_machines.adapters.sqlite.outbox import Outbox


class Ledger:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction, self.get, self.put = database.transaction, database.get, database.put
        self.items = Items(database)
        self.comments = Comments(database)
        self.inbox = Inbox(database)
        self.outbox = Outbox(database)
        self.history = History(database)

    def rename_repository(self, old: str, new: str) -> None:
        with self.transaction():
            for entry in self.items.select("WHERE repo = ?", old):
                entry.notes["home"] = entry.home
                self.items.save(entry)
            for table in ("items", "arrivals", "watches"):
                self.database.run(f"UPDATE {table} SET repo = ? WHERE repo = ?", new, old)
            self.database.run("DELETE FROM pages WHERE repo = ?", old)
            self.database.run("DELETE FROM meta WHERE key IN (?, ?)", f"repository {old}", f"feeds {old}")
