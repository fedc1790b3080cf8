"""Inputs just past each limit. A worker builds and tries them, under its caps."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import xlsxwriter
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow

from likertnorms.core import fit_norms, score_questionnaire
from likertnorms.core.data.read.files import File
from likertnorms.core.data.study import read_study
from likertnorms.core.settings import Settings, SimulationSettings

HEADER = b"participant,item,rating\n"


def read(data, **options):
    read_study(File("ratings", data), Settings(**options))


def long(participant, item, **columns):
    rating = np.random.default_rng(0).integers(1, 6, len(item))
    return pd.DataFrame({"participant": participant, "item": item, "rating": rating} | columns)


def files():
    read_study([File("ratings", HEADER + b"a,b,1\n")] * 10_001, Settings())


def unpacked_gzip():
    read(gzip.compress(b"a,b,1\n" * 2_000_000) * 84)


def unpacked_workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 1_000_000_001  # as the archive's directory states it
    read(data.getvalue())


def rows():
    read(HEADER + b"a,b,1\n" * 10_000_002)


def columns():
    read((b"1," * 100_000 + b"1\n") * 3)


def cells_in_a_workbook():
    with xlsxwriter.Workbook(data := io.BytesIO(), {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "participant")
        sheet.write(100_000, 16_000, 1)
    read(data.getvalue())


def cells_in_an_open_document():
    """A few hundred bytes can say that a cell repeats a billion times."""
    row = TableRow(numberrowsrepeated=1_000_000)
    row.addElement(TableCell(numbercolumnsrepeated=1_000, valuetype="float", value=1))
    (table := Table(name="ratings")).addElement(row)
    (book := OpenDocumentSpreadsheet()).spreadsheet.addElement(table)
    book.write(data := io.BytesIO())
    read(data.getvalue())


def ratings():
    header = ",".join(f"w{n}" for n in range(1000)).encode()
    read(header + b"\n" + (b"1,2,3,4," * 249 + b"1,2,3,4\n") * 10_001, wide="w*")


def dimensions():
    more = {f"r{n}": [1, 2, 3, 4] for n in range(101)}
    read_study(long([1, 1, 2, 2], [1, 2, 1, 2], **more), Settings(rating=tuple(more)))


def categories():
    """Labels, since a slider's numbers are rounded to fewer."""
    n = np.arange(1020)
    fit_norms(long(n // 10, n % 10, rating=[f"label {k}" for k in n % 102]))


def levels():
    n = np.arange(2_000_001)
    fit_norms(long(n % 100, n))


def groups():
    n = np.arange(260)
    fit_norms(long(n // 10, n % 10, site=n // 20), group="site")


def scales():
    items = [f"q{n}" for n in range(123)]
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (50, 123)), columns=items)
    key = pd.DataFrame({"item": items, "scale": [f"s{n // 3}" for n in range(123)], "reversed": 0})
    score_questionnaire(answers, key)


def simulated_ratings():
    SimulationSettings(items=10_001, per_item=50, participants=100)


def repeats():
    SimulationSettings(repeats=10_001)
