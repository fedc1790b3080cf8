"""Scoring a questionnaire."""

from dataclasses import dataclass

from ..findings import InputError
from ..limits import REPEATS
from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class Questionnaire(Options):
    """The questionnaire"""

    key: str | None = option(None, "a table with the columns item, scale and reversed", "KEY")
    reverse_scored: str | None = option(
        None, "whether the file's reversed items are recoded already", choices=("yes", "no")
    )
    held_out: bool = option(False, "also predict a held-out scale of each person's")
    recovery: int = option(0, "also simulate this study N times and score it", "N", parse=int)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recovery < 0:
            raise InputError(f"--recovery is a number of repeats, so it can't be {self.recovery}.")
        REPEATS.check(self.recovery)
