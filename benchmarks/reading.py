"""Reading and checking ratings, from the file on disk to validated ratings, in each format."""

import gzip
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyreadstat
import xlsxwriter
import xlwt
from common import alone, print_table

from likertnorms.core.data.questionnaire.responses import read_responses
from likertnorms.core.data.study import read_study
from likertnorms.core.settings import ScoreSettings, Settings

Case = tuple[str, list[Path], dict[str, Any]]
AGREE = ["Strongly disagree", "Disagree", "Somewhat disagree", "Neutral"]
AGREE += ["Somewhat agree", "Agree", "Strongly agree"]
SENTENCE = "The café that the critic who the owner feared had praised, was closed on day {}."
rng = np.random.default_rng(1)


def names(form: str, index: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(index, [form.format(n) for n in range(index.max() + 1)])


def long(n_items: int, n_raters: int, per_item: int = 30, form: str = "café {}") -> pd.DataFrame:
    """Seven-point ratings, each rater's together. Quicker to make than a simulated study."""
    item = np.repeat(np.arange(n_items), per_item)
    rater = (rng.integers(n_raters, size=n_items)[item] + np.arange(len(item))) % n_raters
    order = np.argsort(rater, kind="stable")
    item, rater = item[order], rater[order]
    rating = rng.normal(rng.normal(4, 1, n_items)[item]).round().clip(1, 7).astype(np.int8)
    return pd.DataFrame(
        {"participant": names("rater {}", rater), "item": names(form, item), "rating": rating}
    )


def logged(frame: pd.DataFrame) -> pd.DataFrame:
    """With the five more columns that an experiment might save."""
    times = rng.lognormal(7, 0.5, len(frame)).round(4)
    more = frame.assign(rt=times, trial=frame.index % 300, list=frame.index % 23, task="rating")
    return more.reset_index(names="")


def csv(frame: pd.DataFrame, separator: str = ",", quoting: str = "none") -> bytes:
    """Arrow writes ten times as fast as pandas."""
    out = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style=quoting
    )
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), out, options)
    return f"{separator.join(frame)}\n".encode() + out.getvalue().to_pybytes()


def saved(path: Path, data: bytes) -> list[Path]:
    path.write_bytes(data)
    return [path]


def long_cases(folder: Path) -> Iterator[Case]:
    path, million = folder / "ratings.csv", long(40_000, 4237, 28)
    yield "CSV", saved(path, csv(million)), {}
    yield "CSV: 8 columns, with an index and times", saved(path, csv(logged(million))), {}
    most = long(333_000, 42_000)  # near the limit of rows
    data = csv(most)
    yield "CSV", saved(path, data), {}
    yield "CSV, gzipped", saved(path, gzip.compress(data, 1)), {}
    yield "CSV: rows of unequal length", saved(path, data + b"End of export\n"), {}
    data = csv(most.assign(rating=pd.Categorical.from_codes(most["rating"] - 1, AGREE)), ";")
    data = data.decode().encode("cp1252").replace(b"\n", b"\r\n")
    yield "CSV: labels, semicolons, cp1252", saved(path, data), {}
    yield "CSV: 8 columns, with an index and times", saved(path, csv(logged(most))), {}
    data = csv(long(100_000, 10_000, form=SENTENCE), quoting="needed")
    yield "CSV: items are sentences", saved(path, data), {}
    scales = {f"scale {n}": million["rating"] for n in range(10)}
    data = csv(million.drop(columns="rating").assign(**scales))
    yield "CSV: 10 columns of ratings", saved(path, data), {"rating": list(scales)}
    data = csv(most.assign(dimension=names("d{}", most["item"].cat.codes.to_numpy() % 50)))
    yield "CSV: a column names 50 dimensions", saved(path, data), {}


