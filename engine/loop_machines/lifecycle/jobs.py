"""What a decision asks to have done. A job's tag and fields are its stored form."""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.receipts import Receipt
from loop_machines.lifecycle.record import StatusComment

Lane = Literal["work", "publishing", "thread", "reaction", "status", "local"]  # an item's jobs in one lane run in order

Hold = Literal["", "stalled", "resend", "kept"]  # only a rule of the posting machine moves a stalled or kept post
FREE: Hold = ""
STALLED: Hold = "stalled"  # it failed, and its lane waits behind it
RESEND: Hold = "resend"  # it may go, even if an earlier try is in doubt
KEPT: Hold = "kept"  # set aside, so that its lane goes on

REPLY = "reply"  # the name of the post that holds the agent's answer


class PullText(Struct, frozen=True):
    title: str
    body: str
    warning: str = ""  # stands above the body, and is kept true even when a person has edited that


class _Job(Struct, frozen=True, rename="camel", tag_field="action"):
    lane: ClassVar[Lane]


class Prepare(_Job, frozen=True, tag="prepare"):
    lane = "work"
    stays: bool = False  # with no comment, it is for the last turn's workspace


class RunTurn(_Job, frozen=True, tag="turn"):
    lane = "work"
    id: str
    conversation: str | None  # None opens a new one
    template: str
    values: dict[str, Any]  # the template's variables, as far as the decision knows them
    comments: list[str]  # keys
    earlier: list[str]  # the URLs of comments that the agent has already
    threads: list[int]  # where they all were written
    checkout: str = ""  # the home of its workspace, if not the item's own
    checkout_template: str = ""
    instructions: list[str] = []  # templates whose text follows the prompt
    agent: str = ""  # empty for the usual one
    is_aside: bool = False  # its conversation is not the session's


class Publish(_Job, frozen=True, tag="publish"):
    lane = "work"
    subject: int = 0  # the item whose workspace it is, if not its own
    message: str = ""  # that the agent reported for the commit
    verifies: bool = True  # otherwise it saves what the last one committed, and could not verify
    has_command: bool = False  # to verify with, when it was asked for


class Release(_Job, frozen=True, tag="release"):
    lane = "work"


class Push(_Job, frozen=True, tag="push"):
    lane = "publishing"


class WriteOff(_Job, frozen=True, tag="writeOff"):
    lane = "publishing"


class OpenPull(_Job, frozen=True, tag="openPull"):
    lane = "publishing"
    text: PullText


class Compare(_Job, frozen=True, tag="compare"):
    lane = "publishing"
    fetches: bool = False


class SendPost(_Job, frozen=True, tag="post"):
    lane = "thread"
    name: str  # a notice's, or REPLY
    thread: int
    body: str
    key: str
    receipt: Receipt | None = None
    answers: str = ""  # the key of an inline comment, in whose thread it goes


class Describe(_Job, frozen=True, tag="describe"):
    lane = "thread"
    pull: int
    text: PullText


class SetDraft(_Job, frozen=True, tag="draft"):
    lane = "thread"
    pull: int
    is_draft: bool


class SetLabel(_Job, frozen=True, tag="label"):
    lane = "thread"
    name: str
    present: bool
    thread: int = 0  # if not the item's own


class React(_Job, frozen=True, tag="react"):
    lane = "reaction"
    comment: CommentId
    reaction: str
    after: str = ""  # the key of a post from the same decision, which must be out first


class Retract(_Job, frozen=True, tag="retract"):
    lane = "reaction"
    comment: CommentId


class ShowStatus(_Job, frozen=True, tag="status"):
    lane = "status"
    former: StatusComment | None = None  # an earlier session's, in place of the item's own


class AwaitChecks(_Job, frozen=True, tag="awaitChecks"):
    lane = "local"
    pull: int


class RunCommand(_Job, frozen=True, tag="run"):
    lane = "local"
    argv: list[str]
    machine: str = ""  # that awaits its answer


class FindPulls(_Job, frozen=True, tag="findPulls"):
    lane = "local"


PublishingStep = Push | OpenPull | Compare
Writing = SendPost | SetLabel | Describe | SetDraft  # the posting machine hears what comes of each
Job = (
    Prepare
    | RunTurn
    | Publish
    | Release
    | PublishingStep
    | WriteOff
    | Writing
    | React
    | Retract
    | ShowStatus
    | AwaitChecks
    | RunCommand
    | FindPulls
)


def is_verification(job: Job) -> bool:
    return isinstance(job, Publish) and job.has_command


class CancelTurns(Struct, frozen=True):
    pass


class MovePosts(Struct, frozen=True):
    held: Hold
    to: Hold


class DropPosts(Struct, frozen=True):
    pass


Amendment = CancelTurns | MovePosts | DropPosts  # to the jobs that are already in the outbox
