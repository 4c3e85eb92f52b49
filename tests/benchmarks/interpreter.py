"""One five-state guarded machine, in loop and in sismic, given one event at a time."""

import json
import time

from sismic.interpreter import Interpreter
from sismic.io import import_from_yaml

from loop_machines.core.compiler import compile_machines
from loop_machines.core.document import Document
from loop_machines.core.interpreter import Input, begin, step
from loop_machines.core.model import Given, Send, Term, Vocabulary
from tests.benchmarks.report import ratio

STATES, EVENTS = [f"s{n}" for n in range(5)], 50_001
RING = list(zip(STATES, STATES[1:] + STATES[:1], strict=True))


def ours():
    rules = {
        s: {"on": {"go": [{"when": "blocked", "to": s}, {"when": ["not blocked", "allowed"], "to": t}]}}
        for s, t in RING
    }
    vocabulary = Vocabulary("", {"blocked": Term(""), "allowed": Term("")}, {}, {}, {}, frozenset())
    program = compile_machines([Document("", {"machine": "m", "initial": "s0", "states": rules}, {})], vocabulary)
    snapshot, given, event = begin(program), Given(frozenset({"allowed"}), {}, {}), [Input(Send("m", "go"))]
    began = time.process_time()
    for _ in range(EVENTS):
        snapshot = step(program, snapshot, event, given).snapshot
    assert snapshot.cells[0] == "s1"
    return time.process_time() - began


def theirs():
    guarded = lambda s, t: [("blocked", s), ("not blocked and allowed", t)]  # noqa: E731
    states = [
        {"name": s, "transitions": [{"event": "go", "guard": g, "target": to} for g, to in guarded(s, t)]}
        for s, t in RING
    ]
    chart = import_from_yaml(
        json.dumps({"statechart": {"name": "m", "root state": {"name": "r", "initial": "s0", "states": states}}})
    )
    interpreter = Interpreter(chart, initial_context={"blocked": False, "allowed": True})
    interpreter.execute_once()
    began = time.process_time()
    for _ in range(EVENTS):
        interpreter.queue("go").execute_once()
    assert "s1" in interpreter.configuration
    return time.process_time() - began


def run():
    ratio(
        "Microseconds per event, against sismic", *(round(min(f(), f()) / EVENTS * 1e6, 1) for f in (ours, theirs)), 3
    )
