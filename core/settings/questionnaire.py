"""Scoring a questionnaire."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class Questionnaire(Options):
    """The questionnaire"""

    key: str | None = option(None, "a table with the columns item, scale and reversed", "KEY")
