"""How a file is read."""

import re
from dataclasses import dataclass
from typing import ClassVar

from .option import Options, option

# Stand-ins for a column of participants' IDs
BY_FILE = "(file)"
BY_ROW = "(row)"
NO_ITEM = "(none)"  # for a study without items
ALL_SHEETS = "*"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """Reading the file"""

    encoding: str | None = option(None, "the text's encoding, such as cp1251", "NAME")
    separator: str | None = option(
        None, "what separates the values in a text file, if not found", choices=tuple(SEPARATORS)
    )
    sheet: str | None = option(None, f"the workbook's sheet, or '{ALL_SHEETS}' for all", "NAME")
    header_row: int | None = option(None, "the row of column names; 0 for none", "N", parse=int)
    keep: tuple[str, ...] = option(
        (), "use only rows with this value, or in MIN..MAX; repeats", "COL=VALUE"
    )
    drop: tuple[str, ...] = option(
        (), f"leave out rows with this value, or '{BY_ROW}=N'; repeats", "COL=VALUE"
    )
    participant: str | None = option(
        None, f"the column of participants' IDs, or '{BY_FILE}' or '{BY_ROW}'", "COL"
    )
    missing: tuple[str, ...] = option((), "a code for no answer; repeats", "CODE")
    unknown: tuple[str, ...] = option((), 'a code for "I don\'t know this item"; repeats', "CODE")
    recode: tuple[str, ...] = option((), "read one answer as another; repeats", "OLD=NEW")
    scale: tuple[str, ...] = option(
        (), "the response scale, such as --scale=1..7 or --scale=valence=1..9", "MIN..MAX"
    )
    labels: tuple[str, ...] = option((), "the scale's labels, in order", "LOW|...|HIGH")
    duplicates: str | None = option(
        None, "what to do with copies of a row", choices=("keep", "drop")
    )
    trust: tuple[str, ...] = option((), "take this column as it is, unquestioned; repeats", "COL")
    rename: tuple[str, ...] = option((), "join a column to one that other files have", "OLD=NEW")
    group: str | None = option(None, "a column that sorts participants into groups", "COL")
    time: str | None = option(None, "the column of response times", "COL")

    def __post_init__(self) -> None:
        """The library may give labels=["low", "mid", "high"] and scale=(1, 7)."""
        super().__post_init__()
        if len(self.labels) > 1 and not any("|" in label for label in self.labels):
            object.__setattr__(self, "labels", ("|".join(self.labels),))
        if len(self.scale) == 2 and all(re.fullmatch(r"-?\d+(\.\d+)?", end) for end in self.scale):
            object.__setattr__(self, "scale", ("..".join(self.scale),))


@dataclass(frozen=True, kw_only=True)
class Layout(Reading):
    """Finding the ratings"""

    item: tuple[str, ...] = option((), "the column that names the item; repeats", "COL")
    rating: tuple[str, ...] = option((), "the column of ratings; repeats", "COL")
    dimension: str | None = option(None, "a column that says what each row rates", "COL")
    wide: tuple[str, ...] = option(
        (), "a row per participant; these columns are items; repeats", "PATTERN"
    )
    raters: tuple[str, ...] = option(
        (), "a row per item; these columns are participants; repeats", "PATTERN"
    )
    columns: tuple[str, ...] = option(
        (), 'wide headers, such as "{item}-{dimension}"; repeats', "TEMPLATE"
    )
    ignore: tuple[str, ...] = option((), "columns to leave out; repeats", "PATTERN")
    reverse: tuple[str, ...] = option((), "turn this dimension's scale round; repeats", "NAME")
    carry: tuple[str, ...] = option((), "copy this column into the item norms; repeats", "COL")
    group: tuple[str, ...] = option(  # type: ignore[assignment]
        (), "a column that sorts participants into groups; repeats", "COL"
    )
    slope: tuple[str, ...] = option(
        (), "a number per rater, on which items get a slope; repeats", "COL"
    )
    blank_ids: str | None = option(
        None,
        "ratings with no item or participant: drop them, fill in the one above, or number them",
        choices=("drop", "fill", "number"),
    )
    shared_ids: str | None = option(
        None, "whether one ID in several files is one person", choices=("same", "different")
    )
    skip_files: bool = option(False, "leave out files that lack the chosen columns")

    estimates_effects: ClassVar[bool] = False  # conditions are then expected, and items optional

    @property
    def modelled_columns(self) -> tuple[str, ...]:
        """The columns that the model takes as predictors or factors."""
        return (*getattr(self, "adjust", ()), *getattr(self, "borrow", ()))
