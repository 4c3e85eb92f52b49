"""Config, machine and story files, as people write them."""

import codecs
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loop_machines.core.parsing import parse
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.userfacts import user_fact
from loop_machines.rulebook.bundled import MACHINES, SCHEMAS
from loop_machines.rulebook.config_file import make_config
from loop_machines.rulebook.loading import check_documents, parse_source
from loop_machines.rulebook.sources import Source
from tests.mutation.mutants import bundled_documents
from tests.support.editing import edit, loop

CLEAN = "repositories: [octo/repo]\nrouting:\n  authorizedUsers: [maintainer]\n"


def load(content):
    return make_config(parse("loop.yaml", content if isinstance(content, bytes) else content.encode()), Path("/home"))


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN + '  autoExecuteLabel: "the-loop:\u00a0auto-execute "',
        CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN + "polling:\n  # intervalSeconds: 1\n",
        *(
            CLEAN.replace("[octo/repo]", written)
            for written in (
                "Octo/Repo",
                "https://github.com/octo/repo/issues",
                "git@github.com:octo/repo.git",
                "github.com/octo/repo/",
                "[octo/repo, OCTO/repo]",
            )
        ),
        *(CLEAN.replace("[maintainer]", written) for written in ("Maintainer", '["@maintainer"]', '" maintainer,"')),
    ],
)
def test_a_config_as_people_save_it_is_the_same_config(content):
    assert load(content).values == load(CLEAN).values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "poling: {}\n", "loop.yaml:4: unknown key 'poling'; did you mean 'polling'?"),
        (CLEAN + "  autoExecuteLabel: a, b\n", "loop.yaml:4: name one label, without a comma"),
        (CLEAN + 'state: {root: "\\0"}', "loop.yaml:4: text cannot hold a NUL"),
        (CLEAN + 'state: {root: "\\ud800"}', "UTF-8"),
        (CLEAN + "authorizedUsers: [a]\n", "did you mean 'routing.authorizedUsers'?"),
        (CLEAN + "agent:\n  kind: claud\n", "loop.yaml:5: unknown agent.kind 'claud'; did you mean 'claude'?"),
        (CLEAN + "polling: {enabled: no}\n", "loop.yaml:4: polling.enabled must be true or false, not 'no'"),
        (CLEAN + "polling: {intervalSeconds: .nan}\n", "must be a number"),
        (CLEAN.replace("maintainer", "@maintainer"), "drop the @"),
        (CLEAN + "  autoExecuteLabel: the-loop: go\n", "quote any value that holds ': '"),
        (CLEAN.replace("  auth", "\tauth"), "indent with spaces"),
        (CLEAN + "routing: {}\n", "loop.yaml:4: 'routing' appears twice"),
        (CLEAN.replace("octo/repo", "repo"), "write it like 'octo/repo'"),
        (CLEAN.replace("octo/repo", "octo/.."), "is not a repository"),
        (CLEAN.replace("octo/repo", "'https://gitlab.com/octo/repo'"), "is on gitlab.com"),
        (CLEAN.replace("maintainer", "octo/team"), "not a team"),
        (CLEAN + "agent: {kind: command}\n", "agent.command must give"),
        ((CLEAN + "# café").encode("latin-1"), "UTF-8"),
        ("", "'repositories' is a required"),
        ("a: &a [1]\nb: *a\n", "loop.yaml:2: aliases are not allowed"),
        ("a: " + "[" * 50_000, "nested deeper than the limit"),
        ("#" * 200_000, "larger than the limit"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_bad_config_is_refused_with_its_cause(content, message):
    with pytest.raises(Invalid, match=re.escape(message)):
        load(content)


def test_an_emoji_written_as_json_is_one_character():
    assert load(CLEAN + '  autoExecuteLabel: "\\ud83e\\udd16"').routing.auto_execute_label == "🤖"


def test_a_command_is_found_beside_the_config():
    assert load(CLEAN + "agent: {kind: command, command: ./go --fast 'a b'}").agent.command == [
        "/home/go",
        "--fast",
        "a b",
    ]


def test_a_machine_with_a_byte_order_mark_and_crlf_is_the_same_machine():
    content = codecs.BOM_UTF8 + (MACHINES / "turn.yaml").read_bytes().replace(b"\n", b"\r\n")
    assert parse_source("turn.yaml", Source("machines/turn.yaml", content)) == bundled_documents()["turn.yaml"]


FACT = "facts:\n  mine:\n    {}\n"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "comment.yaml",
            "[not authorized]",
            "[not authorised]",
            "unknown fact 'authorised'; did you mean 'authorized'?",
        ),
        ("comment.yaml", "[not authorized]", "[!authorized ]", "negate a fact with 'not'"),
        ("comment.yaml", "to: delivered", "to: deliverd", "unknown state 'deliverd'; did you mean 'delivered'?"),
        ("comment.yaml", "post: gave-up", "post: gaveup", "unknown notice 'gaveup'; did you mean 'gave-up'?"),
        ("comment.yaml", "{post: gave-up}", "post", "'post' needs its notice"),
        ("comment.yaml", "{post: gave-up}", "{run: rm -rf}", "'run' takes a list"),
        ("comment.yaml", "      upgraded:", "      upgarded:", "unknown event 'upgarded'; did you mean 'upgraded'?"),
        ("comment.yaml", "[item.command]", "[item.comand]", "did you mean 'item.command'?"),
        ("comment.yaml", "  delivered:", "  limbo: {}\n  delivered:", "no rule leads to state 'limbo'"),
        (
            "comment.yaml",
            "[firstSight, hasControlRecord]",
            "[selfAuthored, imported]",
            "can never fire, because the one at",
        ),
        ("comment.yaml", "[firstSight, hasControlRecord]", "[ambiguous, not ambiguous]", "both true and false"),
        ("delivery.yaml", "[comment.answered]", "[comment.answered, turn.answered]", "go round in a cycle"),
        ("turn.yaml", "after: 10m", "after: 2026-13-45", "neither a duration"),
        ("turn.yaml", "      limited:\n", "      retry:\n", "can receive 'limited' and does not always handle it"),
        ("brake.yaml", "when: [told], why", "when: [authorized], why", "'authorized' needs a comment"),
        ("notices.yaml", "{{ keywords.stop }}", "{{ keyword.stop }}", "unknown variable 'keyword'"),
        ("notices.yaml", "{{ keywords.stop }}", "{{ keywords.stop }", "of this template"),
        (
            "invariants.yaml",
            "[waiting, suspended]",
            "[session.live]",
            "unknown observation 'session.live'",
        ),
        ("mine.yaml", "", FACT.format("comment.body: {patern: x}"), "did you mean 'pattern'?"),
        ("mine.yaml", "", FACT.format("item.labels: {const: p1}"), "use 'contains'"),
        ("mine.yaml", "", FACT.format("item.number: {pattern: x}"), "'pattern' is for text"),
        ("mine.yaml", "", FACT.format(r"comment.body: {pattern: '(a*)*\1b'}"), "could hang on a long comment"),
    ],
)
def test_a_bad_machine_is_refused_with_its_line(tmp_path, file, old, new, message):
    edit(tmp_path, file, old, new)
    code, output = loop(tmp_path, "check")
    assert code == 2 and re.search(rf"\.yaml:\d+: .*{re.escape(message)}", output), output


