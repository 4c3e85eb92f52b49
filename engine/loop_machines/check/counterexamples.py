"""A history of the model, as a story that the real daemon can play."""

from collections.abc import Sequence
from typing import Any

from loop_machines.check import facts
from loop_machines.check.diagrams import Point, Valuation
from loop_machines.check.histories import Played
from loop_machines.check.layout import ASSIGNED, FIRST, Layout, Likeness
from loop_machines.check.move import Kind, Move, Told
from loop_machines.check.promises import LATE
from loop_machines.check.samples import REPORTER
from loop_machines.core.model import Literal
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.comments import ACTIVITIES, CHECKS, Comment
from loop_machines.lifecycle.jobs import RunCommand

Step = dict[str, Any]  # as in a story
_BROADCASTS: dict[str, Step] = {
    "retry": {"terminal": "retry"},
    "dismissed": {"terminal": "dismiss"},
    "freed": {"loop": "detach"},
    "restarted": {"loop": "restart"},
}


def as_story(
    title: str, layout: Layout, history: Sequence[Played], first: Point, stuck: Point | None
) -> dict[str, Any]:
    """`first` is the situation that it begins in, and `stuck` any in which it is then left alone."""
    teller = _Teller(layout)
    for played in history:
        teller.play(played)
    teller.end_read()
    item = {
        "author": REPORTER,
        "labelled": first.value_in(layout.labelled.spread),
        "closed": first.value_in(layout.closed.spread),
        "known": first.value_in(layout.known.spread),
        "assume": _own_facts(layout, first, Valuation(layout.space)),
    }
    settings = {name: first.value_in(each.spread) for name, each in (layout.settings | layout.limit_settings).items()}
    counters = layout.program.counters
    waiting = [{"agent": "waits"}, {"remote": "waits"}, {"forge": "waits"}]
    waiting += [{"commands": "wait"}] if RunCommand.lane in layout.lanes else []
    return {
        "title": title,
        "config": _nested(settings | {"use": layout.rulebook.policies}),
        "limits": {name: count for name, count in layout.highest.items() if isinstance(counters[name].limit, int)},
        "item": {key: value for key, value in item.items() if value or key == "labelled"},
        "steps": [*waiting, *teller.steps, *([_rest(layout, stuck)] if stuck else [])],
    }


