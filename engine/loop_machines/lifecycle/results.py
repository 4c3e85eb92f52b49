"""What comes of a job."""

from collections.abc import Sequence
from typing import NamedTuple

from loop_machines.lifecycle.reports import Report


class Result(NamedTuple):
    outcome: str  # an event of the turn machine
    received: bool = False
    reply: str = ""
    conversation: str | None = None
    cause: str = ""  # fit for the thread
    detail: str = ""  # for the operator only
    total_cost: float | None = None  # of the conversation so far, in dollars
    report: Report = Report()
    report_fault: str = ""  # why the report that the agent wrote is ignored


class PlanStep(NamedTuple):
    text: str
    is_done: bool


class CheckedOut(NamedTuple):
    branch: str = ""
    base: str = ""
    conflicts: Sequence[str] = ()  # the unresolved paths of a merge that is under way
    warnings: Sequence[str] = ()  # what the checkout lacks, each as a cause
    news: Sequence[str] = ()  # those of them that its last turn did not have
    left_out: Sequence[str] = ()  # where its last turn left work that is not published
    is_stale: bool = False  # the remote could not be read
    pull_template: str = ""  # its path in the workspace