def test_every_error_is_reported_on_its_own_line(tmp_path):
    (tmp_path / "machines").mkdir()
    (tmp_path / "machines/m.yaml").write_text(
        "machine: m\ninitial: a\nstates:\n  a:\n    on:\n      retry:\n        - when: [nope]\n          to: b\n"
    )
    assert re.findall(r"m\.yaml:(\d+)", loop(tmp_path, "docs", "--check")[1]) == ["7", "8"]


def test_a_pattern_that_backtracks_elsewhere_answers_on_the_longest_comment():

    fact = user_fact("here", {"comment.body": {"pattern": "^(a+)+$"}})
    assert [fact.holds({"comment.body": "a" * 262_143 + last}) for last in "ab"] == [True, False]


def test_each_machine_file_names_its_schema():
    for path in MACHINES.glob("*.yaml"):
        named = path.parent / re.match(r"# yaml-language-server: \$schema=(\S+)", path.read_text())[1]
        assert named.resolve().parent == SCHEMAS and named.exists()


@pytest.mark.proof
def test_the_manuals_examples_work(tmp_path):
    first, machine, sections, activity, _, story, _, _ = re.findall(
        r"```yaml\n(.*?)```", (MACHINES.parent / "docs/machines.md").read_text(), re.S
    )
    readme = re.findall(r"```yaml\n(.*?)```", (MACHINES.parent / "README.md").read_text(), re.S)[-1]
    for at, example in enumerate([first, machine, sections, activity, readme]):
        edit(tmp_path, f"example-{at}.yaml", "", example)
    code, output = loop(tmp_path, "check")
    assert code == 0 and "never" not in output, output
    (tmp_path / "story.yaml").write_text(story)
    code, output = loop(tmp_path, "run", "--story", tmp_path / "story.yaml")
    assert code == 0 and "quiet → waiting" in output, output


@pytest.mark.parametrize(
    ("steps", "code", "message"),
    [
        (
            "[{comment: the-loop start}, {expect: {sessions: 2}}]",
            1,
            "story.yaml:1: expected sessions to be 2, but it is 1",
        ),
        ("[{comment: a, item: close}]", 2, "exactly one of"),
        ("[{terminal: strat}]", 2, "did you mean 'start'?"),
        ("[{expect: {states: {sesion: live}}}]", 2, "did you mean 'session'?"),
        ("[{wait: 5}]", 2, "write it like '24h'"),
        ("[{finish: answered}]", 1, "nothing is waiting"),
    ],
)
def test_a_story_says_what_is_wrong(tmp_path, steps, code, message):
    (tmp_path / "story.yaml").write_text(f"steps: {steps}")
    result = loop(tmp_path, "run", "--story", tmp_path / "story.yaml")
    assert result[0] == code and message in result[1]


SCRAPS = st.sampled_from(
    [
        *(bytes([byte]) for byte in b"[]{}:,-&*!|>'\"#%@?\t\n 0\0\xff"),
        b"null",
        b"1e999",
        b"0o9",
        b"on",
        b"ignore",
        b"\\ud800",
        b"<<",
    ]
)


def spliced(content, cuts):
    for at, length, scrap in cuts:
        content = content[: at % len(content)] + scrap + content[at % len(content) + length :]
    return content


@settings(max_examples=200, deadline=None)
@given(
    st.sampled_from(["loop.yaml", "brake.yaml", "checks.yaml", "commands.yaml"]),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), SCRAPS), min_size=1, max_size=3),
)
def test_a_mangled_file_loads_or_is_refused_with_a_line(name, cuts):
    try:
        if name == "loop.yaml":
            load(spliced((CLEAN + "agent: {kind: command, command: a b}\npolling: {maxRetries: 3}\n").encode(), cuts))
        else:
            document = parse_source(name, Source(name, spliced((MACHINES / name).read_bytes(), cuts)))
            check_documents("mangled", {**bundled_documents(), name: document})
    except Invalid as invalid:
        assert all(re.match(r"\S+\.yaml:\d+: ", problem) for problem in invalid.problems)
