import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loop_machines.lifecycle.commands import Parser
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.prose import MAX_LINES, is_marked
from tests.support.rehearsal import rulebook

COMMANDS = rulebook().commands
parse = Parser(COMMANDS).parse
names = st.sampled_from(sorted(COMMANDS))
prose = st.text("abc XYZ.,!?é", max_size=30).map(lambda text: "w" + text)
PIECES = [
    "the-loop start",
    "the-loop stop",
    "\n",
    "\n\n",
    "\r\n",
    "> ",
    "`",
    "```",
    "<!--",
    "-->",
    "    ",
    "- ",
    "\\",
    "<pre>",
    "\0",
    MARKER,
]


@pytest.mark.parametrize(
    "body",
    [
        "The-Loop Start.",
        "  the-loop \t start",
        "the-loop\u00a0start",
        "Thanks!\r\nthe-loop start\r\nBegin with the parser.",
        "Thanks!\rthe-loop start",
        "the-loop:start-execution",
        "the-loop start\nthe-loop start",
        "> the-loop stop\n\nthe-loop start",
        "the-loop start, and later `the-loop stop`",
        "<!-- a template's note -->\nthe-loop start",
        '<img src="a.png">\nthe-loop start',
        "a stray ` tick\nthe-loop start",
        "the-loop start\n\nOn Fri, 1 Jan 2027 at 09:30, someone wrote:\nthe-loop stop",
        "On the other ticket someone wrote:\n> go\n\nthe-loop start",
        "On Fri, 1 Jan 2027 at 09:30, someone wrote:\n\n> go\n\nthe-loop start",
        "the-loop start\n" + "a log line\n" * 20_000,
    ],
    ids=lambda body: repr(body[:40]),
)
def test_ways_to_say_start(body):
    assert parse(body).commands == ("start",)


@pytest.mark.parametrize(
    "body",
    [
        "Please do not say the-loop start yet.",
        "the-loop started to misbehave",
        "the-loop start-up is slow",
        "the-loop\nstart",
        "> the-loop start",
        "> quoted\nthe-loop start",
        "- > the-loop start",
        "```\nthe-loop start\n```",
        "~~~\nthe-loop start",
        "    the-loop start",
        "`the-loop start`",
        "`a`the-loop start",
        "``a ` b\nthe-loop start\n``",
        "<!--\nthe-loop start\n-->",
        "text <!--\nthe-loop start\n-->",
        "<pre>\nthe-loop start\n</pre>",
        "<blockquote>\n\nthe-loop start\n\n</blockquote>",
        "No.\n\n-----Original Message-----\nthe-loop start",
        "the-loop cleanup the parser",
    ],
    ids=lambda body: repr(body[:40]),
)
def test_what_is_ordinary_text(body):
    assert parse(body).commands == ()


def test_further_text_is_noticed_but_punctuation_is_not():
    assert [parse(body).has_text for body in ("the-loop start!", "the-loop start now", "the-loop start\n`x`")] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("body", "marked"),
    [
        (f"a\n{MARKER}", True),
        (f"```\n{MARKER}", True),
        (f"> {MARKER}\n\nmine", False),
        ("x\n" * MAX_LINES + MARKER, True),
    ],
    ids=["after text", "in code", "in a quote", "past the limit"],
)
def test_the_marker_counts_anywhere_but_in_a_quote(body, marked):
    assert is_marked(body) == marked


@given(names, prose, prose, st.sampled_from(["\n", "\r\n", "\n\n"]), st.sampled_from([str.upper, str.title, str.lower]))
def test_a_keyword_on_its_own_line_counts_in_any_case_and_line_ending(name, before, after, newline, case):
    assert parse(newline.join([before, case(COMMANDS[name].keywords[0]), after])).commands == (name,)


@given(names, names, prose)
def test_two_different_keywords_are_ambiguous(first, second, between):
    said = parse(f"{COMMANDS[first].keywords[0]}\n{between} {COMMANDS[second].keywords[0]}")
    assert set(said.commands) == {first, second}


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=25).map("".join))
def test_nothing_survives_being_quoted_or_fenced(body):
    assert set(parse(body).commands) <= {"start", "stop"}
    lines = body.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    quoted = "\n".join(f"> {line}" for line in lines)
    assert parse(quoted).commands == () and not is_marked(quoted)
    assert parse(f"{'~' * 200}\n{body}\n{'~' * 200}").commands == ()
