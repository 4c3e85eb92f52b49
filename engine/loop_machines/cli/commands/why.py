"""`loop why`. It asks the forge only about what the ledger has never seen."""

import time
from typing import TYPE_CHECKING, Any

import click

from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import Styled, json_option, one_line, say, say_json, warn
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.comments import WRITTEN
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.views.advice import naming

if TYPE_CHECKING:
    from loop_machines.daemon.writer import Writer


Json = dict[str, Any]
_DECISIONS_SHOWN = 25


@click.command()
@ref_argument
@json_option
@click.pass_obj
def why(context: Context, ref: str, as_json: bool) -> None:
    """Explain an item, or a comment by its URL: each rule that fired, its facts, and what to do next."""
    answer = _explanation(context, ref)
    if as_json:
        say_json(answer)
    else:
        _print_explanation(answer)


def _explanation(context: Context, text: str) -> Json:
    from loop_machines.lifecycle.record import Entry
    from loop_machines.views import status
    from loop_machines.views.why import about_comment, about_item

    target = context.target(text)
    ref = target.ref
    key = target.comment_key
    config = context.config
    ledger = context.ledger()
    writer = context.writer(ledger)
    entry = ledger.items.find(ref)
    problems = status.daemon_problems(ledger, config, time.time(), ref.repo)
    answer: Json = {"ref": str(ref), "watched": False, "summary": "", "next": [], "problems": problems}
    if ref.repo not in config.repositories:
        advice = f"Add it at {config.where('repositories')}."
        return answer | {
            "summary": f"{ref.repo} is not among the repositories, so it is not watched.",
            "next": [advice],
        }
    if not (entry and entry.machines):
        try:
            item = _look_up(writer, ref)
        except (Failure, Invalid) as error:
            label = config.of(ref.repo).routing.auto_execute_label
            unread = "loop has not read it, so it was not watched at the last cycle"
            summary = f"{unread}. {config.site.name} could not say more: {error}"
            return answer | {"summary": summary, "next": [f"See that it is open and has the label {label!r}."]}
        if not item:
            return answer | {"summary": f"{config.site.name} has no such item, or the token cannot see it."}
        entry = Entry(item)
    answer |= about_item(writer, entry)
    if not answer["watched"]:
        answer["summary"] = "It is not watched, so nothing on it is recorded or executed."
    elif not entry.machines:
        answer["summary"] = "It will be watched, but loop has not read it yet. The next cycle does."
    keys = [key, *(f"{kind}:{key.partition(':')[2]}" for kind in WRITTEN)] if key else []  # an anchor may fit any
    found = ledger.comments.among(entry.id, keys)
    stored = next((found[each] for each in keys if each in found), None)
    if stored:
        comment = about_comment(writer, entry, stored)
        answer |= {"comment": comment, "decisions": comment["decisions"], "summary": ""}
        if comment["next"]:
            answer["next"] = [comment["next"]]
    elif key and not answer["summary"]:
        health = status.health(ledger, config, time.time())
        summary = f"loop has not seen that comment. Its last cycle was {health['lastCycle'] or 'never'}."
        advice = "The next cycle reads it. A pending or empty review, and a deleted comment, are never seen."
        answer |= {"summary": summary, "decisions": [], "states": [], "standing": [], "next": [advice]}
    return answer


def _look_up(writer: "Writer", ref: Ref) -> Item | None:
    from loop_machines.cli.lone_forge import lone_accounts

    return lone_accounts(writer.policy.config).of(ref.repo).look_up(ref)


def _print_explanation(answer: Json) -> None:
    say(Styled(answer["ref"].rpartition(":")[2], "bold"), f"  {one_line(answer.get('title', ''), 80)}")
    if answer["summary"]:
        say(answer["summary"])
    if answer.get("linkedTo"):
        say(f"It belongs to the session of {answer['linkedTo']}.")
    if answer.get("worker"):
        say(f"Its worker is {answer['worker']}.")
    _print_past(answer)
    _print_present(answer)
    _print_next(answer)


def _print_past(answer: Json) -> None:
    comment = answer.get("comment")
    decisions = answer.get("decisions", [])
    heading = "\nWhat happened"
    if len(decisions) > _DECISIONS_SHOWN:
        heading += f" (the last {_DECISIONS_SHOWN} of {len(decisions)}; --json has all)"
    if decisions or comment:
        say(Styled(heading, "bold"))
    for decision in decisions[-_DECISIONS_SHOWN:]:
        _print_decision(decision, f"{decision['at']}  ", "" if comment else decision["comment"])
    if comment and not decisions:
        say(f"  {comment['why']}\n      ", Styled(f"{comment['rule']}; earlier steps were pruned", "dim"))


def _print_present(answer: Json) -> None:
    comment = answer.get("comment")
    states = [comment] if comment else []
    standing = []
    if not comment or comment["waiting"]:
        states += answer.get("states", [])
        standing = answer.get("standing", [])
    if states or standing:
        say(Styled("\nNow", "bold"))
    for state in states:
        say(
            f"  {state['machine']} is ",
            Styled(state["state"], "cyan"),
            f": {state['means']}" if state["means"] else ".",
            f" Its timer ends at {state['until']}." if state["until"] else "",
        )
    for trouble in answer.get("troubles", []):
        warn(f"  {trouble[:1].upper()}{trouble[1:].removesuffix('.')}.")
    for decision in standing:
        _print_decision(decision, "", "")


def _print_next(answer: Json) -> None:
    if answer["next"] or answer["problems"]:
        say(Styled("\nNext", "bold"))
    for problem in answer["problems"]:
        say(Styled(f"  {problem}", "red"))
    for advice in answer["next"]:
        say(f"  {naming(advice, answer['ref'].rpartition(':')[2])}")


def _print_decision(decision: Json, when: str, comment: str | None) -> None:
    move = decision["to"] if decision["from"] == decision["to"] else f"{decision['from']} → {decision['to']}"
    say(Styled(f"  {when}", "dim"), f"{decision['machine']} ", Styled(move, "cyan"), f": {decision['why']}")
    cause = f"{decision['rule']} on {decision['event']}"
    if comment:
        cause += f" of {comment}"
    if decision["facts"]:
        cause += f", because {', '.join(decision['facts'])}"
    say(Styled(f"      {cause}", "dim"))
