"""One scene under one config: what can happen next, told both as inputs and as the steps of a story."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from engine.check import scenes
from engine.check.observer import Observer, Recollection
from engine.check.promises import Invariant, Promises
from engine.check.scenes import Scene
from engine.core.document import Document
from engine.core.interpreter import Given, Input, Outcome, Snapshot, begin, newcomer, step
from engine.lifecycle import inputs
from engine.lifecycle.commands import Said
from engine.lifecycle.config import Config, make_config
from engine.lifecycle.facts import Facts
from engine.lifecycle.things import CHECKS, MARKER, TERMINAL, Comment, Item, Ref

MAINTAINER, OUTSIDER = "maintainer", "outsider"
Step = dict[str, Any]  # as in a story
_NEW = "new"


class Outside(NamedTuple):
    """The part of a situation that is not the machines'."""

    item: Item
    sighted: bool = False
    context: frozenset[str] | None = None  # what holds for the comments of a read that is under way
    awaited: str = ""  # "prepare", "turn" or nothing


class Situation(NamedTuple):
    outside: Outside
    snapshot: Snapshot
    memory: Recollection


class Move(NamedTuple):
    step: Step
    inputs: tuple[Input, ...]
    outside: Outside
    given: Given
    reads: bool = False  # it begins with the item being observed
    heard: bool = False  # it needs the item to be watched


def worlds(promises: Promises, scene: Scene, witnessed: set[Invariant], base: Config) -> Iterator["World"]:
    required = (True, False) if "requireStart" in scene.also else (True,)
    policies = ("labeled", "never", "always") if "policies" in scene.also else ("labeled",)
    for require, policy in product(required, policies):
        changed = {"routing.control.requireStartCommand": require, "routing.spawnOnUnmatched": policy}
        yield World(promises, scene, Config({**base.values, **changed}, base.document, base.folder), witnessed)


def base_config() -> Config:
    data = {"repositories": ["octo/repo"], "routing": {"authorizedUsers": [MAINTAINER]}}
    return make_config(Document("the checker", data, {}), Path())


