"""The slowest of many 262,144-byte comments that are made to be hard to parse."""

import time

from loop_machines.lifecycle.commands import Parser
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.prose import is_marked
from tests.benchmarks.report import figure
from tests.support.rehearsal import rulebook

UNITS = [
    "[",
    "![",
    "*a",
    "`",
    "` ``",
    "<!--",
    "<a ",
    "<pre>",
    ">",
    "> ",
    "- ",
    "1. ",
    "\\",
    "\n",
    " ",
    "\t",
    "#",
    "_",
    "|-",
]
UNITS += ["- a\n", "> a\n", "[a]:\n", "```\n", "the-loop ", "the-loop start\n", "On 1:00 ", "<a b='", "-->", "&", "=\n"]
UNITS += [
    "> " * 60 + "a\n",
    "- " * 60 + "a\n",
    "> - " * 30 + "a\nb\n",
    "On 1:00 " * 16 + "\n",
    "".join("`" * n + " " for n in range(1, 700)),
]


def run():
    parser, times = Parser(rulebook().commands), {}
    for unit in UNITS:
        for before, after in (("the-loop start\n\n", f"\n{MARKER}"), ("", f"\n\nthe-loop start {MARKER}")):
            body = before + (unit * (262_144 // len(unit) + 1))[: 262_144 - len(before + after)] + after
            began = time.process_time()
            parser.parse(body), is_marked(body)
            times[time.process_time() - began] = unit
    figure(
        f"Slowest of {2 * len(UNITS)} hostile comments ({times[max(times)][:12]!r})",
        f"{max(times):.2f} s",
        max(times) < 1,
    )
