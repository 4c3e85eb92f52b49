"""`loop why`: gathers the answer, asking GitHub only about what the ledger has never seen, and prints it."""

import time
from typing import Any

from loop_machines.adapters.sqlite.items import Entry
from loop_machines.cli.context import Context
from loop_machines.cli.terminal import one_line, say
from loop_machines.core.problems import Invalid
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.views import status, why

Json = dict[str, Any]
_DECISIONS_SHOWN = 25


def explanation(context: Context, text: str) -> Json:
    (ref, key), config, ledger = context.ref(text), context.config, context.ledger()
    writer, entry = context.writer(ledger), ledger.items.find(ref)
    health = status.health(ledger, config.root, time.time())
    answer: Json = {"ref": str(ref), "watched": False, "summary": "", "next": [], "problems": health["problems"]}
    if ref.repo not in config.repositories:
        advice = f"Add it at {config.where('repositories')}."
        return answer | {
            "summary": f"{ref.repo} is not among the repositories, so it is not watched.",
            "next": [advice],
        }
    if not (entry and entry.state):
        try:
            item = _look_up(writer, ref)
        except (Failure, Invalid) as error:
            label = config.routing.auto_execute_label
            summary = (
                f"loop has not read it, so it was not watched at the last cycle. GitHub could not say more: {error}"
            )
            return answer | {"summary": summary, "next": [f"See that it is open and has the label {label!r}."]}
        if not item:
            return answer | {"summary": "GitHub has no such item, or the token cannot see it."}
        entry = Entry(item)
    answer |= why.about_item(writer, entry)
    if not answer["watched"]:
        answer["summary"] = "It is not watched, so nothing on it is recorded or executed."
    elif not entry.state:
        answer["summary"] = "It will be watched, but loop has not read it yet. The next cycle does."
    if key and (stored := ledger.comments.among(entry.id, [key]).get(key)):
        comment = why.about_comment(writer, entry, stored)
        answer |= {"comment": comment, "decisions": comment["decisions"], "summary": ""}
        answer["next"] = [comment["next"]] if comment["next"] else answer["next"]
    elif key and not answer["summary"]:
        summary = f"loop has not seen that comment. Its last cycle was {health['lastCycle'] or 'never'}."
        advice = "The next cycle reads it. A pending or empty review, and a deleted comment, are never seen."
        answer |= {"summary": summary, "decisions": [], "states": [], "standing": [], "next": [advice]}
    return answer


def _look_up(writer: Writer, ref: Ref) -> Item | None:
    from loop_machines.adapters.github.client import Refused
    from loop_machines.adapters.github.shapes import to_item
    from loop_machines.cli.initializing import lone_client

    try:
        return to_item(ref.repo, lone_client(writer.policy.config).get(f"/repos/{ref.repo}/issues/{ref.number}").data)
    except Refused as refusal:
        if refusal.status in (404, 410):
            return None
        raise


def print_explanation(answer: Json) -> None:
    say((answer["ref"].removeprefix("github:"), "bold"), f"  {one_line(answer.get('title', ''), 80)}")
    if answer["summary"]:
        say(answer["summary"])
    if answer.get("linkedTo"):
        say(f"It belongs to the session of {answer['linkedTo']}.")
    comment, decisions = answer.get("comment"), answer.get("decisions", [])
    if decisions:
        say(
            (
                "\nWhat happened"
                + f" (the last {_DECISIONS_SHOWN} of {len(decisions)}; --json has all)"
                * (len(decisions) > _DECISIONS_SHOWN),
                "bold",
            )
        )
    for decision in decisions[-_DECISIONS_SHOWN:]:
        _print_decision(decision, f"{decision['at']}  ", "" if comment else decision["comment"])
    if comment and not decisions:
        say(
            ("\nWhat happened", "bold"),
            f"\n  {comment['why']}\n      ",
            (f"{comment['rule']}; earlier steps were pruned", "dim"),
        )
    waiting = not comment or comment["waiting"]
    states = [*([comment] if comment else []), *(answer.get("states", []) if waiting else [])]
    standing = answer.get("standing", []) if waiting else []
    if states or standing:
        say(("\nNow", "bold"))
    for state in states:
        say(
            f"  {state['machine']} is ",
            (state["state"], "cyan"),
            f": {state['means']}",
            f" Its timer ends at {state['until']}." if state["until"] else "",
        )
    for trouble in answer.get("troubles", []):
        say((f"  {trouble[:1].upper()}{trouble[1:]}", "yellow"))
    for decision in standing:
        _print_decision(decision, "", "")
    if answer["next"] or answer["problems"]:
        say(("\nNext", "bold"))
    for problem in answer["problems"]:
        say((f"  {problem}", "red"))
    for advice in answer["next"]:
        say(f"  {advice}")


def _print_decision(decision: Json, when: str, comment: str | None) -> None:
    move = decision["to"] if decision["from"] == decision["to"] else f"{decision['from']} → {decision['to']}"
    say((f"  {when}", "dim"), f"{decision['machine']} ", (move, "cyan"), f": {decision['why']}")
    because = f", because {', '.join(decision['facts'])}" * bool(decision["facts"])
    say((f"      {decision['rule']} on {decision['event']}{f' of {comment}' * bool(comment)}{because}", "dim"))
