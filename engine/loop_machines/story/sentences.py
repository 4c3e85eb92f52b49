"""A story's steps in words."""

import json

from loop_machines.core.compiler import literal
from loop_machines.core.document import listed
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.prose import MAX_LINES
from loop_machines.story.script import Step

_SAME = ".same"
_CHANGES = {
    "touch": "loop reads the item",
    "label": "The item is labelled",
    "unlabel": "The label comes off",
    "close": "The item is closed",
    "reopen": "The item is reopened",
    "merge": "The item's pull request is merged, which closes it",
}
_ACTIVITIES = {
    "push": "pushes",
    "edit": "edits a comment",
    "label": "adds a label",
    "unlabel": "removes a label",
    "assign": "assigns the item",
    "unassign": "unassigns the item",
    "verdict": "gives a review's verdict",
    "merge": "merges the pull request",
}
_FINISHES = {
    "ready": "The workspace is ready",
    "unready": "The workspace cannot be made",
    "outdated": "The workspace is ready, but the queue now needs another",
    "overspent": "The day's budget is spent",
    "answered": "The agent answers",
    "failed": "The turn fails",
    "interrupted": "A crash takes the turn with it",
    "limited": "The model's usage limit is hit",
    "spent": "The model's credit is spent",
    "occupied": "Something else holds the agent",
    "vanished": "The conversation turns out to be gone",
}
_OF_LOOP = {
    "restart": "loop restarts",
    "upgrade": "loop is upgraded",
    "reload": "loop takes an edit to the machines",
    "adopt": "loop opens the item as a pull request",
    "detach": "The operator leaves `loop attach`",
    "trip": "An action fails",
    "rest": "loop is left alone: each job succeeds, and each timer runs out",
}
_PUBLISHING = {
    "saved": "The turn's work is saved",
    "unchanged": "The turn changed nothing",
    "unsaved": "The workspace cannot be committed",
    "unverified": "The work fails its verification",
    "pushed": "The push succeeds",
    "partlyPushed": "One branch is pushed, and another is not",
    "barred": "The branch is one that loop never pushes to",
    "opened": "The pull request is open",
    "mergeable": "The branch merges cleanly",
    "delayed": "Publishing meets an outage",
    "declined": "Publishing is not permitted",
    "conflict": "The work conflicts",
    "refusal": "The push is refused",
}
_EVENTS = {  # any other is only named
    "upgraded": "loop is upgraded",
    "link.adopted": "loop takes the item for a pull request of its own",
    "item.caughtUp": "loop reaches the end of a read",
    "item.removed": "The repository is taken out of the config",
    "item.merged": "The item's pull request is merged",
    "item.actionFailed": "An action fails",
    "turn.received": "The agent takes its prompt",
    "delivery.authorRemoved": "Someone is no longer authorized",
    "publishing.baseMoved": "The base gets new commits",
    "verification.passed": "The work passes its verification",
    "readiness.saved": "All that the turn left is saved",
    "posting.sent": "A post goes out",
    "posting.delayed": "A post meets an outage",
    "posting.throttled": "A post comes too quickly",
    "posting.unsure": "A post gets no answer",
    "posting.refused": "A post is refused",
}


def sentence(step: Step) -> str:
    """Without its full stop."""
    notes = ["on the linked pull request"] if step.get("pull") else []
    notes += [f"for unresolved comment {step['for']}"] if "for" in step else []
    assumed = [] if "import" in step else affirmed(step.get("assume"))
    notes += [f"where {' and '.join(assumed)} hold{'s' * (len(assumed) == 1)}"] if assumed else []
    others = [name.removesuffix(_SAME) for name in denied(step.get("assume")) if name.endswith(_SAME)]
    notes += [f"as someone who is not remembered as {' or '.join(others)}"] if others else []
    return ", ".join([_plainly(step), *notes])


def affirmed(assumed: object) -> list[str]:
    return [each.fact for each in map(literal, listed(assumed)) if each.wanted]


def denied(assumed: object) -> list[str]:
    return [each.fact for each in map(literal, listed(assumed)) if not each.wanted]


def _plainly(step: Step) -> str:
    match step:
        case {"comment": str(text)}:
            who = step.get("by", "maintainer") or "A deleted account"
            notes = ["with loop's marker"] * (MARKER in text) + ["late"] * bool(step.get("late"))
            notes += ["after 2,000 lines"] if text.count("\n") >= MAX_LINES else []
            return ", ".join([f"{who} comments {text.replace(MARKER, '').strip()!r}", *notes])
        case {"activity": kind}:
            about = f" ({step['about']})" if "about" in step else ""
            return f"{step.get('by', 'maintainer') or 'A deleted account'} {_ACTIVITIES[kind]}{about}"
        case {"ran": outcome}:
            return "The command succeeds" if outcome == "runSucceeded" else "The command fails"
        case {"commands": manner}:
            return f"From now on commands {manner}"
        case {"import": name} | {"raise": _, "command": name}:
            return f"A record with {f'the command {name}' if name else 'no command'} is imported"
        case {"raise": event}:
            return _EVENTS.get(event, f"The event {event} comes")
        case {"finish": name}:
            return _FINISHES[name] + ", after the agent took its prompt" * bool(step.get("received"))
        case {"item": name} | {"loop": name}:
            return (_CHANGES | _OF_LOOP)[name]
        case {"set": {"assume": assumed, **others}} if not others:
            return f"The item changes, and of your facts {' and '.join(affirmed(assumed)) or 'none'} will hold"
        case {"set": fields}:
            return "The item changes: " + ", ".join(f"{name} is {value}" for name, value in fields.items())
        case {"configure": settings}:
            return f"The config changes to {json.dumps(settings)}"
        case {"terminal": name}:
            return f"The operator runs `loop {name}`"
        case {"checks": "further"}:
            return "More of the same commit's checks have failed"
        case {"checks": verdict}:
            return f"Checks have {verdict} on a new commit"
        case {"saving": name} | {"publishing": name}:
            return _PUBLISHING[name]
        case {"expire": machine}:
            return f"The {machine} timer runs out"
        case {"wait": duration}:
            return f"Time passes: {duration}"
        case {"remote": manner}:
            return f"From now on publishing {manner}"
        case {"forge": manner}:
            return f"From now on posting {manner}"
    return f"From now on the agent {step['agent']}"
