import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from likertnorms.modules.table import matching, ordered
from likertnorms.modules.widgets import cells, small_table

names = st.lists(st.text("abAB.*(é<$", min_size=1, max_size=4), min_size=1, max_size=20)


@given(names, st.text("abAB.*(é<$", max_size=2))
def test_search_is_literal_ignores_case_and_leads_with_whole_names(names, text):
    frame = pd.DataFrame({"item": names, "M": 1.0})
    found = [row for row, name in enumerate(names) if text.lower() in name.lower()]
    found.sort(key=lambda row: names[row].lower() != text.lower())
    assert matching(frame, text).tolist() == found


def test_blanks_sort_last_either_way():
    frame = pd.DataFrame({"flags": ["", "floor", "Ceiling"], "M": [2.0, np.nan, 1.0]})
    rows = np.arange(3)
    assert ordered(frame, rows, (0, True)).tolist() == [2, 1, 0]
    assert ordered(frame, rows, (0, False)).tolist() == [1, 2, 0]
    assert ordered(frame, rows, (1, True)).tolist() == [2, 0, 1]
    assert ordered(frame, rows, (1, False)).tolist() == [0, 2, 1]


def test_numbered_ids_sort_as_numbers():
    frame = pd.DataFrame({"participant": ["10", "9", "007"]})
    assert ordered(frame, np.arange(3), (0, True)).tolist() == [2, 1, 0]


def test_cells_are_text_and_never_minus_zero():
    frame = pd.DataFrame({"<i>": "<script>", "M": [-0.001, 2], "N": 1200, "SD": np.nan})
    html = str(small_table(frame))
    assert "<script>" not in html
    assert "<i>" not in html
    assert ">0.00<" in html
    assert ">1,200<" in html
    assert "nan" not in html


def test_p_values_are_shown_as_papers_give_them():
    frame = pd.DataFrame({"p": [1e-9, 0.0321], "sum_p": [np.nan, 1], "p_1": [0.0321, 0.5]})
    shown = [[cell.children[0] for cell in row] for row in cells(frame)]
    assert shown == [["< .001", "", "0.03"], [".032", "1.000", "0.50"]]


def test_small_numbers_and_high_correlations_keep_their_differences():
    frame = pd.DataFrame({"slope": [0.0042, -0.0013], "r": [1, 0.987], "M": [3.141, 3.142]})
    shown = [[cell.children[0] for cell in row] for row in cells(frame)]
    assert shown == [["0.0042", "1.000", "3.14"], ["−0.0013", "0.987", "3.14"]]
