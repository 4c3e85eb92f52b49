"""What the promises see at one moment. It is written once, for one history and for all histories together.

A truth is anything with `&`, `|` and `~`: in a story 0 or -1, and in a proof the set of situations where it holds.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from loop_machines.check.promises import COMMENT, ITEM, Cases, Invariant, Memory, Promises, Traits
from loop_machines.core.model import Literal


class _Logical(Protocol):
    def __and__(self, other: Self, /) -> Self: ...

    def __or__(self, other: Self, /) -> Self: ...

    def __invert__(self) -> Self: ...


T = TypeVar("T", bound=_Logical)


class Memories(Protocol[T]):
    """The item's, or one comment's."""

    def holds(self, memory: Memory) -> T: ...

    def update(self, memory: Memory, ends: T, counts: T) -> None: ...


@dataclass
class Followed(Generic[T]):
    """A comment that is unresolved, or was until this moment."""

    present: T
    seen: Mapping[str, T]  # how the record lists it, the event if that is for it, and what was done with it in hand
    has: Callable[[Traits], T]
    memories: Memories[T]


@dataclass
class View(Generic[T]):
    """The observations that hold for the item, or for one comment."""

    no: T
    seen: dict[str, T]
    comment: Followed[T] | None = None

    @property
    def about(self) -> str:
        return COMMENT if self.comment else ITEM

    def all_of(self, literals: Iterable[Literal]) -> T:
        no = self.no
        found = self.comment.present if self.comment else ~no
        for name, wanted in literals:
            truth = self.seen.get(name, no)
            found &= truth if wanted else ~truth
            if found == no:
                break
        return found

    def any_of(self, cases: Cases) -> T:
        found = self.no
        for case in cases:
            truth = self.all_of(case.changing)
            if truth != self.no:
                found |= truth & self.comment.has(case.traits) if self.comment and case.traits else truth
        return found

    def breaks(self, invariant: Invariant) -> T:
        found = self.any_of(invariant.never) if invariant.about == self.about else self.no
        return found if found == self.no else found & ~self.any_of(invariant.unless)

    def shows(self, invariant: Invariant) -> T:
        return self.any_of(invariant.sometimes) if invariant.about == self.about else self.no


@dataclass
class Judge(Generic[T]):
    promises: Promises
    no: T

    def views(
        self,
        facts: Mapping[str, T],
        happened: Mapping[str, T] | None,
        memories: Memories[T],
        comments: Sequence[Followed[T]],
    ) -> list[View[T]]:
        """Brings the memories up to date with what `happened`. With None, it only looks, between two moments."""
        item = View(self.no, {**facts, **(happened or {})})
        shared = {**facts, **self._recalled(item, memories, is_moment=happened is not None)}
        views, so_far = [], dict.fromkeys((memory.name for memory in self.promises.memories[COMMENT]), self.no)
        for comment in comments:
            earlier = {f"earlier {name}": truth for name, truth in so_far.items()}
            view = View(self.no, {**shared, **comment.seen, **earlier}, comment)
            recalled = self._recalled(view, comment.memories, is_moment=happened is not None)
            so_far = {name: truth | comment.present & recalled[name] for name, truth in so_far.items()}
            views.append(view)
        item.seen |= {f"some {name}": truth for name, truth in so_far.items()}
        return [*views, item]

    def _recalled(self, view: View[T], memories: Memories[T], is_moment: bool) -> dict[str, T]:
        """Each memory sees all the others as they were, and those above it as they now are."""
        declared = self.promises.memories[view.about]
        recalled = {f"was {memory.name}": memories.holds(memory) for memory in declared}
        view.seen |= recalled
        for memory in declared:
            if is_moment:
                memories.update(memory, view.any_of(memory.until), view.any_of(memory.start))
            recalled[memory.name] = view.seen[memory.name] = memories.holds(memory)
        return recalled
