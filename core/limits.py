"""The largest inputs accepted. docs/hosting.md lists them."""

from dataclasses import dataclass

from .findings import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str

    def check(self, n: int) -> None:
        if n > self.most:
            text = "That is over the limit of {most:,} {what}: there are at least {n:,}."
            raise InputError("over_limit", text, most=self.most, what=self.what, n=n)


UPLOAD_MB = Limit(200, "MB in one upload to a public host")
UNPACKED_MB = Limit(1_000, "MB of unpacked data")
FILES = Limit(10_000, "files")
ROWS = Limit(10_000_000, "rows")
COLUMNS = Limit(100_000, "columns")
CELLS = Limit(150_000_000, "cells in a table")
ODS_CELLS = Limit(100_000_000, "cells in an ODS sheet")  # set by the library that reads them
RATINGS = Limit(10_000_000, "ratings of one dimension")
DIMENSIONS = Limit(100, "dimensions")
CATEGORIES = Limit(101, "response categories")
LEVELS = Limit(2_000_000, "items or raters")
GROUPS = Limit(12, "groups of raters")
SCALES = Limit(40, "scales in a questionnaire")
SIMULATED_RATINGS = Limit(500_000, "ratings in one simulated study")
REPEATS = Limit(10_000, "repeats")
