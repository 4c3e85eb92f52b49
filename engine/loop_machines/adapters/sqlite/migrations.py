"""The ledger's format. A ledger's `user_version` is how many of these it has had; a released one never changes."""

import json
from typing import Any

from loop_machines.lifecycle import namesakes
from loop_machines.lifecycle.namesakes import moved_aside


def own_machine(name: str) -> str:
    return moved_aside(name, namesakes.CELLS)


def own_state(machine: str, state: str) -> str:
    return state + namesakes.SUFFIX if f"{machine}.{state}" in namesakes.STATES else state


def own_names(stored: str) -> str:
    """In format 1, whatever has a name that loop took later is the user's own."""
    machines = json.loads(stored)
    if not machines:
        return stored
    machines["cells"] = _own_cells(machines["cells"])
    machines["members"] = [
        [key, sorted(moved_aside(fact, namesakes.OBSERVATIONS) for fact in facts), rank, _own_cells(cells)]
        for key, facts, rank, cells in machines.get("members", ())
    ]
    return json.dumps(machines, separators=(",", ":"))


def _own_cells(cells: dict[str, Any]) -> dict[str, Any]:
    renamed = {}
    for name, value in cells.items():
        owner, dot, timer = name.partition(".")
        renamed[own_machine(owner) + dot + timer] = own_state(name, value) if isinstance(value, str) else value
    return renamed


FUNCTIONS = (own_machine, own_state, own_names)  # that the statements call

MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE items (
        id INTEGER PRIMARY KEY, repo TEXT NOT NULL, number INTEGER NOT NULL, parent INTEGER,
        watched INTEGER NOT NULL, active INTEGER NOT NULL, wake REAL, touched REAL NOT NULL,
        state TEXT NOT NULL, notes TEXT NOT NULL, fields TEXT NOT NULL, UNIQUE (repo, number));
    CREATE INDEX items_waking ON items (repo, wake) WHERE wake IS NOT NULL;
    CREATE INDEX items_watched ON items (repo, watched, active);
    CREATE INDEX items_linked ON items (parent) WHERE parent IS NOT NULL;
    CREATE INDEX items_recent ON items (active, touched);
    CREATE TABLE comments (
        item INTEGER NOT NULL, key TEXT NOT NULL, public_id TEXT NOT NULL, state TEXT NOT NULL, listing TEXT NOT NULL,
        attempts INTEGER NOT NULL, reason INTEGER, deleted INTEGER NOT NULL DEFAULT 0, fields TEXT,
        UNIQUE (item, key));
    CREATE TABLE tally (machine TEXT, state TEXT, count INTEGER NOT NULL, PRIMARY KEY (machine, state)) WITHOUT ROWID;
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER NOT NULL, lane TEXT NOT NULL, action TEXT NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0, not_before REAL NOT NULL DEFAULT 0, cancelled INTEGER NOT NULL DEFAULT 0,
        data TEXT NOT NULL);
    CREATE INDEX outbox_lanes ON outbox (item, lane);
    CREATE TABLE turns (
        uuid TEXT PRIMARY KEY, item INTEGER NOT NULL, kind TEXT NOT NULL, began REAL NOT NULL, ended REAL,
        outcome TEXT);
    CREATE INDEX turns_of_item ON turns (item);
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, item INTEGER, name TEXT NOT NULL, level TEXT NOT NULL,
        fields TEXT NOT NULL);
    CREATE INDEX events_of_item ON events (item) WHERE item IS NOT NULL;
    CREATE TABLE reasons (id INTEGER PRIMARY KEY, place TEXT NOT NULL, why TEXT NOT NULL, UNIQUE (place, why));
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL, comment TEXT, machine TEXT NOT NULL,
        event TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, reason INTEGER NOT NULL, facts TEXT NOT NULL);
    CREATE INDEX decisions_of_item ON decisions (item);
    CREATE TABLE arrivals (
        id INTEGER PRIMARY KEY AUTOINCREMENT, repo TEXT NOT NULL, number INTEGER NOT NULL, priority INTEGER NOT NULL,
        data TEXT NOT NULL);
    CREATE INDEX arrivals_in_order ON arrivals (repo, priority);
    CREATE INDEX arrivals_of_item ON arrivals (repo, number);
    CREATE TABLE pages (
        repo TEXT, number INTEGER, url TEXT, data TEXT NOT NULL, PRIMARY KEY (repo, number, url)) WITHOUT ROWID;
    CREATE TABLE watches (
        repo TEXT, number INTEGER, kind TEXT, since REAL NOT NULL, PRIMARY KEY (repo, number, kind)) WITHOUT ROWID;
    """,
    """
    INSERT INTO meta VALUES ('forge', '"github"');
    ALTER TABLE outbox ADD COLUMN hold TEXT NOT NULL DEFAULT '';
    ALTER TABLE outbox ADD COLUMN trouble TEXT NOT NULL DEFAULT '';
    ALTER TABLE outbox ADD COLUMN after INTEGER;
    UPDATE items SET notes = json_set(notes, '$.pinned', json_object(
        'title', coalesce(json_extract(fields, '$.title'), ''), 'body', coalesce(json_extract(fields, '$.body'), '')))
        WHERE active OR parent IS NOT NULL OR json_extract(state, '$.cells.item') = 'armed';
    UPDATE items SET state = own_names(state);
    UPDATE comments SET state = own_state('comment', state) WHERE state != own_state('comment', state);
    UPDATE tally SET machine = own_machine(machine), state = own_state(machine, state);
    UPDATE decisions SET machine = own_machine(machine) WHERE machine != own_machine(machine);
    DELETE FROM pages WHERE url LIKE '%/pulls/' || number;
    """,
]
