"""Users' text stays text in CSV files, workbooks and file names."""

import io
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from likertnorms.core import InputError
from likertnorms.core.export.tables import csv_bytes, distinct_names, formula_note, xlsx_bytes

RUNS = ["=1+1", "+cmd", "-ing", "@SUM(A1)", "-1+2", "\t=A1", "=A1\nB", "=\n", "\xa0=A1"]
STAYS = ["-2", "+1.5", "-1e3", "-", "007", "1.10", "NA", "TRUE", "a=b", "'tis", "mañana", "猫"]


def read_back(frame):
    return pd.read_csv(io.BytesIO(csv_bytes(frame)), dtype=str, keep_default_na=False)


def test_only_formulas_get_an_apostrophe():
    frame = pd.DataFrame({"=name": RUNS + STAYS, "M": -1.5})
    back = read_back(frame)
    assert list(back) == ["'=name", "M"]
    assert back["'=name"].tolist() == ["'" + text for text in RUNS] + STAYS
    assert set(back.M) == {"-1.5"}
    assert "10 names" in formula_note([frame])[0].text
    assert formula_note([pd.DataFrame({"item": STAYS})]) == ()


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1)), min_size=1))
def test_any_text_survives_the_csv(texts):
    texts = ["x" + text for text in texts]
    assert read_back(pd.DataFrame({"item": texts, "N": 1})).item.tolist() == texts


def test_numbers_and_blanks():
    frame = pd.DataFrame({"N": pd.array([1, None], "Int64"), "x": [1 / 3, -1e-12], "y": np.nan})
    assert csv_bytes(frame) == b"\xef\xbb\xbfN,x,y\n1,0.33333333,\n,0,\n"


def test_a_long_table_is_written_whole():
    frame = pd.DataFrame({"item": np.arange(120_001).astype(str)}, index=np.arange(120_001)[::-1])
    assert read_back(frame).item.tolist() == frame.item.tolist()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R isn't installed")
def test_r_reads_the_csv(tmp_path):
    (tmp_path / "t.csv").write_bytes(csv_bytes(pd.DataFrame({"item": ["mañana"], "N": [2]})))
    script = 'd <- read.csv("t.csv"); cat(names(d), nchar(d$item), d$N + 1)'
    command = ["env", "LC_ALL=C.UTF-8", "Rscript", "-e", script]
    assert subprocess.check_output(command, cwd=tmp_path) == b"item N 6 3"


def test_workbook_types_text_as_text():
    texts = [*RUNS, *STAYS, "https://example.org", "12345678901234567890", "<r><t>a</t></r>"]
    data = xlsx_bytes({"a/b[c]'" * 9: pd.DataFrame({"item": texts, "M": 1.5, "SD": np.nan})})
    rows = list(openpyxl.load_workbook(io.BytesIO(data)).active.rows)[1:]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(text, "s") for text in texts]
    assert {(row[1].value, row[2].value) for row in rows} == {(1.5, None)}


def test_a_long_workbook_is_whole_and_repeats():
    frame = pd.DataFrame({"N": pd.array([None, *range(5_001)], "Int64"), "yes": True, "x": "a"})
    data = xlsx_bytes({"long": frame.set_axis(frame.index[::-1])})
    back = pd.read_excel(io.BytesIO(data), engine="calamine")
    pd.testing.assert_frame_equal(back, frame.astype({"N": float, "yes": int}))
    assert data == xlsx_bytes({"long": frame})


@given(st.lists(st.text() | st.sampled_from(["../../x", "a\\b", "A", "a", "C:", "", "字" * 300])))
def test_names_stay_in_their_folder_and_apart(texts):
    names = distinct_names(texts)
    assert len({name.casefold() for name in names}) == len(texts)
    for name in names:
        assert not set(name) & set("/\\:\0") and ".." not in name  # noqa: PT018
        assert 0 < len(name.encode()) < 220


def test_a_table_too_long_for_a_sheet_is_refused():
    with pytest.raises(InputError, match="1,048,576 rows"):
        xlsx_bytes({"long": pd.DataFrame({"N": np.zeros(2**20)})})


def test_a_small_p_value_is_not_written_as_zero():
    table = pd.DataFrame({"estimate": [1e-12, 0.5], "p": [3.14159e-12, 0.123456789]})
    assert csv_bytes(table).decode().splitlines()[1:] == ["0,3.142e-12", "0.5,0.12345679"]
