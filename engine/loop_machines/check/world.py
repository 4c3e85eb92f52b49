"""One scene under one config: what can happen next, told both as inputs and as the steps of a story."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.check import scenes
from loop_machines.check.observer import Observer, Recollection
from loop_machines.check.promises import Invariant, Promises
from loop_machines.check.scenes import Scene
from loop_machines.core.document import Document
from loop_machines.core.interpreter import Input, Outcome, Snapshot, begin, newcomer, step
from loop_machines.core.model import Given
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.commands import Said
from loop_machines.lifecycle.comments import CHECKS, MARKER, TERMINAL, Comment
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.prose import MAX_LINES
from loop_machines.rulebook.config_file import make_config

MAINTAINER, OUTSIDER = "maintainer", "outsider"
Step = dict[str, Any]  # as in a story
_NEW = "new"
_INHERITED: list[tuple[str, ...]] = [("answeredBefore",), ("beforeRecovery",)]
_STALLED, _SOUGHT = "stalled", "sought"


class Outside(NamedTuple):
    """The part of a situation that is not the machines'."""

    item: Item
    sighted: bool = False
    context: frozenset[str] | None = None  # what holds for the comments of a read that is under way
    awaited: str = ""  # "prepare", "turn" or nothing
    saves: int = 0  # `publish` jobs that are outstanding; a preparation waits behind them
    sending: str = ""  # the publishing machine's action that is outstanding
    post: str = ""  # _STALLED, _SOUGHT or nothing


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
        yield World(promises, scene, base.with_values(changed), witnessed)


def base_config() -> Config:
    data = {"repositories": ["octo/repo"], "routing": {"authorizedUsers": [MAINTAINER]}}
    return make_config(Document("the checker", data, {}), Path())


