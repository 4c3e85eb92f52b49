"""Compares a story's `expect` with what has happened."""

from collections.abc import Iterator
from typing import Any

from loop_machines.core.document import listed
from loop_machines.lifecycle import snapshots
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import Result
from loop_machines.story.embedded import EmbeddedForge
from loop_machines.story.harness import Harness
from loop_machines.views.records import record_of


def unmet(expected: dict[str, Any], harness: Harness, forge: EmbeddedForge) -> Iterator[str]:
    ledger, agent, program = harness.ledger, harness.agent, harness.policy.rulebook.program
    entry, heard = ledger.items.find(forge.item.ref) or Entry(forge.item), agent.heard.values()
    taken = [each for each in heard if agent.results.get(each.turn.id, Result("answered")).outcome == "answered"]
    given, ever = "\n".join(each.prompt for each in taken), "\n".join(each.prompt for each in heard)
    states = snapshots.dump(program, snapshots.load(program, entry.machines)).cells
    stored = [each for member in ledger.items.family(entry) for each in ledger.comments.of(member.id)]
    comments = {each.comment.body: each.state for each in stored if each.comment}
    texts = sorted(listed(expected.get("heard")), key=given.find)
    found: dict[str, Any] = {
        "heard": [text for text in texts for _ in range(given.count(text))],
        "unheard": [text for text in listed(expected.get("unheard")) if text not in ever],
        "sessions": sum(not each.turn.conversation for each in heard),
        "turns": len(heard),
        "posted": harness.posts,
        "states": {machine: states.get(machine) for machine in expected.get("states", ())},
        "comments": {text: comments.get(text, "unseen") for text in expected.get("comments", ())},
        "control": record_of(ledger, entry).get("control", {}).get("command"),
        "labels": [label for label in forge.item.labels if label != harness.policy.config.routing.auto_execute_label],
        "ran": [argv[0] for argv in harness.ran],
        "published": len(harness.workspaces.published),
        "agents": [each.turn.agent or "agent" for each in heard],
        "told": [text for text in listed(expected.get("told")) if heard and text in list(heard)[-1].prompt],
        "draft": forge.pull.draft,
        "released": len(harness.workspaces.released),
    }
    for name, value in expected.items():
        wanted = listed(value) if isinstance(found[name], list) else value
        if name == "labels" and sorted(wanted) == sorted(found[name]):
            continue
        if name == "told" and wanted != found[name]:
            yield f"expected the last prompt to hold {wanted!r}, but it is {list(heard)[-1].prompt if heard else ''!r}"
        elif wanted != found[name]:
            yield f"expected {name} to be {wanted!r}, but it is {found[name]!r}"
