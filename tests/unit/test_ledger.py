import pytest

from loop_machines.adapters.sqlite.database import Database
from loop_machines.adapters.sqlite.migrations import MIGRATIONS
from loop_machines.lifecycle.failures import Failure


def migrations_are(monkeypatch, scripts):
    monkeypatch.setattr("loop_machines.adapters.sqlite.database.MIGRATIONS", scripts)


def test_an_older_ledger_is_migrated_whole_and_a_newer_one_is_refused(tmp_path, monkeypatch):
    Database.open(tmp_path).put("kept", [1])
    migrations_are(monkeypatch, [*MIGRATIONS, "ALTER TABLE meta ADD COLUMN added DEFAULT 7"])
    assert Database.open(tmp_path).rows("SELECT * FROM meta WHERE key = 'kept'") == [("kept", "[1]", 7)]
    migrations_are(monkeypatch, MIGRATIONS)
    with pytest.raises(Failure, match="from a newer loop"):
        Database.open(tmp_path)


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    Database.open(tmp_path).put("kept", [1])
    migrations_are(monkeypatch, [*MIGRATIONS, "DELETE FROM meta; SELECT * FROM nowhere"])
    with pytest.raises(Exception, match="nowhere"):
        Database.open(tmp_path)
    migrations_are(monkeypatch, MIGRATIONS)
    assert Database.open(tmp_path).get("kept") == [1]
