"""Watches the checks of a pull request that a session owns, only until its head commit has a verdict."""

from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.reader import CHECKS, LAG
from loop_machines.adapters.github.shapes import check_result, pull_summary, to_verdict
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Listener, Reading
from loop_machines.ports.store import Store

NO_CHECKS_SECONDS, LONGEST_SECONDS = 600, 86400
_HEAD = "head"  # remembered among the item's pages: the commit, and whether it is done with


def follow_checks(client: Client, ledger: Store, path: str, ref: Ref, listener: Listener) -> None:
    inbox, entry, now = ledger.inbox, ledger.items.find(ref), client.server_now()
    since = inbox.watched_since(ref, CHECKS)
    if not (entry and entry.watched and entry.item.pull and listener.wants_checks(entry)):
        if since:
            inbox.unwatch(ref, CHECKS)
        return
    pages = Pages(client, inbox, ref)
    sha = pages.one(f"{path}/pulls/{ref.number}", pull_summary)["sha"]
    known, done = inbox.page(ref, _HEAD) or ("", False)
    if sha == known and done:
        pages.save()
        return
    since = since if since and sha == known else now
    results, readable = [], False
    for tail, within in (("check-runs", "check_runs"), ("status", "statuses")):
        try:
            walk = pages.walk(f"{path}/commits/{sha}/{tail}", 100, check_result, within)
            results += [result for page in walk for result in page.summary]
            readable = True
        except Refused:  # the token may be allowed one kind, or neither
            continue
    failures = [report for _, report in results if report]
    # Checks register one by one, so an early pass may not be the last word.
    decided = results and all(finished for finished, _ in results) and (failures or now >= since + LAG)
    done = decided or not readable or now > since + (LONGEST_SECONDS if results else NO_CHECKS_SECONDS)
    with ledger.transaction():
        if sha != known:
            inbox.forget_pages(ref, "/commits/")
        pages.learnt[_HEAD] = [sha, bool(done)]
        pages.save()
        if done:
            inbox.unwatch(ref, CHECKS)
        else:
            inbox.watch(ref, CHECKS, since)
        if decided:
            listener.take(Reading(entry.item, [to_verdict(entry.item, sha, failures, now)]))
