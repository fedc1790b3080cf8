"""Scoring a questionnaire."""

from dataclasses import dataclass
from typing import Any, Self

from ..limits import REPEATS
from .option import Options, option

KEY_FILE = "key.csv"


@dataclass(frozen=True, kw_only=True)
class Questionnaire(Options):
    """The questionnaire"""

    key: str | None = option(
        None, "a table with the columns item, scale, reversed and perhaps range", "KEY"
    )
    key_row: tuple[str, ...] = option(
        (),
        "a row of the key, such as 'calm_2,calm,1', in place of its file; repeats",
        "ITEM,SCALE,REVERSED[,RANGE]",
    )
    reverse_scored: str | None = option(
        None, "whether the file's reversed items are recoded already", choices=("yes", "no")
    )
    shared_ids: str | None = option(
        None, "whether one ID in several files is one person", choices=("same", "different")
    )
    plain: bool = option(False, "fit exactly the published model, and add nothing to it")
    group_value: tuple[str, ...] = option(
        (), "compare only these groups, in this order; repeats", "VALUE"
    )
    predictor: tuple[str, ...] = option(
        (), "regress the traits on this column, inside the model; repeats", "COL"
    )
    carry: tuple[str, ...] = option((), "copy this column into the person scores; repeats", "COL")
    held_out: bool = option(False, "also predict a held-out scale of each person's")
    recovery: int = option(0, "also simulate this study N times and score it", "N", parse=int)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("recovery", 0, REPEATS.most)

    @property
    def modelled_columns(self) -> tuple[str, ...]:
        return self.predictor

    def changed(self, **changes: Any) -> Self:
        """Another key's file replaces the saved rows, and another column the chosen groups."""
        if changes.get("key"):
            changes.setdefault("key_row", ())
        if "group" in changes and changes["group"] != getattr(self, "group", None):
            changes.setdefault("group_value", ())
        return super().changed(**changes)

    def arguments(self) -> list[str]:
        """The command names the key's file, which the report holds, rather than all its rows."""
        named = self.changed(key=self.key or KEY_FILE) if self.key_row else self
        return Options.arguments(named)
