"""The bounded world. All of it at once is too large for seconds, so each scene explores a part of it exhaustively."""

from typing import NamedTuple

from loop_machines.lifecycle.inputs import TURN_OUTCOMES

MAX_DEPTH = 3
COUNTER_LIMIT = 2

ORDINARY, AMBIGUOUS, OVERLONG, WITH_TEXT = "ordinary", "ambiguous", "overlong", "start with text"
EVERY_COMMAND = "every command"


class Scene(NamedTuple):
    name: str
    covers: str
    kinds: tuple[str, ...]  # of comment
    also: frozenset[str] = frozenset()  # further things that may happen
    queue: int = 1  # comments unresolved at once
    outcomes: tuple[str, ...] = ()  # of a turn, beside success
    counting: frozenset[str] = frozenset()  # of RARE


# These count only in their own scene, since each multiplies every other.
RARE = frozenset({"turns", "fixes"})
_CONTROL = (ORDINARY, "start", "pause", "resume", "stop")

SCENES = (
    Scene(
        "people",
        "every kind of comment by authorized, unauthorized, deleted and own authors, before and after first sight; "
        "either item author; requireStartCommand on and off",
        (ORDINARY, AMBIGUOUS, OVERLONG, EVERY_COMMAND),
        frozenset({"strangers", "authors", "requireStart"}),
    ),
    Scene(
        "commands",
        "several comments in one read, late commands, commands with text, and commands from the terminal",
        (*_CONTROL, "cleanup", WITH_TEXT),
        frozenset({"together", "late", "terminal"}),
    ),
    Scene(
        "labels",
        "label, unlabel, close and reopen; either item author; requireStartCommand on and off",
        (*_CONTROL, "cleanup"),
        frozenset({"changes", "authors", "requireStart"}),
    ),
    Scene(
        "revivals",
        "loop retry after a give-up, while the item is labelled, unlabelled, closed and reopened",
        (ORDINARY, "start"),
        frozenset({"changes", "retry"}),
        outcomes=("failed",),
    ),
    Scene(
        "imports",
        "an imported record, with each spawn policy",
        (ORDINARY, "start", "pause"),
        frozenset({"import", "policies", "requireStart", "authors"}),
    ),
    Scene(
        "failures",
        "agent and workspace failure with two comments waiting, timers, a crash at any point, an upgrade, loop retry",
        _CONTROL,
        frozenset({"unready", "restart", "upgrade", "retry"}),
        queue=2,
        outcomes=("failed", "interrupted"),
    ),
    Scene(
        "setbacks",
        "a prompt taken but unanswered, a usage limit, spent credit, an occupied agent, a lost conversation",
        (ORDINARY, WITH_TEXT, "stop"),
        frozenset({"received", "occupied", "retry"}),
        outcomes=TURN_OUTCOMES[1:],
    ),
    Scene(
        "pauses",
        "a pause that meets each way in which a turn can end",
        (ORDINARY, "start", "pause"),
        outcomes=TURN_OUTCOMES[1:],
    ),
    Scene("brake", "the hourly limit on turns", _CONTROL, counting=frozenset({"turns"})),
    Scene("checks", "checks that fail and pass", _CONTROL, frozenset({"checks"}), counting=frozenset({"fixes"})),
    Scene(
        "links",
        "pull requests that name an issue or that loop opened; an action that fails",
        ("start",),
        frozenset({"links", "authors", "requireStart", "trip"}),
    ),
    Scene(
        "publishing",
        "each outcome of saving, pushing, opening and comparing, while turns go on; a retry, a restart, a dismissal",
        (ORDINARY, "start", "stop"),
        frozenset({"publishing", "retry", "restart", "dismiss"}),
    ),
    Scene(
        "posting",
        "each outcome of a post; a retry, a restart, a dismissal",
        (),
        frozenset({"posting", "retry", "restart", "dismiss"}),
    ),
    Scene(
        "withdrawals",
        "two comments that are withdrawn at any point, or are about different branches",
        (ORDINARY, "start"),
        frozenset({"withdrawals", "branches", "outdated"}),
        queue=2,
        outcomes=("failed", "interrupted", "spent"),
    ),
    Scene(
        "endings",
        "a merge, a repository that is taken away, and a ledger that is behind loop's own posts",
        (*_CONTROL, "cleanup"),
        frozenset({"changes", "merges", "removal", "recall"}),
    ),
)


def scenes(depth: int) -> list[Scene]:
    """Depth 2 lets one more comment wait. Depth 3 adds every failure, and changes to the item, to every scene."""
    deeper = [scene._replace(queue=scene.queue + (depth > 1)) for scene in SCENES]
    if depth < MAX_DEPTH:
        return deeper
    return [
        scene._replace(
            also=scene.also | {"changes", "unready", "restart", "upgrade", "retry"},
            outcomes=tuple(dict.fromkeys((*scene.outcomes, "failed", "interrupted"))),
        )
        for scene in deeper
    ]
