"""Reading and checking ratings, from the file on disk to validated ratings, in each format."""

import gzip
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat
import xlsxwriter
import xlwt
from common import alone, print_table, ratings

from likertnorms.core.data.answers import read_answers
from likertnorms.core.data.files import read_table
from likertnorms.core.data.reading import read_study
from likertnorms.core.settings import ScoreSettings, Settings

Case = tuple[str, list[Path], dict[str, Any] | None]
AGREE = ["Strongly disagree", "Disagree", "Somewhat disagree", "Neutral"]
AGREE += ["Somewhat agree", "Agree", "Strongly agree"]


def named(size: str) -> pd.DataFrame:
    frame = ratings(size)
    return frame.assign(
        participant="rater " + frame["participant"].astype(str),
        item="café " + frame["item"].astype(str),
    )


def text_cases(folder: Path) -> Iterator[Case]:
    large, path, rng = named("large"), folder / "ratings.csv", np.random.default_rng(1)
    large.to_csv(path, index=False)
    yield "CSV", [path], {}
    path.write_bytes(gzip.compress(path.read_bytes(), 1))
    yield "CSV, gzipped", [path], {}
    worded = large.assign(rating=np.array(AGREE)[large["rating"] - 1])
    worded.to_csv(path, index=False, sep=";", encoding="cp1252", lineterminator="\r\n")
    yield "CSV: labels, semicolons, cp1252", [path], {}
    logged = large.assign(rt=rng.lognormal(7, 0.5, len(large)).round(4), trial=large.index % 300)
    logged.assign(list=large.index % 23, task="rating").to_csv(path)
    yield "CSV: 8 columns, with an index and times", [path], {}
    path.write_text(large.to_csv(index=False) + "End of export\n", "utf-8")
    yield "CSV: rows of unequal length", [path], {}
    paper = named("paper")
    paper.pivot(index="participant", columns="item")["rating"].to_csv(path)
    yield "CSV, wide: 677 × 2,704", [path], {"wide": "*"}
    paths = []
    for name, own in paper.groupby("participant"):
        paths.append(folder / f"{name}.csv")
        own[["item", "rating"]].to_csv(paths[-1], index=False)
    yield "CSV: 677 files", paths, {}
    answers = np.full((1_000_000, 100), ord(","), np.uint8)
    answers[:, ::2] = rng.integers(ord("1"), ord("6"), (1_000_000, 50), np.uint8)
    answers[:, -1] = ord("\n")
    path.write_bytes(",".join(f"q{n}" for n in range(50)).encode() + b"\n" + answers.tobytes())
    yield "CSV, questionnaire: 1,000,000 × 50", [path], None


def other_cases(folder: Path) -> Iterator[Case]:
    paper = named("paper")
    rows = [list(paper), *paper.to_numpy().tolist()]
    with xlsxwriter.Workbook(path := folder / "ratings.xlsx") as book:
        sheet = book.add_worksheet()
        for n, row in enumerate(rows):
            sheet.write_row(n, 0, row)
    yield "xlsx", [path], {}
    sheet = (book := xlwt.Workbook()).add_sheet("ratings")
    for n, row in enumerate(rows[:60_001]):  # the format ends at 65,536 rows
        for place, cell in enumerate(row):
            sheet.write(n, place, cell)
    book.save(path := folder / "ratings.xls")
    yield "xls", [path], {}
    paper[:9_000].to_excel(path := folder / "ratings.ods", index=False)  # writing is slow
    yield "ods", [path], {}
    pyreadstat.write_sav(paper, path := folder / "ratings.sav")
    yield "SPSS", [path], {}


def read(paths: list[Path], options: dict[str, Any] | None) -> tuple[int, float, float]:
    """One first reading in a fresh process, so the format's library is imported on the clock."""
    wall, cpu = time.perf_counter(), time.process_time()
    if options is None:
        table = read_table(paths)
        account = read_answers(table, table.columns, ScoreSettings()).account
    else:
        account = read_study(paths, Settings(**options)).dimensions[0].account
    return account.used, time.perf_counter() - wall, time.process_time() - cpu


def rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        for cases in (text_cases, other_cases):
            for name, paths, options in cases(Path(folder)):
                (used, wall, cpu), memory = alone(read, paths, options)
                yield [name, f"{used:,}", wall, cpu, memory]


def main() -> None:
    print_table(["File", "Ratings", "Seconds", "CPU seconds", "Peak GB"], rows())


if __name__ == "__main__":
    main()