def wide_text(frame: pd.DataFrame) -> bytes:
    down, across = frame["participant"].cat, frame["item"].cat
    cells = np.zeros((len(down.categories), 2 * len(across.categories)), np.uint8)
    cells[:, ::2] = ord(",")
    cells[down.codes, 2 * across.codes.astype(int) + 1] = ord("0") + frame["rating"]
    lines = (
        name.encode() + bytes(one[one > 0])
        for name, one in zip(down.categories, cells, strict=True)
    )
    return b"\n".join([",".join(["participant", *across.categories]).encode(), *lines])


def other_shapes(folder: Path) -> Iterator[Case]:
    path, frame = folder / "ratings.csv", long(27_040, 6770)
    data = wide_text(long(27_040, 4000))
    yield "CSV, wide and sparse: 4,000 × 27,040", saved(path, data), {"wide": "*"}
    each = frame.astype({"item": str}).groupby("participant")[["item", "rating"]]
    paths = [
        saved(folder / f"{name}.csv", csv(own.reset_index(drop=True)))[0] for name, own in each
    ]
    yield f"CSV: {len(paths):,} files", paths, {}
    items = [f"q{n}" for n in range(75)]  # with the most people, the most cells
    answers = np.full((1_999_000, 2 * len(items)), ord(","), np.uint8)
    answers[:, ::2] = rng.integers(ord("1"), ord("6"), (len(answers), len(items)), np.uint8)
    answers[:, -1] = ord("\n")
    key = pd.DataFrame({"item": items, "scale": np.arange(len(items)) % 5, "reversed": 0})
    data = ",".join(items).encode() + b"\n" + answers.tobytes()
    yield "CSV, questionnaire: 1,999,000 × 75", saved(path, data), {"key": key}


def write_ods(path: Path, rows: list[list[Any]]) -> None:
    """The least that an ODS file holds. Pandas would take minutes to write it."""
    cell = {
        str: '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>',
        int: '<table:table-cell office:value-type="float" office:value="{}"/>',
    }
    cells = ("".join(cell[type(value)].format(value) for value in row) for row in rows)
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="ratings">{table}</table:table>')


def other_formats(folder: Path) -> Iterator[Case]:
    frame = long(27_040, 6770).astype({"participant": str, "item": str})
    rows = [list(frame), *frame.to_numpy().tolist()]
    with xlsxwriter.Workbook(path := folder / "ratings.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for n, row in enumerate(rows):
            sheet.write_row(n, 0, row)
    yield "xlsx", [path], {}
    book = xlwt.Workbook()
    for start in range(1, 600_000, 60_000):  # a sheet ends at 65,536 rows
        sheet = book.add_sheet(f"from {start}")
        for n, row in enumerate([rows[0], *rows[start : start + 60_000]]):
            for place, value in enumerate(row):
                sheet.write(n, place, value)
        sheet.flush_row_data()
    book.save(path := folder / "ratings.xls")
    yield "xls: 10 sheets", [path], {"sheet": "*"}
    write_ods(path := folder / "ratings.ods", rows[:90_001])
    yield "ods", [path], {}
    pyreadstat.write_sav(frame, path := folder / "ratings.sav")
    yield "SPSS", [path], {}


def read(paths: list[Path], options: dict[str, Any]) -> tuple[int, float, float]:
    """One first reading in a fresh process, so the format's library is imported on the clock."""
    wall, cpu = time.perf_counter(), time.process_time()
    if "key" in options:
        used = read_responses(paths, options["key"], ScoreSettings()).answers.account.used
    else:
        used = sum(one.account.used for one in read_study(paths, Settings(**options)).dimensions)
    return used, time.perf_counter() - wall, time.process_time() - cpu


def rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        for cases in (long_cases, other_shapes, other_formats):
            for name, paths, options in cases(Path(folder)):
                (used, wall, cpu), memory = alone(read, paths, options)
                yield [name, f"{used:,}", wall, cpu, memory]


def main() -> None:
    print_table(["File", "Ratings", "Seconds", "CPU seconds", "Peak GB"], rows())


if __name__ == "__main__":
    main()
