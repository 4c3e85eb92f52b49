"""A counterexample, as sentences and as a story that reproduces it."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from loop_machines.check.explorer import Violation
from loop_machines.check.world import Step
from loop_machines.core.model import Rule
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.prose import MAX_LINES

_MOVES_IN_FULL = 2  # the earlier ones only list their rules
_AS_IN_A_STORY = {"listedByImport": "imported", "givenUpByImport": "wasGivenUp"}
_CHANGES = {
    "touch": "loop reads the item",
    "label": "The item is labelled",
    "unlabel": "The label comes off",
    "close": "The item is closed",
    "reopen": "The item is reopened",
    "merge": "The item's pull request is merged, which closes it",
}
_FINISHES = {
    "ready": "The workspace is ready",
    "unready": "The workspace cannot be made",
    "outdated": "The workspace is ready, but the queue now needs another",
    "answered": "The agent answers",
    "failed": "The turn fails",
    "interrupted": "A crash takes the turn with it",
    "limited": "The model's usage limit is hit",
    "spent": "The model's credit is spent",
    "occupied": "Something else holds the agent",
    "vanished": "The conversation turns out to be gone",
}
_HAPPENINGS = {
    "restart": "loop restarts",
    "upgrade": "loop is upgraded",
    "adopt": "loop opens the item as a pull request",
    "detach": "The operator leaves `loop attach`",
    "trip": "An action fails",
    "hamper": "Part of the checkout cannot be fetched",
    "poll-checks": "loop asks whether to read the checks",
    "forget": "loop finds posts of its own that the ledger lacks",
    "place": "loop asks whose branch a comment is worked on",
    "merge-one": "One of the item's pull requests is merged",
    "remove": "The repository is taken out of the config",
}
_PUBLISHING = {
    "saved": "The turn's work is saved",
    "unchanged": "The turn changed nothing",
    "unsaved": "The workspace cannot be committed",
    "strayed": "The turn left work on another branch",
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
_POSTING = {
    "sent": "A post goes out",
    "delayed": "A post meets an outage",
    "throttled": "A post comes too quickly",
    "unsure": "A post gets no answer",
    "refused": "A post is refused",
}


def sentence(step: Step) -> str:
    """One step of a story or a counterexample, without its full stop."""
    match step:
        case {"comment": str(text)}:
            who = step.get("by", "maintainer") or "A deleted account"
            notes = ["with loop's marker"] * (MARKER in text) + ["late"] * bool(step.get("late"))
            notes += ["after 2,000 lines"] if text.count("\n") >= MAX_LINES else []
            notes += [f"where {name} holds" for name in step.get("assume", ())]
            return ", ".join([f"{who} comments {text.replace(MARKER, '').strip()!r}", *notes])
        case {"import": name}:
            told = f"A record with {f'the command {name}' if name else 'no command'} is imported"
            return f"{told}; before that, {sentence(step['finds'])}" if "finds" in step else told
        case {"finish": name}:
            return _FINISHES[name] + ", after the agent took its prompt" * bool(step.get("received"))
        case {"item": name} | {"loop": name}:
            return (_CHANGES | _HAPPENINGS)[name]
        case {"set": fields}:
            return "The item changes: " + ", ".join(f"{name} is {value}" for name, value in fields.items())
        case {"terminal": name}:
            return f"The operator runs `loop {name}`"
        case {"checks": verdict}:
            return f"Checks have {verdict} on a new commit"
        case {"saving": name} | {"publishing": name}:
            return _PUBLISHING[name]
        case {"posting": name}:
            return _POSTING[name]
        case {"remote": manner}:
            return f"From now on publishing {manner}"
        case {"withdraw": place}:
            return f"Unresolved comment {place} is withdrawn"
        case {"elsewhere": place}:
            return f"The workspace is ready, and unresolved comment {place} is about another branch"
        case {"recall": name}:
            return f"loop's own posts show the command {name}, which the ledger lacks"
        case {"expire": machine}:
            return f"The {machine} timer runs out"
        case {"wait": duration}:
            return f"Time passes: {duration}"
        case {"agent": manner}:
            return f"From now on the agent {manner}"
        case {"together": "begins"}:
            return "loop begins to read the thread"
    return "loop reaches the end of the thread"


def narrate(violation: Violation) -> Iterator[str]:
    yield f"{violation.where}: broken promise: {violation.promise}"
    world, situation = violation.world, violation.beginning
    if not world or not situation:
        yield "  It happens in no history."
        return
    item, config = situation.outside.item, world.config
    setting = [f"{item.author} opens an item {'with' if item.labels else 'without'} the label"]
    setting += [f"{name} holds" for name in item.assumed]
    setting += ["requireStartCommand is off"] * (not config.routing.control.require_start_command)
    setting += [f"spawnOnUnmatched is {p}" for p in [config.routing.spawn_on_unmatched] if p != "labeled"]
    yield f"  {'; '.join(setting)}."
    for number, move in enumerate(violation.moves, 1):
        played = world.play(situation, move)
        assert played, "the explorer has played this move"
        first = not situation.outside.sighted and "comment" in move.step
        yield f"  {number}. {sentence(move.step)}{', before first sight' * first}."
        situation, outcome, _ = played
        rules = [
            (f.state, f.rule) for f in outcome.fired if f.rule and (f.rule.to not in (None, f.state) or _acts(f.rule))
        ]
        if number <= len(violation.moves) - _MOVES_IN_FULL:
            yield from ["       " + ", ".join(rule.where.rpartition("/")[2] for _, rule in rules)] * bool(rules)
            continue
        for state, rule in rules:
            yield f"       {rule.where}: {rule.machine} {state} -> {rule.to or state}. {rule.why}".rstrip()


def _acts(rule: Rule) -> bool:
    return any(action.outward for action in rule.do)


def as_story(violation: Violation) -> dict[str, Any]:
    world, beginning = violation.world, violation.beginning
    assert world and beginning, "only a history makes a story"
    steps: list[Step] = [{"agent": "waits"}]
    if "publishing" in world.scene.also:
        steps.append({"remote": "waits"})
    into = steps
    for move in violation.moves:
        match move.step:
            case {"together": "begins"}:
                into = [{"item": "touch"}]
                steps.append({"together": into})
            case {"together": "ends"}:
                into = steps
            case {"import": name, "finds": comment, "as": context}:
                imported = {
                    "import": name,
                    "assume": [_AS_IN_A_STORY[fact] for fact in sorted(context) if fact in _AS_IN_A_STORY],
                }
                steps.append({"together": [comment, imported]})
            case step:
                into.append(deepcopy(step))  # a step that is shared would be saved as a YAML alias
    item, config = beginning.outside.item, world.config
    control = {"requireStartCommand": config.routing.control.require_start_command}
    return {
        "title": f"Counterexample: {violation.promise}",
        "config": {"routing": {"spawnOnUnmatched": config.routing.spawn_on_unmatched, "control": control}},
        "limits": world.limits,
        "item": {"author": item.author, "labelled": bool(item.labels), "assume": list(item.assumed)},
        "steps": steps,
    }
