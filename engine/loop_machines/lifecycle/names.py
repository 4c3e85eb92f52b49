"""Every name from the machine files that Python relies on. A rulebook that lacks one does not load."""

from typing import Literal, NamedTuple


class Needed(NamedTuple):
    kind: Literal["machine", "flag", "counter", "tag", "definition", "prompt", "notice"]
    name: str
    file: str  # the bundled one that has it
    purpose: str  # completes "loop needs it to ..."
    per_comment: bool = False
    machine: str = ""  # for a tag, the one that must have a state with it


NEEDED: list[Needed] = []


def _need(needed: Needed) -> str:
    NEEDED.append(needed)
    return needed.name


def _machine(name: str, per_comment: bool = False) -> str:
    return _need(Needed("machine", name, f"{name}.yaml", "raise its events", per_comment))


def _tag(name: str, machine: str, purpose: str) -> str:
    return _need(Needed("tag", name, f"{machine}.yaml", purpose, machine=machine))


COMMENT = _machine("comment", per_comment=True)
DELIVERY = _machine("delivery", per_comment=True)
ITEM = _machine("item")
SESSION = _machine("session")
TURN = _machine("turn")
LINK = _machine("link")
CHECKS = _machine("checks")
PUBLISHING = _machine("publishing")
POSTING = _machine("posting")
VERIFICATION = _machine("verification")
READINESS = _machine("readiness")

WATCHED = _need(Needed("flag", "watched", "item.yaml", "know which threads to read"))
OPENING = _need(Needed("flag", "opening", "turn.yaml", "report an opening turn's attempts"))
OPENING_FAILED = _need(Needed("flag", "openingFailed", "session.yaml", "report an opening turn that was given up"))
ATTEMPTS = _need(Needed("counter", "attempts", "delivery.yaml", "report a comment's attempts", per_comment=True))
FAILURES = _need(Needed("counter", "failures", "turn.yaml", "report an opening turn's attempts"))

ACTIVE = _tag("active", SESSION, "know which items have a session")
GIVEN_UP = _tag("givenUp", COMMENT, "tell a given-up comment from one that waits")
LINKABLE = _tag("linkable", LINK, "know when to look for a closing keyword")
NEEDS_OPERATOR = _tag("needsOperator", PUBLISHING, "fail `loop status` for work that is kept")

SELECTED = _need(Needed("definition", "selected", "item.yaml", "know whether to list items that lack the label"))
VOUCHES = _need(Needed("definition", "vouches", "link.yaml", "give the fact `vouched`"))
CHECKOUT_PROMPT = _need(Needed("prompt", "checkout", "prompts.yaml", "give prompts the variable of that name"))
PULL_NOTICE = _need(Needed("notice", "pull-body", "notices.yaml", "write a pull request's body"))
WARNING_NOTICE = _need(Needed("notice", "pull-warning", "notices.yaml", "put a warning above that body"))
STATUS_NOTICE = _need(Needed("notice", "status-comment", "notices.yaml", "keep the status comment up to date"))
ANNOUNCE_NOTICE = _need(Needed("notice", "announce", "notices.yaml", "perform the action of that name"))

CONTROLS = ("start", "pause", "resume", "stop", "cleanup")  # the commands that a record's readers know; none need exist
DEFAULT_BRIEF = "start"  # the command whose prompt an agent gets when none ran `brief`; it need not exist
