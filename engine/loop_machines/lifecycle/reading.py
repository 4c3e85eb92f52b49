"""Decisions on what a forge has shown: an item, and the comments that the ledger lacks."""

from collections.abc import Mapping

from loop_machines.core.interpreter import Input
from loop_machines.lifecycle import inputs, names, questions
from loop_machines.lifecycle.activities import undone_among
from loop_machines.lifecycle.draft import Draft, Occasion, ranks_of
from loop_machines.lifecycle.happenings import ItemRead, NewComments, ThreadsRead
from loop_machines.lifecycle.inheriting import Inheritance
from loop_machines.lifecycle.policy import holding
from loop_machines.lifecycle.stepping import tell


def item_read(draft: Draft, read: ItemRead) -> None:
    """Leaves the entry `current` exactly if its new comments are to be judged."""
    own, item = draft.own, read.item
    is_wanted = questions.would_watch(draft.policy, own, item)
    is_complete = read.is_whole or own.is_current
    own.current = is_wanted and is_complete
    if not (is_wanted or own.machines):
        return
    if is_wanted and not is_complete and not item.closed:
        return  # nothing is judged on part of a thread
    own.item = item
    own.pruned = own.pruned and not own.current
    facts = holding(closesMissing=read.closes_missing, closesIssue=read.closes)
    if read.closes and own.current:
        facts |= holding(vouched=any(names.VOUCHES in draft.policy.of_comment(item, each) for each in read.new))
    tell(draft, questions.on_observing(own), Occasion(facts, issue=own.imported_link or read.closes))
    own.imported_link = None
    if own.as_pinned != item:
        tell(draft, [inputs.EDITED])


def threads_read(draft: Draft, read: ThreadsRead) -> None:
    """An issue's comments and those of its linked pull requests are judged in one order."""
    inheritances = [Inheritance(draft, thread, read.recovered) for thread in read.threads]
    arrivals = [each for inherited in inheritances for each in _arrivals(draft, inherited, read.heard_since)]
    arrivals.sort(key=inputs.rank_of)
    earlier = sorted((each for inherited in inheritances for each in inherited.inputs()), key=inputs.rank_of)
    restored = {rank: control for inherited in inheritances for rank, control in inherited.restored.items()}
    for thread in read.threads:
        _note_read(draft, thread)
    if read.is_own_read or earlier or arrivals:
        tell(draft, [*earlier, *arrivals, inputs.CAUGHT_UP], Occasion(restored=restored))
    _tell_of_merge(draft)


def _arrivals(draft: Draft, inherited: Inheritance, heard_since: Mapping[str, float]) -> list[Input]:
    thread = inherited.thread
    entry = draft.record.on_thread(thread.thread)
    shared = holding(
        onLinkedPull=entry is not draft.own,
        onOwnPull=entry is draft.record.own_pull,
        afterClose=thread.was_closed,
    )
    arrivals, posts = [], set(thread.known_posts)
    undone = undone_among(thread.comments) if heard_since else set()
    for comment in sorted(thread.comments, key=lambda comment: comment.rank):
        context = shared | inherited.facts_of(comment) | holding(repeatedPost=comment.post in posts)
        is_first = not entry.sighted or comment.written < heard_since.get(comment.kind, 0)
        context |= holding(firstRead=is_first, recordedBefore=is_first and entry.control, undone=comment.key in undone)
        if comment.post:
            posts.add(comment.post)
        arrivals.append(draft.arrival(comment, context))
    return arrivals


def _note_read(draft: Draft, thread: NewComments) -> None:
    entry, own = draft.record.on_thread(thread.thread), draft.own
    entry.sighted, entry.imported = True, None
    ranks = ranks_of(thread.comments)
    if ranks:
        own.newest = max(*ranks, own.newest or ())


def _tell_of_merge(draft: Draft) -> None:
    """A linked pull request's merge goes to its issue, as its comments do."""
    record = draft.record
    if any(entry.item.merged for entry in record.entries) and not record.own.parent:
        facts = holding(
            pullsOpen=any(not pull.item.closed for pull in record.pulls),
            laterPull=not record.entries[-1].item.merged,
        )
        tell(draft, [inputs.MERGED], Occasion(facts))
