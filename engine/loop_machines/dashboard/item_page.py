"""What one item's page shows."""

from typing import Any, NamedTuple

from markupsafe import Markup

from loop_machines.daemon.writer import Writer
from loop_machines.dashboard import diagram, text
from loop_machines.dashboard.lighting import lit_by
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import CHECKS, WRITTEN, Comment
from loop_machines.lifecycle.events import RuleFired
from loop_machines.lifecycle.receipts import visible_text
from loop_machines.lifecycle.record import GIVEN_UP, OPEN, Entry
from loop_machines.ports.store import PastTurn
from loop_machines.reference.states import in_reading_order
from loop_machines.views import causes, turns, why
from loop_machines.views.timeline import Moment, Said, moments_of

MOMENTS_SHOWN, LINES_SHOWN, LONGEST_LINE = 100, 200, 2000
_NOBODY = {CHECKS: "Checks"}


class Tail(NamedTuple):
    lines: dict[str, Markup]  # as HTML, by their places
    has_earlier: bool
    is_cut: bool  # a line of it is


class ItemPage:
    def __init__(self, writer: Writer, entry: Entry, selected: str) -> None:
        self.writer, self.ledger, self.entry, self.selected = writer, writer.ledger, entry, selected
        self.owner, self.policy = writer.ledger.items.owner(entry), writer.policy.of(entry.ref.repo)
        self.about, self.faults = why.about_item(writer, entry), causes.faults_of(self.ledger, self.owner)
        self.moments = moments_of(self.ledger, self.owner)
        self.said = [moment for moment in self.moments if isinstance(moment, Said)]

    def values(self, page: int | None) -> dict[str, Any]:
        """Pages count from the oldest, so that what is being read stays put. With none, the last two are shown."""
        pages = max(1, -(-len(self.moments) // MOMENTS_SHOWN))
        page = page and min(page, pages)
        start = ((page or max(1, pages - 1)) - 1) * MOMENTS_SHOWN
        shown = self.moments[start : start + MOMENTS_SHOWN if page else None]
        return {
            "about": self.about,
            "owner": self.owner,
            "pulls": [each for each in self.ledger.items.family(self.owner) if each.item.pull],
            "checks": self._checks(),
            "policies": self.policy.rulebook.policies,
            "selected": self.selected,
            "diagrams": self._diagrams(),
            "timeline": list(map(self._shown, shown)),
            "earlier": start,
            "earlier_page": start // MOMENTS_SHOWN,
            "later": len(self.moments) - start - len(shown),
            "page": page,
        }

    def _checks(self) -> dict[int, Comment]:
        """By pull request, the last verdict that loop heard."""
        comments = [each.stored.comment for each in self.said if each.stored.comment]
        return {comment.thread: comment for comment in comments if comment.kind == CHECKS}

    def _diagrams(self) -> list[diagram.Diagram]:
        decisions = [decision for each in self.said if each.stored.key == self.selected for decision in each.decisions]
        machines = {machine: lit_by(machine, decisions) for machine in in_reading_order(self.policy.rulebook.program)}
        return [diagram.draw(machine, {}, lit) for machine, lit in machines.items() if lit.states]

    def _shown(self, moment: Moment) -> dict[str, Any]:
        if isinstance(moment, Said):
            return self._comment(moment)
        if isinstance(moment, RuleFired):
            return {"change": moment}
        fault = self._fault_at(moment.ended)
        return {
            "turn": moment,
            "worker": turns.worker_of(self.writer.policy.config, moment),
            "tail": self._tail(moment),
            "fault": fault,
            "is_last": self.faults[-1:] == [fault],
        }

    def _comment(self, said: Said) -> dict[str, Any]:
        stored, comment = said.stored, said.stored.comment
        state = self.policy.rulebook.program.machines[names.COMMENT].states.get(stored.state)
        is_edited = comment and comment.judged_body is not None
        return {
            "stored": stored,
            "comment": comment,
            "thread": said.thread.ref.number if said.thread.id != self.owner.id else None,
            "author": _author_of(comment),
            "body": visible_text((comment.judged_body if is_edited else comment.body) or "") if comment else "",
            "edit": comment.body if comment and is_edited else None,
            "is_deleted": stored.deleted and comment and comment.kind in WRITTEN,
            "decisions": said.decisions,
            "reason": self.ledger.history.reason(stored.reason),
            "causes": self._causes(said),
            "next": self.about["next"] if stored.listing == OPEN else [state.next] if state and state.next else [],
        }

    def _causes(self, said: Said) -> list[str]:
        if said.stored.listing == OPEN:
            waits = [state for state in self.about["states"] if state["until"] and state["next"]]
            return [*self.about["troubles"], *(f"{each['means']} That ends at {each['until']}." for each in waits)]
        is_given_up = said.stored.listing == GIVEN_UP and said.decisions
        fault = self._fault_at(said.decisions[-1].at) if is_given_up else None
        past = [moment for moment in self.moments if isinstance(moment, PastTurn)]
        return [f"Its last attempt failed because {fault.told(self.policy.config, past)}"] if fault else []

    def _fault_at(self, moment: float | None) -> causes.TurnFault | None:
        return next((fault for fault in self.faults if fault.is_at(moment)), None)

    def _tail(self, turn: PastTurn) -> Tail:
        lines, has_earlier = turns.tail(self.writer.policy.config, turn, LINES_SHOWN)
        texts = [line.text if len(line.text) <= LONGEST_LINE else f"{line.text[:LONGEST_LINE]}…" for line in lines]
        shown = dict(zip((line.place for line in lines), text.coloured(texts), strict=True))
        return Tail(shown, has_earlier, is_cut=any(len(line.text) > LONGEST_LINE for line in lines))


def _author_of(comment: Comment | None) -> str:
    if not comment:
        return "A comment whose text is pruned"
    return "loop" if comment.post else comment.author or _NOBODY.get(comment.kind, "A deleted account")