class _Teller:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.steps: list[Step] = []
        self.read: list[Step] | None = None  # the steps of the one that is under way

    def play(self, played: Played) -> None:
        move, point = played
        told = [each for each in move.told if point.holds(each.when)]
        into = self.steps if self.read is None else self.read
        match move.kind:
            case Kind.READ:
                self.steps += [self._raising(move, point, each) for each in told if each.send == inputs.ADOPTED.send]
                self.read = self._changes(move, point, told[-1])
            case Kind.PULL_READ:
                self.read = []
            case Kind.COMMENT:
                into.append(self._comment(move, point))
            case Kind.CAUGHT_UP:
                self.end_read()
            case Kind.TERMINAL:
                into.append({"terminal": self._sample(point).body} | self._assuming(move, point, told[0]))
            case Kind.SETBACK:
                key = "saving" if move.event == "publish" else "publishing"
                into.append({key: self._sample(point).kind} | self._assuming(move, point, told[0]))
            case Kind.ANSWER:
                into += [self._raising(move, point, each) for each in told[: -len(inputs.answer(move.event))]]
                into.append(self._finishing(move, point) | self._assuming(move, point, told[-1]))
            case Kind.TIMER:
                into.append({"expire": move.event} | _aimed(told[0]))
            case Kind.BROADCAST:
                into.append(dict(_BROADCASTS.get(move.event, {"raise": move.event})))
            case Kind.EARLY | Kind.EVENT:
                into.append(self._raising(move, point, told[0]))
            case Kind.CONFIG:
                into += self._configuring(move, point)
            case Kind.RELOAD:
                into.append({"loop": "reload"})

    def end_read(self) -> None:
        read, self.read = self.read, None
        if read is None:
            return
        if all("raise" in step for step in read):  # the forge has nothing new to show
            self.steps += [*read, {"raise": inputs.CAUGHT_UP.send.name}]
            return
        is_implied = read[0] == {"item": "touch"} and len(read) > 1 and read[1].keys().isdisjoint({"raise", "pull"})
        read = read[1:] if is_implied else read
        self.steps.append({"together": read} if len(read) > 1 else read[0])

    def _changes(self, move: Move, point: Point, told: Told) -> list[Step]:
        layout, steps = self.layout, list[Step]()
        for variable, on, off in ((layout.labelled, "label", "unlabel"), (layout.closed, "close", "reopen")):
            value = point.value_in(move.now.of(variable))
            if value != point.value_in(variable.spread):
                steps.append({"item": on if value else off})
        own = _own_facts(layout, point, move.now)
        if own != _own_facts(layout, point, Valuation(layout.space)):
            steps.append({"set": {"assume": own}})
        assuming = self._assuming(move, point, told)
        return [*steps, {"item": "touch"} | assuming] if assuming or not steps else steps

    def _configuring(self, move: Move, point: Point) -> list[Step]:
        settings = self.layout.settings | self.layout.limit_settings
        values = {name: point.value_in(move.now.of(each)) for name, each in settings.items()}
        changed = {name: value for name, value in values.items() if value != point.value_in(settings[name].spread)}
        return [{"configure": _nested(changed)}] if changed else []

    def _sample(self, point: Point) -> Comment:
        number = point.value_in(self.layout.sample.spread)
        assert isinstance(number, int)
        return self.layout.samples.comments[number].comment

    def _comment(self, move: Move, point: Point) -> Step:
        comment = self._sample(point)
        step: Step = {"comment": comment.body, "by": comment.author}
        if comment.kind == CHECKS:
            step = {"checks": comment.about or ("failed" if comment.body else "passed")}
        elif comment.kind in ACTIVITIES:
            step = {"activity": comment.kind, "by": comment.author}
        if point.holds(self.layout.on_pull.spread[True]):
            step["pull"] = True
        return step | self._assuming(move, point, move.told[0])

    def _finishing(self, move: Move, point: Point) -> Step:
        machine, _, outcome = move.event.partition(".")
        if outcome in inputs.RUN_OUTCOMES:
            return {"ran": outcome}
        if machine != names.PUBLISHING:
            return {"finish": outcome}
        return {"saving" if outcome in inputs.PUBLISHING_OUTCOMES["publish"] else "publishing": outcome}

    def _raising(self, move: Move, point: Point, told: Told) -> Step:
        step: Step = {"raise": told.send.name}
        if told.send == inputs.IMPORTED.send:
            step["command"] = self._sample(point).body or None
        else:
            step |= _aimed(told)
        return step | self._assuming(move, point, told)

    def _assuming(self, move: Move, point: Point, told: Told) -> Step:
        """The facts that the story's own forge would not bring about."""
        layout = self.layout
        assumed = [name for name, truth in told.facts.items() if point.holds(truth)]
        if move.is_question:
            for name, truth in facts.of_item(layout, Valuation(layout.space)).items():
                if point.holds(truth) != point.holds(move.given[name]):
                    assumed.append(str(Literal(name, not point.holds(truth))))
        if told.member is layout.arriving:
            natural = {"onLinkedPull", LATE}
            if move.kind is Kind.SETBACK and point.holds(layout.on_pull.spread[True]):
                assumed.append("onLinkedPull")
            if move.kind is Kind.COMMENT and not point.holds(layout.on_pull.spread[True]):
                natural |= {"afterClose", "firstRead"} if point.holds(layout.own_read.spread[FIRST]) else {"afterClose"}
            for name, truth in move.brought.items():
                if name in layout.rulebook.facts:
                    assumed.append(str(Literal(name, point.holds(truth))))
                elif name in layout.free_facts and name not in natural and point.holds(truth):
                    assumed.append(name)
            for name in layout.program.logins:
                is_same = point.holds(layout.same[Likeness(name, 0, layout.arriving.place)].spread[True])
                assumed.append(str(Literal(f"{name}.same", is_same)))
        return {"assume": assumed} if assumed else {}


def _rest(layout: Layout, stuck: Point) -> Step:
    lasting = [name for name, variable in layout.lasting.items() if stuck.holds(variable.spread[True])]
    return {"loop": "rest"} | ({"assume": lasting} if lasting else {})


def _aimed(told: Told) -> Step:
    return {"for": told.member.place} if told.member else {}


def _own_facts(layout: Layout, point: Point, now: Valuation) -> list[str]:
    own = {
        name: truth for name, truth in facts.of_item(layout, now).items() if name in (*layout.rulebook.facts, ASSIGNED)
    }
    return [str(Literal(name, point.holds(truth))) for name, truth in own.items()]


def _nested(settings: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for name, value in settings.items():
        *sections, key = name.split(".")
        section = config
        for each in sections:
            section = section.setdefault(each, {})
        section[key] = list(value) if isinstance(value, tuple) else value
    return config
