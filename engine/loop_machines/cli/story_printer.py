"""Prints a story as it plays."""

import shlex
import time
from collections import Counter, defaultdict
from pathlib import PurePath

from loop_machines.cli.terminal import Styled, complain, one_line, say
from loop_machines.core.document import Document
from loop_machines.lifecycle.events import RuleFired
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook import bundled
from loop_machines.story.player import Beat, Player

_ENDINGS = {"delivered": "green", "live": "green", "gaveUp": "red", "settled": "yellow", "paused": "yellow"}
_OUTCOMES = {"answered": ", and answers", "failed": ", and fails"}
_AT_EACH_END = 5  # states shown of a long path
_ESSENTIAL = ("comment", "session", "verification", "readiness")  # all that the demo shows


def print_story(story: Document, rulebook: Rulebook, is_demo: bool) -> bool:
    """Whether every expectation was met."""
    player = Player(story, rulebook, time.time())
    problems = []
    say(Styled(player.story.data.get("title", player.story.name), "bold"))
    for beat in player.play():
        for text in beat.said:
            say(Styled(f"\n{text}", "bold") if beat.narration else f"  {text}")
        _show(player, beat, everything=not is_demo)
        for problem in [problem for problem in beat.problems if problem.partition(": ")[2] not in problems]:
            problems.append(problem.partition(": ")[2])
            complain(problem)
    if problems:
        unmet = "expectations or promises" if len(problems) > 1 else "expectation or promise"
        complain(f"\n{len(problems)} {unmet} not met.")
    elif not is_demo:
        say(Styled("\nEvery expectation was met, and every promise kept.", "green"))
    else:
        say(
            "\nEach arrow is a rule in machines/*.yaml. Next: "
            "`loop ui --demo` to browse this, or `loop init` in a clone."
        )
    return not problems


def _show(player: Player, beat: Beat, everything: bool) -> None:
    comments = {comment.key: comment for comment in player.forge.comments}
    paths: dict[tuple[str, str | None], list[RuleFired]] = defaultdict(list)
    program = player.harness.policy.rulebook.program
    edited = {rule.origin for rule in program.rules() if rule.amended or not _is_bundled(rule.where)}
    for decision in beat.decisions:
        own = program.machines[decision.machine].per_member
        comment = comments.get(decision.comment or "") if own else None
        echo = comment and comment.body.partition("\n")[2] in player.forge.posted
        is_of_an_edit = decision.place in edited
        if is_of_an_edit and decision.source == decision.target:
            say(f"      {decision.machine:<8} {decision.event}", Styled(f"  {decision.why} {decision.place}", "dim"))
        elif not echo and decision.source != decision.target and (everything or decision.machine in _ESSENTIAL):
            paths[decision.machine, decision.comment if own else None].append(decision)
    for (machine, key), decisions in paths.items():
        last = decisions[-1]
        comment = comments.get(key or "")
        path = " → ".join([*_shortened([decisions[0].source, *(each.target for each in decisions[:-1])]), ""])
        several = len({key for _, key in paths if key}) > 1 or (comment and comment.body not in "".join(beat.said))
        which = f"({comment.author}: {one_line(comment.body, 24)}) " if comment and several else ""
        where = f" {last.place}" if everything else ""
        say(
            f"      {machine:<8} {which}{path}",
            Styled(last.target, _ENDINGS.get(last.target, "")),
            Styled(f"  {last.why}{where}", "dim"),
        )
    for heard in beat.turns:
        texts = [repr(one_line(c.body, 40)) for c in comments.values() if c.body and f"\n{c.body}\n" in heard.prompt]
        result = player.agent.results.get(heard.turn.id)
        given = ", ".join(texts) or ("a prompt to go on" if heard.turn.conversation else "the opening prompt")
        who = f"{heard.turn.agent} " if heard.turn.agent else ""
        say(
            Styled("      agent    ", "cyan"), f"{who}gets {given}", _OUTCOMES.get(result.outcome, "") if result else ""
        )
    for body in beat.posts:
        say(Styled("      posts    ", "cyan"), one_line(body, 110))
    for label in beat.labels:
        say(Styled("      labels   ", "cyan"), label)
    for command, times in Counter(map(shlex.join, beat.commands)).items():
        say(Styled("      runs     ", "cyan"), command, f" ({times} times)" if times > 1 else "")


def _is_bundled(where: str) -> bool:
    path = PurePath(where.rpartition(":")[0])
    return path.parent.name != bundled.POLICIES and (bundled.MACHINES / path.name).exists()


def _shortened(states: list[str]) -> list[str]:
    return states if len(states) <= 2 * _AT_EACH_END else [*states[:_AT_EACH_END], "…", *states[-_AT_EACH_END:]]
