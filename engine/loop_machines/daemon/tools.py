"""What every kind of job is performed with."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.sqlite import Ledger
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.results import Result
from loop_machines.ports.agent import Agent
from loop_machines.ports.forge import Forge
from loop_machines.ports.workspace import Workspaces


@dataclass(frozen=True)
class Tools:
    intake: Intake
    forge: Forge
    agent: Agent
    workspaces: Workspaces
    run: Callable[[list[str], Ref], None]
    secrets: Secrets

    @property
    def writer(self) -> Writer:
        return self.intake.writer

    @property
    def ledger(self) -> Ledger:
        return self.intake.ledger

    def result_of(self, outcome: str, failure: Failure) -> Result:
        return Result(outcome, cause=self.secrets.redact(failure.cause), detail=self.secrets.redact(str(failure)))


@contextmanager
def file_errors_as_failures() -> Iterator[None]:
    """A full disk passes, so its job is kept. Any other error would only hold the lane for ever."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise Failure(str(error)) from error
