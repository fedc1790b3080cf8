"""A small study, ways of saving it, and ways of looking at what was read."""

import csv
import gzip
import io
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from likertnorms.core.data.questionnaire.key import Key, KeyRow
from likertnorms.core.data.questionnaire.responses import read_responses
from likertnorms.core.data.read.files import File
from likertnorms.core.data.study import read_study
from likertnorms.core.findings import InputError
from likertnorms.core.settings import ScoreSettings, Settings


class Kit:
    words = ("apple", "justice", "café", "straße", "mañana", "ladder")
    header = ("participant", "item", "rating")

    def __init__(self):
        self.rows = [
            (f"p{p}", word, 1 + (p * p + 2 * i + p * i // 3) % 5)
            for p in range(1, 9)
            for i, word in enumerate(self.words)
        ]
        self.truth = sorted(self.rows)

    def long(self, *extra, rating=lambda r: r):
        return [self.header, *((p, i, rating(r)) for p, i, r in self.rows), *extra]

    def wide(self):
        people = dict.fromkeys(p for p, _, _ in self.rows)
        return [
            ["participant", *self.words],
            *([person, *(r for p, _, r in self.rows if p == person)] for person in people),
        ]

    def with_column(self, rows, name, value):
        return [[*rows[0], name], *([*row, value(*row)] for row in rows[1:])]

    def text(self, rows, separator=",", end="\n", **more):
        out = io.StringIO()
        csv.writer(out, delimiter=separator, lineterminator=end, **more).writerows(rows)
        return out.getvalue()

    def file(self, rows, kind="csv", name="ratings"):
        if kind in ("csv", "csv.gz"):
            data = self.text(rows).encode()
            return File(f"{name}.{kind}", gzip.compress(data) if kind == "csv.gz" else data)
        if kind == "sav":
            return self.sav(pd.DataFrame(rows[1:], columns=rows[0]))
        return self.workbook({"Sheet1": rows}, kind)

    def workbook(self, sheets, kind="xlsx"):
        out = io.BytesIO()
        if kind == "ods":
            with pd.ExcelWriter(out, engine="odf") as writer:
                for name, rows in sheets.items():
                    pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
            return File("ratings.ods", out.getvalue())
        import xlsxwriter
        import xlwt

        plain = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
        book = xlwt.Workbook() if kind == "xls" else xlsxwriter.Workbook(out, plain)
        for name, rows in sheets.items():
            sheet = book.add_sheet(name) if kind == "xls" else book.add_worksheet(name)
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    sheet.write(r, c, cell)
        book.save(out) if kind == "xls" else book.close()
        return File(f"ratings.{kind}", out.getvalue())

    def sav(self, frame, **declared):
        import pyreadstat

        with tempfile.TemporaryDirectory() as folder:
            pyreadstat.write_sav(frame, path := Path(folder, "ratings.sav"), **declared)
            return File(path.name, path.read_bytes())

    def source(self, given):
        """Text and lists of rows become files."""
        if isinstance(given, str):
            return File("ratings.csv", given.encode())
        is_rows = isinstance(given, list) and not isinstance(given[0], File)
        return self.file(given) if is_rows else given

    def study(self, given, **settings):
        """The study, whose filled-in settings must read the same ratings again."""
        study = read_study(source := self.source(given), Settings(**settings))
        again = read_study(source, study.settings)
        for one, other in zip(study.dimensions, again.dimensions, strict=True):
            assert (self.triples(one), one.scale) == (self.triples(other), other.scale)
            assert one.account.used == len(one.item)
        return study

    def read(self, given, **settings):
        (only,) = self.study(given, **settings).dimensions
        return only

    def triples(self, ratings):
        people, items = ratings.participant_names(), ratings.item_names()
        each = zip(ratings.participant, ratings.item, ratings.value.tolist(), strict=True)
        return sorted((people[p], items[i], value) for p, i, value in each)

    def got(self, given, **settings):
        return self.triples(self.read(given, **settings))

    def refusal(self, given, match=None, **settings):
        with pytest.raises(InputError, match=match) as raised:
            read_study(self.source(given), Settings(**settings))
        return raised.value

    def remedy(self, given, match, label, **settings):
        """The settings after the one remedy with these words in its label."""
        (chosen,) = [r for r in self.refusal(given, match, **settings).remedies if label in r.label]
        return {**settings, **chosen.change}

    def answers(self, table, columns, **settings):
        """A questionnaire whose items, of one scale, are these columns."""
        key = Key.of(KeyRow(column, "trait") for column in columns)
        return read_responses(table, key, ScoreSettings(**settings)).answers

    def says(self, ratings, words):
        return any(words in note.text for note in ratings.notes)


@pytest.fixture(scope="session")
def kit():
    return Kit()
