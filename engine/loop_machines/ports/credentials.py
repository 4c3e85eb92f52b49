"""Where a forge's token comes from."""

from typing import Protocol


class Credentials(Protocol):
    def token(self) -> str:
        """Raises Unavailable for a while after a refusal, unless its source has a new one."""

    def note_answer(self, token: str, is_refused: bool) -> None: ...
