"""Lists of items for an operator: chosen, ordered, and with only what a line shows."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from loop_machines.adapters.sqlite.database import Database
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.names import COMMENT
from loop_machines.lifecycle.record import LOCAL, OPEN, Cells, Concern, Place
from loop_machines.ports.store import ANY_CONCERN, Selection, Summary

HAS_MEMBERS = "json_array_length(state, '$.members')"
_HAS_CONCERNS = "instr(notes, '\"concerns\":') > 0"
_CONCERNS = "json_each(notes, '$.concerns')"
_NUMBERED = re.compile(r"(?:(?:\w+:)?(?P<repo>[\w./-]*)#)?(?P<number>\d{1,12})", re.A)


class _Notes(msgspec.Struct, rename="camel"):
    under_way: tuple[str, ...] = ()
    turns: int = 0
    cost: float = 0
    concerns: tuple[Concern, ...] = ()
    pull: int = 0
    worker: Place = LOCAL


class _Fields(msgspec.Struct):
    title: str = ""


class _State(msgspec.Struct):
    cells: Cells = {}


_decode_notes = msgspec.json.Decoder(_Notes).decode
_decode_fields = msgspec.json.Decoder(_Fields).decode
_decode_state = msgspec.json.Decoder(_State).decode


class _Test(NamedTuple):
    sql: str
    values: Sequence[Any] = ()


def count(database: Database, selection: Selection) -> int:
    chosen = _chosen(selection)
    return int(database.value(f"SELECT count(*) FROM items WHERE {chosen.sql}", *chosen.values))


def count_concerns(database: Database, selection: Selection) -> dict[str, int]:
    chosen = _chosen(selection._replace(concern=ANY_CONCERN))
    needy = f"(SELECT notes FROM items WHERE {chosen.sql})"
    named = f"SELECT json_extract(value, '$.name'), count(*) FROM {needy}, {_CONCERNS} GROUP BY 1"
    return dict(database.rows(named, *chosen.values))


def summaries(database: Database, selection: Selection, limit: int, offset: int) -> list[Summary]:
    linked_to = "(SELECT number FROM items AS issue WHERE issue.id = items.parent)"
    family = "SELECT items.id UNION SELECT id FROM items AS pull WHERE pull.parent = items.id"
    waiting = f"SELECT count(*) FROM comments WHERE listing = '{OPEN}' AND item IN ({family})"
    chosen = _chosen(selection)
    rows = database.rows(
        f"SELECT id, repo, number, watched, fields, state, notes, {linked_to}, "
        f"CASE WHEN {HAS_MEMBERS} THEN ({waiting}) ELSE 0 END FROM items WHERE {chosen.sql} "
        f"ORDER BY number = ? DESC, {_HAS_CONCERNS} DESC, active DESC, touched DESC, id LIMIT ? OFFSET ?",
        *(*chosen.values, selection.search.strip(), limit, offset),
    )
    return [_summary(database.forge, row) for row in rows]


def _summary(forge: str, row: Sequence[Any]) -> Summary:
    key, repo, number, watched, fields, state, notes, issue, queue = row
    noted = _decode_notes(notes)
    return Summary(
        id=key,
        ref=Ref(forge, repo, number),
        title=_decode_fields(fields).title,
        watched=bool(watched),
        cells=_decode_state(state).cells,
        under_way=noted.under_way,
        turns=noted.turns,
        cost=noted.cost,
        linked_to=issue,
        queue=queue,
        concerns=noted.concerns,
        pull=noted.pull,
        worker=noted.worker,
    )


def _chosen(selection: Selection) -> _Test:
    tests = list(_tests(selection))
    values = [value for test in tests for value in test.values]
    return _Test(" AND ".join(f"({test.sql})" for test in tests) or "1", values)


def _tests(selection: Selection) -> Iterator[_Test]:
    if selection.search.strip():
        yield _matching(selection.search.strip().casefold())
    if selection.repo:
        yield _Test("repo = ?", [selection.repo.lower()])
    if selection.concern:
        yield _Test(_HAS_CONCERNS)
    if selection.concern not in ("", ANY_CONCERN):
        yield _Test(f"? IN (SELECT json_extract(value, '$.name') FROM {_CONCERNS})", [selection.concern])
    if selection.state:
        yield _in_state(*selection.state.partition(".")[::2])


def _matching(search: str) -> _Test:
    numbered = _NUMBERED.fullmatch(search)
    if numbered and "#" in search:
        return _Test("number = ? AND instr(repo, ?)", [int(numbered["number"]), numbered["repo"]])
    in_title = "instr(casefold(json_extract(fields, '$.title')), ?)"
    if numbered:
        return _Test(f"number = ? OR {in_title}", [int(search), search])
    words = search.split()[:20]
    each_word = " AND ".join([f"({in_title} OR instr(repo, ?))"] * len(words))
    return _Test(each_word, [word for word in words for _ in range(2)])


def _in_state(machine: str, state: str) -> _Test:
    if machine == COMMENT:
        return _Test("id IN (SELECT item FROM comments WHERE state = ?)", [state])
    own = "SELECT 1 FROM json_each(state, '$.cells') WHERE key = ? AND value = ?"
    members = (
        "SELECT 1 FROM json_each(state, '$.members') AS member, json_each(member.value, '$[3]') AS cell "
        "WHERE cell.key = ? AND cell.value = ?"
    )
    return _Test(f"EXISTS ({own}) OR EXISTS ({members})", [machine, state] * 2)
