"""Claude's plan, from its calls of the task tools or of the older `TodoWrite`."""

from collections.abc import Iterable
from typing import Any

from loop_machines.lifecycle.results import PlanStep


def plan_in(records: Iterable[dict[str, Any]]) -> list[PlanStep]:
    steps: dict[str, PlanStep] = {}
    for record in records:
        match record:
            case {"parent_tool_use_id": str()}:  # a subagent's
                pass
            case {"tool_use_result": {"task": {"id": str(task), "subject": str(subject)}}}:
                steps.setdefault(task, PlanStep(subject, is_done=False))
            case {"tool_use_result": {"newTodos": list(todos)}}:
                steps = {
                    str(at): PlanStep(todo["content"], todo["status"] == "completed") for at, todo in enumerate(todos)
                }
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    _update(steps, block)
    return list(steps.values())


def _update(steps: dict[str, PlanStep], block: dict[str, Any]) -> None:
    match block:
        case {"name": "TaskUpdate", "input": {"taskId": str(task), "status": "deleted"}}:
            steps.pop(task, None)
        case {"name": "TaskUpdate", "input": {"taskId": str(task), **given}} if task in steps:
            is_done = given["status"] == "completed" if "status" in given else steps[task].is_done
            steps[task] = PlanStep(str(given.get("subject", steps[task].text)), is_done)
