"""Actions on a session and its turns."""

from loop_machines.core.model import Verb
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.actions.declaring import Act, action
from loop_machines.lifecycle.comments import TERMINAL, Comment
from loop_machines.lifecycle.events import TurnBegan
from loop_machines.lifecycle.jobs import CancelTurns, Prepare, RunTurn
from loop_machines.lifecycle.record import LOCAL, ControlRecord, PinnedText
from loop_machines.lifecycle.times import iso

INCLUDE = "include"
MENTION = "mention"
_PREPARED = ("turn.ready", "turn.unready", "turn.outdated", "turn.occupied", "turn.overspent")
_OUTCOMES = tuple(f"turn.{name}" for name in inputs.TURN_OUTCOMES)


# It goes first, since each post's receipt tells how the whole step ended.
@action(
    "record",
    Verb("Makes the command in hand the item's control record.", per_member=True, apply=inputs.note_recorded),
    goes_first=True,
)
def record(act: Act) -> None:
    own, comment, member = act.draft.own, act.comment, act.effect.member
    if comment:
        source = "cli" if comment.kind == TERMINAL else "comment"
        own.control = ControlRecord(
            command=act.command, source=source, actor=comment.author, requested_at=iso(comment.written)
        )
    elif member and member.rank in act.occasion.restored:
        own.control = act.occasion.restored[member.rank]


@action(
    "recordStart",
    Verb(
        "Records `start` as the item's command, on the word of a comment or an activity that does not give it.",
        per_member=True,
        apply=inputs.note_recorded,
    ),
    goes_first=True,
)
def record_start(act: Act) -> None:
    own, comment = act.draft.own, act.comment
    if comment:
        own.brief = own.brief if act.command else names.DEFAULT_BRIEF
        own.control = ControlRecord(
            command=names.DEFAULT_BRIEF, source="comment", actor=comment.author, requested_at=iso(comment.written)
        )


@action("brief", Verb("Makes the command's `prompt` the `brief` of later prompts.", per_member=True))
def brief(act: Act) -> None:
    member = act.effect.member
    restored = act.occasion.restored.get(member.rank) if member and not act.comment else None
    act.draft.own.brief = restored.command if restored else act.command


@action("pin", Verb("The agent reads the item's title and body as they now are, until the next `pin`."))
def pin(act: Act) -> None:
    own = act.draft.own
    own.pinned = PinnedText(own.item.title, own.item.body)


@action("prepare", Verb("Gets a slot and the workspace.", answers=_PREPARED, lane=Prepare.lane))
def prepare(act: Act) -> None:
    act.draft.own.first_home = act.draft.own.home
    if not act.draft.policy.config.workers.temporal:
        act.draft.record.place(LOCAL)
    act.draft.jobs.append(Prepare(stays=bool(act.beside("stay"))))


@action("stay", Verb("The turn that this step prepares has the last turn's workspace, unless it takes a comment."))
def stay(act: Act) -> None:
    """`prepare` looks for it."""


@action(INCLUDE, Verb("Puts the comment's text in the turn that this step begins.", per_member=True))
def include(act: Act) -> None:
    """The turn looks for it."""


@action(MENTION, Verb("Counts the comment as part of that turn, without its text.", per_member=True))
def mention(act: Act) -> None:
    """The turn looks for it."""


@action(
    "openConversation",
    Verb("Runs a turn with this prompt in a new conversation.", "prompt", answers=_OUTCOMES, lane=RunTurn.lane),
)
def open_conversation(act: Act) -> None:
    _run(act, conversation=None)


@action(
    "runTurn",
    Verb("Runs a turn with this prompt in the same conversation.", "prompt", answers=_OUTCOMES, lane=RunTurn.lane),
)
def run_turn(act: Act) -> None:
    _run(act, act.draft.own.conversation)


@action(
    "consult",
    Verb(
        "Runs a turn with this prompt outside the session's conversation. Its final message becomes `advice`.",
        "prompt",
        answers=_OUTCOMES,
        lane=RunTurn.lane,
    ),
)
def consult(act: Act) -> None:
    _run(act, conversation=None, is_aside=True)


@action("agent", Verb("The turn that this step begins is taken by this agent. Of several, the last counts.", "agent"))
def agent(act: Act) -> None:
    """The turn looks for it."""


@action("instruct", Verb("Adds this prompt to that of the turn that this step begins.", "prompt"))
def instruct(act: Act) -> None:
    """The turn looks for it."""


@action(
    "endTurn",
    Verb(
        "Ends any turn or preparation, whose outcome is then not raised.",
        cancels=("prepare", "openConversation", "runTurn"),
    ),
)
def end_turn(act: Act) -> None:
    act.draft.jobs.append(CancelTurns())


@action(
    "leaveWorker",
    Verb("The item's next turn goes to any worker. One that is under way ends as `turn.vanished`, and is not heard."),
)
def leave_worker(act: Act) -> None:
    if act.draft.own.worker:
        act.draft.log("worker.left", worker=act.draft.own.worker)
        act.draft.record.place(None)


def _comments(act: Act, name: str) -> list[Comment]:
    comments = [each.comment for each in act.beside(name)]
    return [comment for comment in comments if comment]


def _run(act: Act, conversation: str | None, is_aside: bool = False) -> None:
    draft, own, policy = act.draft, act.draft.own, act.draft.policy
    included, mentioned = _comments(act, INCLUDE), _comments(act, MENTION)
    subject, checked_out = act.occasion.subject or own, act.occasion.checked_out
    command = policy.commands.get(own.brief or names.DEFAULT_BRIEF)
    values = act.template_values() | {
        "brief": command.prompt if command else "",
        "reportFault": own.report_fault,
        "advice": own.advice,
        "branch": checked_out.branch,
        "base": checked_out.base,
        "pullTemplate": checked_out.pull_template,
        "conflicts": list(checked_out.conflicts),
        "warnings": list(checked_out.warnings),
        "leftOut": list(checked_out.left_out),
        "moved": subject is not draft.record.with_id(own.subject),
    }
    named = next((each.argument for each in reversed(act.beside("agent"))), "")
    own.agent = own.agent if is_aside else named
    own.subject = 0 if subject is own else subject.id
    turn = RunTurn(
        id=str(draft.new_id()),
        conversation=conversation,
        template=policy.rulebook.prompts[act.argument],
        values=values,
        comments=[comment.key for comment in included],
        earlier=[comment.url for comment in mentioned],
        threads=list(dict.fromkeys(comment.thread for comment in [*mentioned, *included])),
        checkout=subject.home,
        checkout_template=policy.rulebook.prompts[names.CHECKOUT_PROMPT],
        instructions=[policy.rulebook.prompts[each.argument] for each in act.beside("instruct")],
        agent=named,
        is_aside=is_aside,
    )
    draft.jobs.append(turn)
    draft.events.append(TurnBegan(turn.id, policy.config.with_agent(named).agent.kind))