class World:
    def __init__(self, promises: Promises, scene: Scene, config: Config, witnessed: set[Invariant]) -> None:
        self.scene, self.config, self.rulebook = scene, config, promises.rulebook
        self.program = self.rulebook.program
        idle = scenes.RARE - scene.counting
        limits = Policy(config, self.rulebook).limits
        self.limits = {name: 0 if name in idle else min(limit, scenes.COUNTER_LIMIT) for name, limit in limits.items()}
        self.policy = Policy(config, self.rulebook, self.limits)
        self.observer = Observer(promises, self.limits, witnessed)
        self.known_moves: dict[Outside, list[Move]] = {}
        self.would_watch = lru_cache(maxsize=64)(self._would_watch)  # each move of one situation asks the same
        self.givens: dict[Item, Given] = {}

    def beginnings(self) -> Iterator[Situation]:
        also = self.scene.also
        authors = (MAINTAINER, OUTSIDER) if "authors" in also else (MAINTAINER,)
        labels = [(self.config.routing.auto_execute_label,), *([()] if also & {"changes", "links"} else [])]
        assumed = [(), *((name,) for name, fact in self.rulebook.facts.items() if not fact.per_comment)]
        for author, labelled, facts in product(authors, labels, assumed):
            item = Item(Ref(self.config.forge, "octo/repo", 1), author=author, labels=labelled, assumed=facts)
            yield Situation(Outside(item), begin(self.program), self.observer.begin())

    def given(self, item: Item) -> Given:
        if item not in self.givens:
            self.givens[item] = self.policy.given(item, 0)
        return self.givens[item]

    def _assuming(self, outside: Outside, fact: str) -> Given:
        """For one move."""
        return self.given(outside.item._replace(assumed=(*outside.item.assumed, fact)))

    def is_resting(self, situation: Situation) -> bool:
        outside = situation.outside
        is_busy = outside.awaited or outside.saves or outside.sending or outside.post == _SOUGHT
        return not is_busy and outside.context is None and not self.observer.timers(situation.snapshot)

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
        return [*self.known_moves[outside], *expiring, *self._on_waiting_comments(situation)]

    def _on_waiting_comments(self, situation: Situation) -> Iterator[Move]:
        outside, members = situation.outside, situation.snapshot.members
        given, comment = self.given(outside.item), self.program.machines[names.COMMENT]
        if "withdrawals" in self.scene.also:
            for at, member in enumerate(members):
                if "authorized" in member.facts:
                    yield Move({"withdraw": at + 1}, (inputs.author_removed(member.key),), outside, given)
                    told = {"withdraw": at + 1, "assume": ["answeredBefore"]}
                    yield Move(told, (inputs.answered_before(member.key),), outside, given)
        if "branches" in self.scene.also and outside.awaited == "prepare" and not outside.saves:
            waiting = [m for m in members if names.GIVEN_UP not in comment.states[m.cells[comment.slot]].tags]
            if len(waiting) > 1 and not inputs.is_opening(self.program, situation.snapshot):
                said = (inputs.elsewhere(waiting[-1].key), *inputs.outcome("ready"))
                yield Move({"elsewhere": members.index(waiting[-1]) + 1}, said, outside._replace(awaited=""), given)

    def play(self, situation: Situation, move: Move) -> tuple[Situation, Outcome, list[Invariant]] | None:
        """None when the move is out of bounds, or is a comment that would not be read."""
        program, snapshot, outside, told = self.program, situation.snapshot, move.outside, move.inputs
        if move.reads:
            watched = self.would_watch(snapshot, outside.item)
            if move.heard and not watched:
                return None
            if watched and not outside.sighted:
                outside = outside._replace(sighted=True)
            if not watched and snapshot == begin(program) and inputs.ADOPTED not in told:
                told = ()  # the machines hear nothing of an item that they have never wanted
        outcome = step(program, snapshot, told, move.given)
        memory, broken = self.observer.observe(situation.memory, told, move.given, outcome)
        snapshot = outcome.snapshot
        for effect in outcome.effects:
            outside = self._after(effect.action.name, outside)
        if len(snapshot.members) > self.scene.queue and not broken:
            return None
        if any(member.key != str(at) for at, member in enumerate(snapshot.members)):
            # Comments are named by their place, so that situations that differ only in names are one.
            snapshot = snapshot._replace(
                members=tuple(m._replace(key=str(at)) for at, m in enumerate(snapshot.members))
            )
            memory = memory._replace(comments=tuple(c._replace(key=str(at)) for at, c in enumerate(memory.comments)))
        return Situation(outside, snapshot, memory), outcome, broken

    def _would_watch(self, snapshot: Snapshot, item: Item) -> bool:
        return inputs.is_watched(self.program, step(self.program, snapshot, inputs.OBSERVED, self.given(item)).snapshot)

    def _after(self, action: str, outside: Outside) -> Outside:
        """What the world owes an answer to. Only its own scene answers `publish`."""
        if action in _AWAITS:
            return outside._replace(awaited=_AWAITS[action])
        if action in inputs.PUBLISHING_OUTCOMES and "publishing" in self.scene.also:
            if action == "publish":
                return outside._replace(saves=min(outside.saves + 1, scenes.COUNTER_LIMIT))
            return outside._replace(sending=action)
        if action in _POST_HOLDS and outside.post == _STALLED:
            return outside._replace(post=_POST_HOLDS[action])
        return outside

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
        yield from self._publishing(outside)
        yield from self._posting(outside) if "posting" in also else ()
        yield from self._recalls(outside) if "recall" in also else ()
        for fact in ("pullsOpen", "laterPull") if "merges" in also else ():
            yield Move(
                {"loop": "merge-one", "assume": [fact]}, (inputs.MERGED,), outside, self._assuming(outside, fact)
            )
        for fact in ("searchFailed", "retractFailed") if "trip" in also else ():
            told = {"loop": "trip", "assume": [fact]}
            yield Move(told, (inputs.ACTION_FAILED,), outside, self._assuming(outside, fact))
        happenings: list[tuple[str, Step, list[Input]]] = [
            ("restart", {"loop": "restart"}, inputs.broadcast(self.program, "restarted")),
            ("upgrade", {"loop": "upgrade"}, inputs.broadcast(self.program, "upgraded")),
            ("retry", {"terminal": "retry"}, inputs.broadcast(self.program, "retry")),
            ("occupied", {"loop": "detach"}, inputs.broadcast(self.program, "freed")),
            ("trip", {"loop": "trip"}, [inputs.ACTION_FAILED]),
            ("trip", {"loop": "hamper"}, [inputs.HAMPERED]),
            ("dismiss", {"terminal": "dismiss"}, inputs.broadcast(self.program, "dismissed")),
            ("trip", {"loop": "edit"}, [inputs.EDITED]),
            ("recall", {"loop": "forget"}, [inputs.BEHIND]),
            ("checks", {"loop": "poll-checks"}, [inputs.CHECKS_POLLED]),
            ("merges", {"loop": "place"}, [inputs.PLACED]),
            ("removal", {"loop": "remove"}, [inputs.REMOVED]),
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
        context = frozenset({"firstRead"} if not outside.sighted else {"afterClose"} if item.closed else ())
        for told, changed in self._changes(outside):
            after = outside._replace(item=changed)
            said = (*inputs.OBSERVED, inputs.CAUGHT_UP, *([inputs.MERGED] if changed.merged else []))
            yield Move(told, said, after, self.given(changed), reads=True)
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
        if also & {"changes", "links"}:
            labels = () if item.labels else (self.config.routing.auto_execute_label,)
            yield {"item": "unlabel" if item.labels else "label"}, item._replace(labels=labels)
        if "changes" in also:
            if outside.sighted:
                yield (
                    {"item": "reopen" if item.closed else "close"},
                    item._replace(closed=not item.closed, merged=False),
                )
            if outside.sighted and "merges" in also:
                yield {"item": "merge"}, item._replace(closed=True, merged=True)
        assumed: list[tuple[str, ...]] = []
        if "changes" in also and (own := [(n,) for n, fact in self.rulebook.facts.items() if not fact.per_comment]):
            assumed += [(), *own]
        if "links" in also:
            assumed += [(), ("closesIssue",), ("closesIssue", "vouched"), ("closesMissing",)]
        yield from (({"set": {"assume": list(facts)}}, item._replace(assumed=facts)) for facts in assumed)

    def _outcomes(self, outside: Outside) -> Iterator[Move]:
        also, given, done = self.scene.also, self.given(outside.item), outside._replace(awaited="")
        possible = {
            "prepare": ["ready", *(name for name in ("unready", "occupied", "outdated") if name in also)],
            "turn": ["answered", *self.scene.outcomes],
        }
        for name in () if outside.saves else possible.get(outside.awaited, ()):
            yield Move({"finish": name}, tuple(inputs.outcome(name)), done, given)
            if "received" in also and name in ("failed", "interrupted", "limited"):
                yield Move({"finish": name, "received": True}, tuple(inputs.outcome(name, True)), done, given)

    def _publishing(self, outside: Outside) -> Iterator[Move]:
        given, outcomes = self.given(outside.item), inputs.PUBLISHING_OUTCOMES
        if outside.saves:
            saved = outside._replace(saves=outside.saves - 1)
            for name in outcomes["publish"]:
                yield Move({"saving": name}, tuple(inputs.saving(name)), saved, given)
            yield Move({"saving": "strayed"}, tuple(inputs.saving("unchanged", has_strayed=True)), saved, given)
        sent = outside._replace(sending="")
        for name in outcomes.get(outside.sending, ()):
            yield Move({"publishing": name}, (inputs.publishing(name),), sent, given)
        for kind in inputs.SETBACKS.get(outside.sending, ()):
            arrival = self._arrival(outside.item, Comment(1, kind, 1, ""))
            yield Move({"publishing": kind}, (arrival, inputs.CAUGHT_UP), sent, given)

    def _posting(self, outside: Outside) -> Iterator[Move]:
        """There is always another post, unless one is stalled."""
        possible = {"": inputs.POSTING_OUTCOMES, _SOUGHT: ("sent", "unsure", "refused"), _STALLED: ()}
        for name in possible[outside.post]:
            after = outside._replace(post="" if name == "sent" else _STALLED)
            yield Move({"posting": name}, (inputs.posting(name),), after, self.given(outside.item))

    def _recalls(self, outside: Outside) -> Iterator[Move]:
        for name in self.rulebook.commands:
            facts = frozenset(self.policy.of_command(Said((name,))))
            said = (inputs.imported(newcomer(self.program, inputs.RECORD, facts, 1)), inputs.CAUGHT_UP)
            if outside.item.labels:
                yield Move({"recall": name}, said, outside, self.given(outside.item))
                said = (inputs.imported(newcomer(self.program, inputs.RECORD, facts, 0)), inputs.CAUGHT_UP)
                yield Move({"recall": name, "late": True}, said, outside, self.given(outside.item))
                said = (
                    inputs.imported(newcomer(self.program, inputs.RECORD, facts | {"beforeRecovery"}, 1)),
                    inputs.CAUGHT_UP,
                )
                yield Move({"recall": name, "assume": ["beforeRecovery"]}, said, outside, self.given(outside.item))

    def _imports(self, outside: Outside) -> Iterator[Move]:
        """An import takes effect at the first read, so it is one move with the comment that the read finds."""
        item, given = outside.item, self.given(outside.item)
        for name in (None, *self.rulebook.commands):
            facts = self.policy.of_command(Said((name,) if name else ()))
            restore = inputs.imported(newcomer(self.program, inputs.RECORD, frozenset(facts), 0))
            yield Move({"import": name}, (*inputs.OBSERVED, restore, inputs.CAUGHT_UP), outside, given, True, True)
            contexts = [
                {"firstRead", "importPlaced", "listedByImport"},
                {"firstRead", "importPlaced", "listedByImport", "givenUpByImport"},
                *([{"firstRead", "recordedBefore"}] if name else []),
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
            variants: list[tuple[str, ...]] = [(), *own] if "strangers" in also or kind == scenes.ORDINARY else [()]
            if marked and author == MAINTAINER and kind == scenes.ORDINARY:
                variants.append(("repeatedPost",))
            if "recall" in also and kind in (scenes.ORDINARY, "start"):
                variants += _INHERITED
            for rank, assumed in product(ranks, variants):
                comment = Comment(1, "comment", 1, "", author=author, body=body, assumed=assumed)
                arrival = self._arrival(item, comment, context, rank)
                if arrival not in distinct:
                    distinct.add(arrival)
                    told = {"comment": body, "by": author} | ({} if rank else {"late": True})
                    yield told | ({"assume": list(assumed)} if assumed else {}), arrival

    def _bodies(self) -> dict[str, str]:
        keywords = {name: command.keywords[0] for name, command in self.policy.commands.items()}
        bodies = keywords | {scenes.ORDINARY: "A remark.", scenes.AMBIGUOUS: "\n".join(list(keywords.values())[:2])}
        bodies[scenes.WITH_TEXT] = f"{keywords.get('start', '')} and mind the tests"
        bodies[scenes.OVERLONG] = "\n" * MAX_LINES + keywords.get("start", "")
        usual = {kind for scene in scenes.SCENES for kind in scene.kinds}
        kinds = [*self.scene.kinds, *(n for n, c in self.policy.commands.items() if n not in usual and not c.like)]
        kinds += keywords if scenes.EVERY_COMMAND in kinds else ()
        return {kind: bodies[kind] for kind in kinds if kind in bodies}

    def _arrival(self, item: Item, comment: Comment, context: frozenset[str] = frozenset(), rank: int = 1) -> Input:
        return inputs.seen(newcomer(self.program, _NEW, self.policy.of_comment(item, comment, context), rank))


_AWAITS = {"prepare": "prepare", "runTurn": "turn", "openConversation": "turn", "endTurn": ""}
_POST_HOLDS = {"resendPost": "", "keepPost": "", "seekPost": _SOUGHT}
