"""Scoring a questionnaire."""

from dataclasses import dataclass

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
        self.check_range("recovery", 0, REPEATS.most)
