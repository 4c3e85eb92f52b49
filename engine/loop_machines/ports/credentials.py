"""Where a forge's token comes from."""

from typing import Protocol


class Credentials(Protocol):
    def token(self) -> str:
        """Raises Unavailable for a while after a refusal, unless its source has a new one."""

    def app_login(self) -> str:
        """That of the app whose tokens these are. Empty for a token that loop was given."""

    def note_answer(self, token: str, is_refused: bool) -> None: ...
