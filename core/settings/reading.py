"""How a file is read."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """Reading the file"""

    participant: str | None = option(None, "the column of participants' IDs", "COL")
    missing: tuple[str, ...] = option((), "a code for no answer; repeats", "CODE")
    unknown: tuple[str, ...] = option((), 'a code for "I don\'t know this item"; repeats', "CODE")
    scale: tuple[str, ...] = option((), "the response scale, such as --scale=1..7", "MIN..MAX")
    labels: tuple[str, ...] = option((), "the scale's labels, in order", "LOW|...|HIGH")
    group: str | None = option(None, "a column that sorts participants into groups", "COL")
    time: str | None = option(None, "the column of response times", "COL")


@dataclass(frozen=True, kw_only=True)
class Layout(Options):
    """Finding the ratings"""

    item: tuple[str, ...] = option((), "the column that names the item; repeats", "COL")
    rating: tuple[str, ...] = option((), "the column of ratings; repeats", "COL")
    wide: str | None = option(None, "a row per participant; these columns are items", "PATTERN")
    columns: str | None = option(None, 'wide headers, such as "{item}-{dimension}"', "TEMPLATE")
    slope: str | None = option(None, "a number per rater, on which items get a slope", "COL")
