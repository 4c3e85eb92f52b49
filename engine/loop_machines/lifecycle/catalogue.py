"""Every event that the log can hold."""

from typing import NamedTuple


class Kind(NamedTuple):
    level: str
    means: str
    fields: tuple[str, ...] = ()


LEVELS = ("info", "warning", "error")
OUTCOMES = (
    "awaiting-start",
    "session-paused",
    "control-executed",
    "control-rejected",
    "control-ambiguous",
    "withdrawn",
)

EVENTS = {
    "poll.cycle": Kind(
        "info",
        "One cycle over all repositories. Idle ones are pruned after an hour.",
        ("items_seen", "spawns", "comments_forwarded"),
    ),
    "poll.comment_forwarded": Kind("info", "A comment went into a turn.", ("comment_id", "actor", "attempt")),
    "poll.comment_settled": Kind(
        "info",
        "A comment was refused on purpose, withdrawn, or consumed as a command. It is never retried or replayed. "
        f"`outcome` is one of {', '.join(f'`{outcome}`' for outcome in OUTCOMES)}.",
        ("comment_id", "actor", "outcome", "will_retry"),
    ),
    "poll.comment_failed": Kind("error", "A comment was given up.", ("comment_id", "attempts", "will_retry")),
    "poll.spawn_failed": Kind("error", "An opening turn was given up.", ("attempts", "will_retry")),
    "poll.rearmed": Kind("info", "Given-up comments are pending again.", ("comments",)),
    "poll.unauthorized": Kind("warning", "The item's author withholds a start. Said once.", ("actor", "remedy")),
    "poll.failed": Kind(
        "error", "A repository or an item could not be read. Said once until it recovers.", ("detail",)
    ),
    "poll.renamed": Kind("warning", "A repository has another name. Its records follow it.", ("detail",)),
    "poll.login_reused": Kind(
        "warning", "An authorized login is now another account, which is not heard.", ("detail",)
    ),
    "dispatch.dropped": Kind(
        "info",
        "Work did not go to an agent. `awaiting-start` and `session-paused` are refusals, which settle the comment. "
        "`session-occupied`, `session-vanished`, `usage-limit`, `daily-budget`, "
        "`spawn-policy` and `work-item-not-found` settle nothing.",
        ("reason",),
    ),
    "dispatch.failed": Kind("warning", "A turn or its workspace failed.", ("reason", "detail")),
    "report.ignored": Kind("warning", "The agent's report was not in the right form.", ("detail",)),
    "control.command": Kind("info", "A command was executed.", ("actor", "command")),
    "control.rejected": Kind("warning", "A command was rejected.", ("actor", "command", "reason")),
    "control.ambiguous": Kind("warning", "A comment held different commands.", ("actor", "commands")),
    "session.spawned": Kind("info", "A session began."),
    "session.paused": Kind("info", "A session was paused."),
    "session.resumed": Kind("info", "A paused session is live again."),
    "session.closed": Kind("info", "A session ended."),
    "session.cleaned": Kind("info", "The workspace is to be released."),
    "thread.posted": Kind("info", "A reply, or the notice of this name, is on the thread.", ("name",)),
    "thread.delayed": Kind("warning", "A post or a label waits, and is tried again.", ("detail",)),
    "thread.kept": Kind("error", "The forge refused a post or a label, which is kept for `loop retry`.", ("detail",)),
    "work.delayed": Kind("warning", "A push or a new pull request waits, and is tried again.", ("detail",)),
    "work.kept": Kind("error", "Work could not be published, and is kept for `loop retry`.", ("reason", "detail")),
    "work.unverified": Kind("warning", "`workspace.verify` failed.", ("detail",)),
    "work.published": Kind("info", "The item's branch was pushed.", ("detail",)),
    "worker.present": Kind("info", "A worker has come, or come back.", ("worker",)),
    "worker.away": Kind("warning", "A worker has fallen silent.", ("worker",)),
    "worker.chosen": Kind("info", "The item's turns go to this worker.", ("worker",)),
    "worker.left": Kind(
        "warning", "The item has left a worker that is lost or drained, or on which it could not begin.", ("worker",)
    ),
    "action.failed": Kind("error", "A commit, a release, a `run` or a notice's template failed.", ("detail",)),
    "machine.note": Kind("info", "A rule's `note`.", ("detail",)),
    "machine.unhandled": Kind("error", "No rule took an event, which was dropped.", ("detail",)),
    "machine.proving": Kind("warning", "An edit is being proved, and the former rules go on until it is."),
    "machine.loaded": Kind("info", "Edited machines or config went live."),
    "machine.refused": Kind("error", "An edit was refused, and the last good version goes on.", ("detail",)),
}
