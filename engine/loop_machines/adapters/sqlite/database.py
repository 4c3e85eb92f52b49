"""The SQLite file: opening it safely, transactions, and small settings."""

import fcntl
import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from loop_machines.adapters.locks import make_root, running_pid
from loop_machines.adapters.sqlite.migrations import FUNCTIONS, MIGRATIONS
from loop_machines.lifecycle.failures import Failure

FILE = "ledger.sqlite"
_WITNESS = "ledger.exists"  # tells a lost ledger from a first run
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=msgspec.to_builtins)


def pack(value: Any) -> str:
    return _ENCODER.encode(value)


def damaged(path: Path, how: object) -> Failure:
    return Failure(
        f"the ledger {path} is damaged ({how}). Starting empty would run old commands again, so loop will not.\n"
        "If it was moved, put it back. Otherwise run `loop recover`: it sets the file aside "
        "and begins a ledger in which every existing comment counts as seen."
    )


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _back_up_before_migrating(connection: sqlite3.Connection, root: Path) -> None:
    """The copy gets its name only once it is whole, so after a kill the next run begins again."""
    version = _format_of(connection)
    if not 0 < version < len(MIGRATIONS):
        return
    if running_pid(root) not in (None, os.getpid()):
        raise Failure(
            f"an older loop is running on {root}; stop it first, since this one moves its ledger to a new format"
        )
    with (root / f"{FILE}.migrating").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        partial = root / f"{FILE}.partial"
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
        with closing(sqlite3.connect(partial)) as backup:
            connection.backup(backup)
            is_old = _format_of(backup) == version  # else another process has been first
        if is_old:
            partial.rename(root / f"{FILE}.format-{version}")
        else:
            partial.unlink()


class Database:
    """One connection under one lock, so a process has one writer at a time; SQLite orders the processes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection, self.lock = connection, threading.RLock()
        self._callbacks: list[Callable[[], None]] = []
        self.on_rollback: Callable[[], None] = lambda: None
        connection.create_function("casefold", 1, lambda text: text and text.casefold())  # SQLite's knows only ASCII
        self._migrate()
        self.forge: str = self.get("forge", "github")

    @classmethod
    def in_memory(cls) -> "Database":
        return cls(sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False))

    @classmethod
    def open(cls, root: Path, create: bool = True, verify: bool = False) -> "Database":
        path = root / FILE
        if not (path.exists() and path.stat().st_size):
            if (root / _WITNESS).exists():
                raise damaged(path, "it is missing or empty")
            if not create:
                return cls.in_memory()
            make_root(root)
            path.touch(0o600)
        connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=8000000"
            )
            if verify and (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise damaged(path, verdict.splitlines()[-1])
            if (root / _WITNESS).exists() and not _format_of(connection):
                raise damaged(path, "it holds nothing")
            _back_up_before_migrating(connection, root)
            database = cls(connection)
        except sqlite3.OperationalError:
            raise  # a full disk or a lack of permission is not damage
        except sqlite3.DatabaseError as error:
            raise damaged(path, error) from None
        (root / _WITNESS).touch()
        return database

    @classmethod
    def set_aside(cls, root: Path, suffix: str) -> None:
        for path in [root / f"{FILE}{part}" for part in ("", "-wal", "-shm")]:
            if path.exists():
                path.rename(root / path.name.replace(FILE, f"{FILE}.{suffix}"))

    @classmethod
    def install(cls, root: Path, prepared: "Database") -> None:
        prepared.connection.execute("VACUUM INTO ?", [str(root / f"{FILE}.new")])
        (root / f"{FILE}.new").chmod(0o600)
        (root / f"{FILE}.new").rename(root / FILE)

    def serve(self, forge: str) -> None:
        """One state root serves one, since ids mean nothing on another."""
        if forge == self.forge:
            return
        if self.value("SELECT 1 FROM items LIMIT 1"):
            raise Failure(f"this state root has the records of {self.forge}; use a new state.root for {forge}")
        self.put("forge", forge)
        self.forge = forge

    def _migrate(self) -> None:
        if (version := self.value("PRAGMA user_version")) > len(MIGRATIONS):
            raise Failure(f"the ledger has format {version}, from a newer loop; upgrade loop to open it")
        if version < len(MIGRATIONS):
            for function in FUNCTIONS:
                self.connection.create_function(function.__name__, -1, function)
            with self.transaction():
                for script in MIGRATIONS[self.value("PRAGMA user_version") :]:
                    for statement in script.split(";"):
                        self.run(statement)
                self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Inside another, it joins that one."""
        with self.lock:
            if self.connection.in_transaction:
                yield
                return
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.commit()
            except BaseException:
                self.connection.rollback()
                self._callbacks.clear()
                self.on_rollback()
                raise
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()

    def after_commit(self, callback: Callable[[], None]) -> None:
        self._callbacks.append(callback)

    def commit(self) -> None:
        self.connection.commit()

    def run(self, sql: str, *values: Any) -> int:
        """Returns the id of a row that it inserted."""
        with self.transaction():
            return self.connection.execute(sql, values).lastrowid or 0

    def run_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self.transaction():
                self.connection.executemany(sql, rows)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self.lock:
            return self.connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        return next((row[0] for row in self.rows(sql, *values)), None)

    def get(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def put(self, key: str, value: Any) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, pack(value))
