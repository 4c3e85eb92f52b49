"""Every generated page, by its path under `docs/`."""

import json
from collections.abc import Iterator
from typing import Any

import click

from loop_machines.core import builtins
from loop_machines.lifecycle import texts
from loop_machines.lifecycle.actions.declaring import ACTIONS
from loop_machines.lifecycle.catalogue import EVENTS
from loop_machines.lifecycle.comments import ACTIVITIES
from loop_machines.lifecycle.config import SETTINGS, TOMORROW
from loop_machines.lifecycle.inputs import RUN_OUTCOMES
from loop_machines.lifecycle.names import NEEDED
from loop_machines.lifecycle.rules import Definition, Rulebook
from loop_machines.lifecycle.userfacts import FIELDS, KINDS
from loop_machines.reference.markdown import code, page, table
from loop_machines.reference.states import state_page
from loop_machines.rulebook import bundled, vocabulary
from loop_machines.rulebook.bundled import INVARIANTS
from loop_machines.rulebook.config_file import settings


def pages(rulebook: Rulebook, cli: click.Group) -> dict[str, str]:
    return {
        "cli/state.md": state_page(rulebook),
        "cli/config.md": _config(),
        "cli/events.md": _events(),
        "cli/vocabulary.md": _vocabulary(rulebook),
        "cli/commands.md": _commands(rulebook, cli),
    }


def _config() -> str:
    rows = (
        [code(name), code(json.dumps(spec["default"])) if "default" in spec else "required", spec["description"]]
        for name, spec in settings(bundled.schema("config"))
    )
    return page(
        "Config",
        "The keys of `loop.yaml`; a dot stands for nesting. "
        "Paths are relative to the file. One value may stand where a "
        "list is expected, and an empty key means its default. "
        "A running daemon takes an edit at once or, if it changes the rules, once that is proved. But `state`, "
        "`webhook`, `workspace.kind`, `github.app`, and the forge's address and `tokenEnv` need a restart.",
        table(["Key", "Default", "Meaning"], rows),
    )


def _events() -> str:
    return page(
        "Events",
        "What `loop events` prints. Every event has `ts`, `event` and `level`, and `work_item` where it concerns one. "
        "Events hold no comment text and no secret.",
        table(
            ["Event", "Level", "Further fields", "Meaning"],
            ([code(name), kind.level, code(*kind.fields), kind.means] for name, kind in EVENTS.items()),
        ),
    )


def _vocabulary(rulebook: Rulebook) -> str:
    facts = [
        [code(name), "comment" if term.per_member else "item", term.means] for name, term in vocabulary.FACTS.items()
    ]
    facts += [
        [code(name), "comment" if fact.per_comment else "item", f"Your own, on {code(*fact.tests)}."]
        for name, fact in rulebook.facts.items()
    ]
    facts += [
        [
            code(name),
            "comment" if each.per_comment else "item",
            f"{each.means} It is defined as {_cases(each)}.".strip(),
        ]
        for name, each in rulebook.definitions.items()
    ]
    facts += [
        [code(f"verdict.{name}"), "item", f"In `turn.answered`. {means}"] for name, means in rulebook.verdicts.items()
    ]
    facts += [
        [code("MACHINE.STATE"), "either", "That machine is in that state."],
        [code("some MACHINE.STATE"), "item", "At least one unresolved or given-up comment is."],
        [code("FLAG"), "either", "The flag is set."],
        [code("LOGIN.known"), "item", "That login is remembered."],
        [code("LOGIN.same"), "comment", "The comment's author is that login."],
        [code("verdict.WORD"), "item", "In `turn.answered`: the last line of the final message is `VERDICT: WORD`."],
        [
            code("COUNTER.spent", "COUNTER.last"),
            "either",
            "The counter is at its limit; one more would bring it there.",
        ],
    ]
    actions = [[code(name), builtin.takes, builtin.means] for name, builtin in builtins.ACTIONS.items()]
    for name, declared in ACTIONS.items():
        verb = declared.verb
        answers = f" Answered by {code(*verb.answers)}." if verb.answers else ""
        actions.append([code(name), verb.takes, verb.means + answers])
    events = [[code(name), signal.means] for name, signal in vocabulary.EVENTS.items()]
    events += [
        [code(f"item.{event}"), f"With the activity `{kind}` in hand. The comment machine sends it."]
        for kind, event in ACTIVITIES.items()
    ]
    events += [
        [code("timeout"), "A state's `after` has passed."],
        [
            code("entered MACHINE.STATE", "left MACHINE.STATE"),
            "That machine has just changed state; to any machine that handles it.",
        ],
        [code(*RUN_OUTCOMES), "A `run` has ended; to the item's machine whose rule did it, if that handles them."],
    ]
    return page(
        "Facts and actions",
        "The words that [machines](../machines.md) are written in.",
        "## Events that loop raises",
        table(["Event", "When"], events),
        "## Facts",
        "A comment's facts are fixed when it is first read, and are false when no comment is in hand.",
        table(["Fact", "Of", "Holds when"], facts),
        "## Fields for your own facts",
        table(
            ["Field", "Type", "Note"], ([code(name), KINDS[field.kind], field.note] for name, field in FIELDS.items())
        ),
        "## Actions",
        table(["Action", "Takes", "Does"], actions),
        f"A reaction is one of {code(*vocabulary.REACTIONS)}. A limit or a delay may name {code(*SETTINGS)}. "
        f"The delay {code(TOMORROW)} lasts until midnight, UTC.",
        *_variables(),
        "## Names that loop needs",
        table(
            ["Name", "Kind", "In", "To"],
            ([code(each.name), each.kind, code(each.file), each.purpose] for each in NEEDED),
        ),
        "## Promises",
        "What `loop check` proves. An edit calls each by these words.",
        "\n".join(_promise(spec) for spec in rulebook.documents[INVARIANTS].data["invariants"]),
    )


def _variables() -> Iterator[str]:
    for section, variables in texts.VARIABLES.items():
        yield f"## Variables in {section}"
        yield table(["Variable", "Holds"], ([code(name), means] for name, means in variables.items()))


def _commands(rulebook: Rulebook, cli: click.Group) -> str:
    rows = []
    for name, command in rulebook.commands.items():
        alone = " It must stand alone on its line." if command.alone else ""
        rows.append([code(name), code(*command.keywords), command.means + alone])
    return page(
        "Commands",
        "## On the thread",
        "[Triggers](../capabilities/webhook-triggers.md) says when a keyword counts.",
        table(["Command", "Spellings", "Does"], rows),
        "## In the terminal",
        "`REF` is `octo/repo#15`, that after `github:` or `gitea:`, the item's URL, "
        "or just `15` with one repository. The exit code is "
        "0 on success, 1 when the work or a check failed, and 2 for bad usage, config or machines.",
        *_usage("loop", cli),
        *(block for name in sorted(cli.commands) for block in _usage(f"loop {name}", cli.commands[name])),
    )


def _usage(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command)
    yield f"### `{' '.join([name, *command.collect_usage_pieces(context)])}`"
    yield " ".join((command.help or "").split())
    records = [param.get_help_record(context) for param in command.params if isinstance(param, click.Option)]
    rows = [[code(usage), means] for usage, means in filter(None, records)]
    if rows:
        yield table(["Option", "Meaning"], rows)


def _promise(spec: dict[str, Any]) -> str:
    return f"- **{spec['name']}**. {spec.get('means', '')}".rstrip()


def _cases(definition: Definition) -> str:
    cases = [", ".join(map(str, case)) for case in definition.cases]
    return " or ".join(code(f"[{case}]") for case in cases)
