"""Screening raters, and reliability."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class Screening(Options):
    """Screening and reliability"""

    exclude: tuple[str, ...] = option((), "leave out raters with this flag; repeats", "RULE")
    splits: int = option(0, "repeat the split-sample comparison N times", "N", parse=int)