class World:
    def __init__(self, promises: Promises, scene: Scene, config: Config, witnessed: set[Invariant]) -> None:
        self.scene, self.config, self.rulebook = scene, config, promises.rulebook
        self.program = self.rulebook.program
        idle = scenes.RARE - scene.counting
        limits = Facts(config, self.rulebook).limits
        self.limits = {name: 0 if name in idle else min(limit, scenes.COUNTER_LIMIT) for name, limit in limits.items()}
        self.facts = Facts(config, self.rulebook, self.limits)
        self.observer = Observer(promises, self.limits, witnessed)
        self.known_moves: dict[Outside, list[Move]] = {}
        self.givens: dict[Item, Given] = {}

    def beginnings(self) -> Iterator[Situation]:
        also = self.scene.also
        authors = (MAINTAINER, OUTSIDER) if "authors" in also else (MAINTAINER,)
        labels = [(self.config["routing.autoExecuteLabel"],), *([()] if also & {"changes", "links"} else [])]
        assumed = [(), *((name,) for name, fact in self.rulebook.facts.items() if not fact.per_comment)]
        for author, labelled, facts in product(authors, labels, assumed):
            item = Item(Ref("octo/repo", 1), author=author, labels=labelled, assumed=facts)
            yield Situation(Outside(item), begin(self.program), self.observer.begin())

    def given(self, item: Item) -> Given:
        if item not in self.givens:
            self.givens[item] = self.facts.given(item, 0)
        return self.givens[item]

    def is_resting(self, situation: Situation) -> bool:
        outside = situation.outside
        return not outside.awaited and outside.context is None and not self.observer.timers(situation.snapshot)

    def moves(self, situation: Situation) -> list[Move]:
        outside = situation.outside
        if outside not in self.known_moves:
            self.known_moves[outside] = list(self._moves(outside))
        if outside.context is not None:
            return self.known_moves[outside]
        given = self.given(outside.item)
        expiring = [
            Move({"expire": fire.send.machine}, (fire,), outside, given)
            for fire in self.observer.timers(situation.snapshot)
        ]
        return self.known_moves[outside] + expiring

    def play(self, situation: Situation, move: Move) -> tuple[Situation, Outcome, list[Invariant]] | None:
        """None when the move is out of bounds, or is a comment that would not be read."""
        program, snapshot, outside, told = self.program, situation.snapshot, move.outside, move.inputs
        if move.reads:
            watched = inputs.is_watched(program, step(program, snapshot, inputs.OBSERVED, move.given).snapshot)
            if move.heard and not watched:
                return None
            if watched and not outside.sighted:
                outside = outside._replace(sighted=True)
        outcome = step(program, snapshot, told, move.given)
        memory, broken = self.observer.observe(situation.memory, told, move.given, outcome)
        snapshot, awaited = outcome.snapshot, outside.awaited
        for effect in outcome.effects:
            awaited = _AWAITS.get(effect.action.name, awaited)
        if len(snapshot.members) > self.scene.queue and not broken:
            return None
        if any(member.key != str(at) for at, member in enumerate(snapshot.members)):
            # Comments are named by their place, so that situations that differ only in names are one.
            snapshot = snapshot._replace(
                members=tuple(m._replace(key=str(at)) for at, m in enumerate(snapshot.members))
            )
            memory = memory._replace(comments=tuple(c._replace(key=str(at)) for at, c in enumerate(memory.comments)))
        if awaited != outside.awaited:
            outside = outside._replace(awaited=awaited)
        return Situation(outside, snapshot, memory), outcome, broken

    def _moves(self, outside: Outside) -> Iterator[Move]:
        also, given = self.scene.also, self.given(outside.item)
        if outside.context is not None:
            for told, arrival in self._comments(outside.item, outside.context):
                yield Move(told, (arrival,), outside, given)
            yield Move({"together": "ends"}, (inputs.CAUGHT_UP,), outside._replace(context=None), given)
            return
        yield from self._reads(outside)
        yield from self._outcomes(outside)
        if not outside.sighted:
            yield from self._imports(outside) if "import" in also else ()
            return
        happenings: list[tuple[str, Step, list[Input]]] = [
            ("restart", {"loop": "restart"}, inputs.broadcast(self.program, "restarted")),
            ("upgrade", {"loop": "upgrade"}, inputs.broadcast(self.program, "upgraded")),
            ("retry", {"terminal": "retry"}, inputs.broadcast(self.program, "retry")),
            ("occupied", {"loop": "detach"}, inputs.broadcast(self.program, "freed")),
            ("trip", {"loop": "trip"}, [inputs.ACTION_FAILED]),
        ]
        for name in [name for name in ("start", "pause", "resume", "stop") if name in self.rulebook.commands]:
            arrival = self._arrival(outside.item, Comment(1, TERMINAL, 1, "", body=name))
            happenings.append(("terminal", {"terminal": name}, [arrival, inputs.CAUGHT_UP]))
        for verdict, body in (("failed", "test"), ("passed", "")):
            arrival = self._arrival(outside.item, Comment(1, CHECKS, 1, "", body=body))
            happenings.append(("checks", {"checks": verdict}, [arrival, inputs.CAUGHT_UP]))
        yield from (Move(told, tuple(said), outside, given) for need, told, said in happenings if need in also and said)

    def _reads(self, outside: Outside) -> Iterator[Move]:
        item, given = outside.item, self.given(outside.item)
        context = frozenset(() if outside.sighted else {"firstSight"})
        for told, changed in self._changes(outside):
            after = outside._replace(item=changed)
            yield Move(told, (*inputs.OBSERVED, inputs.CAUGHT_UP), after, self.given(changed), reads=True)
        for told, arrival in self._comments(item, context):
            yield Move(told, (*inputs.OBSERVED, arrival, inputs.CAUGHT_UP), outside, given, reads=True, heard=True)
        if "together" in self.scene.also:
            yield Move(
                {"together": "begins"}, (*inputs.OBSERVED,), outside._replace(context=context), given, True, True
            )
        if "links" in self.scene.also and not outside.sighted:
            yield Move({"loop": "adopt"}, (inputs.ADOPTED, *inputs.OBSERVED, inputs.CAUGHT_UP), outside, given, True)

    def _changes(self, outside: Outside) -> Iterator[tuple[Step, Item]]:
        item, also = outside.item, self.scene.also
        if not outside.sighted:
            yield {"item": "touch"}, item
        if "changes" in also:
            labels = () if item.labels else (self.config["routing.autoExecuteLabel"],)
            yield {"item": "unlabel" if item.labels else "label"}, item._replace(labels=labels)
            if outside.sighted:
                yield {"item": "reopen" if item.closed else "close"}, item._replace(closed=not item.closed)
        assumed: list[tuple[str, ...]] = []
        if "changes" in also and (own := [(n,) for n, fact in self.rulebook.facts.items() if not fact.per_comment]):
            assumed += [(), *own]
        if "links" in also:
            assumed += [(), ("closesIssue",), ("closesIssue", "vouched"), ("closesMissing",)]
        yield from (({"set": {"assume": list(facts)}}, item._replace(assumed=facts)) for facts in assumed)

    def _outcomes(self, outside: Outside) -> Iterator[Move]:
        also, given, done = self.scene.also, self.given(outside.item), outside._replace(awaited="")
        names = {
            "prepare": ["ready", *(name for name in ("unready", "occupied") if name in also)],
            "turn": ["answered", *self.scene.outcomes],
        }
        for name in names.get(outside.awaited, ()):
            yield Move({"finish": name}, tuple(inputs.outcome(name)), done, given)
            if "received" in also and name in ("failed", "interrupted", "limited"):
                yield Move({"finish": name, "received": True}, tuple(inputs.outcome(name, True)), done, given)

    def _imports(self, outside: Outside) -> Iterator[Move]:
        """An import takes effect at the first read, so it is one move with the comment that the read finds."""
        item, given = outside.item, self.given(outside.item)
        for name in (None, *self.rulebook.commands):
            facts = self.facts.of_command(Said((name,) if name else ()))
            restore = inputs.imported(newcomer(self.program, inputs.RECORD, frozenset(facts), 0))
            yield Move({"import": name}, (*inputs.OBSERVED, restore, inputs.CAUGHT_UP), outside, given, True, True)
            contexts = [
                {"imported"},
                {"imported", "wasGivenUp"},
                *([{"firstSight", "hasControlRecord"}] if name else []),
            ]
            for context in map(frozenset, contexts):
                for told, arrival in self._comments(item, context):
                    said = (*inputs.OBSERVED, restore, arrival, inputs.CAUGHT_UP)
                    yield Move({"import": name, "finds": told, "as": context}, said, outside, given, True, True)

    def _comments(self, item: Item, context: frozenset[str]) -> Iterator[tuple[Step, Input]]:
        """One comment for each distinct set of facts. The real parser reads each body."""
        also, distinct = self.scene.also, set()
        authors = (MAINTAINER, OUTSIDER, "passer-by", None) if "strangers" in also else (MAINTAINER,)
        own = [(name,) for name, fact in self.rulebook.facts.items() if fact.per_comment]
        for author, (kind, text), marked in product(authors, self._bodies().items(), {False, "strangers" in also}):
            body = f"{text}\n{MARKER}" if marked else text
            ranks = (1, 0) if "late" in also and kind in ("start", "stop") else (1,)
            variants = [(), *own] if "strangers" in also or kind == scenes.ORDINARY else [()]
            for rank, assumed in product(ranks, variants):
                comment = Comment(1, "comment", 1, "", author=author, body=body, assumed=assumed)
                arrival = self._arrival(item, comment, context, rank)
                if arrival not in distinct:
                    distinct.add(arrival)
                    told = {"comment": body, "by": author} | ({} if rank else {"late": True})
                    yield told | ({"assume": list(assumed)} if assumed else {}), arrival

    def _bodies(self) -> dict[str, str]:
        keywords = {name: command.keywords[0] for name, command in self.facts.commands.items()}
        bodies = keywords | {scenes.ORDINARY: "A remark.", scenes.AMBIGUOUS: "\n".join(list(keywords.values())[:2])}
        bodies[scenes.WITH_TEXT] = f"{keywords.get('start', '')} and mind the tests"
        usual = {kind for scene in scenes.SCENES for kind in scene.kinds}
        kinds = [*self.scene.kinds, *(n for n, c in self.facts.commands.items() if n not in usual and not c.like)]
        kinds += keywords if scenes.EVERY_COMMAND in kinds else ()
        return {kind: bodies[kind] for kind in kinds if kind in bodies}

    def _arrival(self, item: Item, comment: Comment, context: frozenset[str] = frozenset(), rank: int = 1) -> Input:
        return inputs.seen(newcomer(self.program, _NEW, self.facts.of_comment(item, comment) | context, rank))


_AWAITS = {"prepare": "prepare", "runTurn": "turn", "openConversation": "turn", "endTurn": ""}
