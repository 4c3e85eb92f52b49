"""What every kind of job is performed with."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from engine.adapters.ledger import Ledger
from engine.adapters.secrets import Secrets
from engine.daemon.desk import Desk
from engine.daemon.intake import Intake
from engine.lifecycle.ports import Agent, Forge, Result, Workspaces
from engine.lifecycle.things import Failure, Ref


@dataclass(frozen=True)
class Tools:
    intake: Intake
    forge: Forge
    agent: Agent
    workspaces: Workspaces
    run: Callable[[list[str], Ref], None]
    secrets: Secrets

    @property
    def desk(self) -> Desk:
        return self.intake.desk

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
