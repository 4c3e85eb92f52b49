"""Renders prompts and notices. Their source comes from machine files; comments are only ever values."""

import threading
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from loop_machines.core.problems import unknown
from loop_machines.lifecycle.failures import Failure

_COMPILING = threading.Lock()  # turns that begin together would each compile the same prompt
_SHARED = {
    "ref": "The item, as `github:octo/repo#15`",
    "url": "The item's page",
    "keywords": "Each command's first spelling, by name",
    "states": "The state of each of the item's machines, by name",
    "until": "When each one's timer runs out, as `2027-01-02 15:04 UTC`; empty if it has none",
    "flags": "Each of the item's flags, by name",
    "counters": "Each of the item's counters, by name",
    "logins": "Each remembered login, by name; empty if it has none",
}
VARIABLES = {
    "prompts": _SHARED
    | {
        "comments": "The included comments, each with `author`, `url`, `body`, `kind` and `about` (of an activity). An "
        "inline one has `place` (path and lines), `side`, `hunk`, and `thread`: the earlier comments there, each with "
        "`author`, `url` and, unless its author is not heard, `body`",
        "earlier": "The URLs of the mentioned comments, whose text the agent already has",
        "brief": "The `prompt` of the command that last ran `brief`",
        "advice": "The final message of the last `consult`",
        "threadFile": "The path of the thread file",
        "reportFile": "The path of the report",
        "reportFault": "Why the last turn's report was ignored; empty if it was not",
        "pullTemplate": "The path of the repository's pull-request template in the workspace; empty if it has none",
        "images": "The attached images that are new or in the included comments, each with `url` and `path`, which is "
        "empty if it was not fetched",
        "boundary": "A random word that no comment can guess",
        "branch": "The workspace's branch; empty without git",
        "base": "The branch that it is to merge into",
        "conflicts": "The unresolved paths of a merge that is under way",
        "warnings": "What the checkout lacks",
        "leftOut": "Where the last turn left work that is not published",
        "moved": "Whether the last turn ran in another workspace",
        "checkout": "The text of the prompt `checkout`, which tells the six above",
    },
    "notices": _SHARED
    | {
        "comments": "The comments that it is about, each with `author` and `url` but no text",
        "command": "The command in hand",
        "reason": "The argument of this step's `reject`",
        "cause": "Why the last turn or action failed",
        "detail": "Git's reason or the paths of a setback, or where stray work is, as a block of code",
        "attempts": "The attempts that were spent",
        "description": "In `pull-body`: what the agent has said of its work, as `body` and later `updates`",
        "pull": "In `status-comment`: the item's own pull request, if any, with `number`, `open` and `merged`",
        "cost": "In `status-comment`: the dollars that the item's turns have cost",
        "plan": "In `status-comment`: the steps of the running turn's plan, each with `text` as code, and `done`",
        "announcement": "In `status-comment`: the text that the comment began with",
        "verifying": "In `status-comment`: whether `workspace.verify` is running",
        "waits": "In `status-comment`: by machine, the `means` and `next` of each state that has a `next`",
        "superseded": "In `status-comment`: whether a later session has a status comment of its own",
    },
}


def render(source: str, values: Mapping[str, Any]) -> str:
    try:
        with _COMPILING:
            template = _template(source)
        return str(template.render(values)).strip()
    except Exception as error:  # a template can raise whatever its expressions do
        raise Failure(f"a template failed: {error}", "a template in the machines is faulty") from error


def problems(where: str, section: str, source: str) -> Iterator[str]:
    from jinja2 import TemplateSyntaxError, meta

    try:
        for name in sorted(meta.find_undeclared_variables(_environment().parse(source)) - set(VARIABLES[section])):
            yield f"{where}: {unknown('variable', name, VARIABLES[section])}"
    except TemplateSyntaxError as error:
        yield f"{where}: line {error.lineno} of this template: {error.message}"
    except RecursionError:
        yield f"{where}: this template is nested too deeply"


def unknown_logins(where: str, source: str, logins: Collection[str]) -> Iterator[str]:
    """In a template that has no other problem."""
    from jinja2 import nodes

    for use in _environment().parse(source).find_all(nodes.Getattr) if "logins" in source else ():
        if isinstance(use.node, nodes.Name) and use.node.name == "logins" and use.attr not in logins:
            yield f"{where}: {unknown('login', use.attr, logins)}"


@cache
def _environment() -> Any:
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    environment.globals.clear()
    return environment


@cache
def _template(source: str) -> Any:
    return _environment().from_string(source)
