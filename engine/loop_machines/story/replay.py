"""Plays the checker's counterexample through the real daemon, and tells it only if it breaks a promise there too."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from loop_machines.check.promises import Promises
from loop_machines.check.proof import Proof, Violation, prove
from loop_machines.check.samples import REPORTER
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import Sources
from loop_machines.story.player import Beat, Player
from loop_machines.story.script import MANNERS, checked_story
from loop_machines.story.sentences import affirmed

_STEPS_IN_FULL = 2  # the earlier ones only list their rules
_RULES_AT_REST = 12  # a loop that is left alone may go round and round
_ANY_TIME = 1_800_000_000


class Broken(NamedTuple):
    promise: str
    where: str


class Counterexample(NamedTuple):
    broken: list[Broken]  # the one that the checker found comes first
    sentences: list[str]
    story: dict[str, Any] | None

    def __str__(self) -> str:
        return "\n".join([f"{self.broken[0].where}: broken promise: {self.broken[0].promise}", *self.sentences])


def check(
    rulebook: Rulebook, depth: int = 1, promises: Promises | None = None, warns: bool = False
) -> Proof | Counterexample:
    verdict = prove(rulebook, depth, promises, warns)
    return replayed(rulebook, verdict, promises) if isinstance(verdict, Violation) else verdict


def refuse_unless_proved(sources: Sources) -> None:
    verdict = check(load_rulebook(sources))
    if isinstance(verdict, Counterexample):
        raise Invalid(str(verdict))


def replayed(rulebook: Rulebook, violation: Violation, promises: Promises | None = None) -> Counterexample:
    found, story = Broken(violation.promise, violation.where), violation.story
    if not story:
        return Counterexample([found], ["  It happens in no history."], None)
    player = Player(
        checked_story(Document("the counterexample", story, {}), rulebook), rulebook, _ANY_TIME, None, promises
    )
    beats = [beat for step, beat in zip(story["steps"], player.play(), strict=True) if not step.keys() & MANNERS]
    broken = [Broken(each.name, each.where) for each in player.harness.broken]
    if found not in broken and not any(f"({text})" in found.promise for text in player.harness.unhandled):
        history = "\n".join(_sentences(story, beats))
        raise Invalid(
            f"{found.where}: not proved: {found.promise}. The checker found this history, "
            f"which keeps the promise when the daemon plays it, and cannot rule out one like it:\n{history}"
        )
    return Counterexample(list(dict.fromkeys([found, *broken])), list(_sentences(story, beats)), story)


def _sentences(story: dict[str, Any], beats: list[Beat]) -> Iterator[str]:
    yield f"  {'; '.join(_setting(story))}."
    for number, beat in enumerate(beats, 1):
        first, *others = beat.said
        said = "; ".join([first, *(text[0].lower() + text[1:] for text in others)])
        is_past = number == 1 and " comments " in said and not story["item"].get("known")
        yield f"  {number}. {said}{', before first sight' if is_past else ''}."
        rules = beat.decisions[:_RULES_AT_REST] if story["steps"][-1].get("loop") == "rest" else beat.decisions
        if number > len(beats) - _STEPS_IN_FULL:
            yield from (f"       {r.place}: {r.machine} {r.source} -> {r.target}. {r.why}".rstrip() for r in rules)
        elif rules:
            yield "       " + ", ".join(rule.place.rpartition("/")[2] for rule in rules)


def _setting(story: dict[str, Any]) -> Iterator[str]:
    item, routing = story["item"], story["config"]["routing"]
    standing = "authorized" if REPORTER in routing["authorizedUsers"] else "not authorized"
    yield f"{REPORTER}, who is {standing}, opens an item {'with' if item['labelled'] else 'without'} the label"
    yield from ["it is closed"] if item.get("closed") else []
    yield from ["loop has a blank record of it"] if item.get("known") else []
    yield from (f"{name} holds" for name in affirmed(item.get("assume")))
    yield from [] if routing["control"]["requireStartCommand"] else ["requireStartCommand is off"]
    yield from (f"spawnOnUnmatched is {policy}" for policy in [routing["spawnOnUnmatched"]] if policy != "labeled")
    sections = [each for each in story["config"].values() if isinstance(each, dict)]
    limits = {key: value for section in sections for key, value in section.items() if type(value) is int}
    yield from (f"{key} is {limit}" for key, limit in limits.items())
