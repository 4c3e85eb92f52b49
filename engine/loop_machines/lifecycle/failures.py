"""The ways in which work on a forge, in git or by an agent fails."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from loop_machines.lifecycle.times import iso


class Failure(Exception):
    """Work could not be done. The message is for the operator; `cause` is safe to post on a thread."""

    def __init__(self, message: str, cause: str = "of an error on the operator's machine") -> None:
        super().__init__(message)
        self.cause = cause


class Unavailable(Failure):
    """Worth trying again later."""


class Unsure(Unavailable):
    """A request got no clear answer, so it may have taken effect."""


class Throttled(Unavailable):
    """The forge wants writes to come more slowly, and does not say for how long."""


class Barred(Failure):
    """Work on a branch that loop never pushes to."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, cause)


class Setback(Failure):
    """Work that cannot be published as it is, which the agent may mend. `detail` is fit for its prompt."""

    def __init__(self, kind: str, cause: str, detail: str) -> None:
        super().__init__(detail, cause)
        self.kind = kind  # CONFLICT, REFUSAL or UNVERIFIED


class Limited(Unavailable):
    """The forge will take no request until a known time."""

    def __init__(self, why: str, until: float) -> None:
        super().__init__(f"{why}; waiting until {iso(until)}", "the rate limit was reached")
        self.until = until


def is_full_disk(error: BaseException) -> bool:
    """That passes, so its job is kept. Any other error would only hold the lane for ever."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def file_errors_as_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            raise
        raise Failure(str(error)) from error
