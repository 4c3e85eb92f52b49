"""Notes what each edit changes, so that two which change the same thing are refused."""

from typing import NamedTuple

from loop_machines.core.problems import Invalid


class _Claim(NamedTuple):
    where: str
    is_whole: bool


class Claims:
    def __init__(self) -> None:
        self._made: dict[str, list[_Claim]] = {}

    def whole(self, subject: str, where: str) -> None:
        """It is replaced or removed, which leaves no room for another change."""
        self._claim(subject, _Claim(where, is_whole=True))

    def part(self, subject: str, where: str) -> None:
        self._claim(subject, _Claim(where, is_whole=False))

    def _claim(self, subject: str, claim: _Claim) -> None:
        made = self._made.setdefault(subject, [])
        for earlier in made:
            if earlier.is_whole or claim.is_whole:
                raise Invalid(f"{claim.where}: this collides with {earlier.where}: both change {subject}")
        made.append(claim)
