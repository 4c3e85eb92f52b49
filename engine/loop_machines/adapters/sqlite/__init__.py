"""The ledger: all that loop must not forget, in one SQLite file. No SQL is written anywhere else."""

from loop_machines.adapters.sqlite.comments import Comments
from loop_machines.adapters.sqlite.database import Database
from loop_machines.adapters.sqlite.history import History
from loop_machines.adapters.sqlite.inbox import Inbox
from loop_machines.adapters.sqlite.items import Items
from loop_machines.adapters.sqlite.outbox import Outbox
from loop_machines.adapters.sqlite.records import Records


class Ledger:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction, self.after_commit = database.transaction, database.after_commit
        self.get, self.put = database.get, database.put
        self.items = Items(database)
        self.comments = Comments(database)
        self.inbox = Inbox(database)
        self.outbox = Outbox(database)
        self.history = History(database)
        self.records = Records(database, self.items, self.comments, self.history)

    def rename_repository(self, old: str, new: str) -> None:
        """Its items keep the folders that they have."""
        run = self.database.run
        with self.transaction():
            run("UPDATE items SET notes = json_insert(notes, '$.home', repo || '/' || number) WHERE repo = ?", old)
            for table in ("items", "arrivals", "watches"):
                run(f"UPDATE {table} SET repo = ? WHERE repo = ?", new, old)
            run("DELETE FROM pages WHERE repo = ?", old)
            run("DELETE FROM meta WHERE key IN (?, ?)", f"repository {old}", f"feeds {old}")
