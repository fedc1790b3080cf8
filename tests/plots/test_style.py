from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Annotation, Text
from statsmodels.nonparametric.smoothers_lowess import lowess

from likertnorms.core.plots.fonts import BOXES, FONT, families_for
from likertnorms.core.plots.marks import dots, name_points, smooth
from likertnorms.core.plots.style import category_colours, figure_bytes, new_figure, short
from likertnorms.core.plots.view import View

UNASSIGNED = "\u0378"


def labelled(names, n=50):
    figure, (ax,) = new_figure(View(width=4), height=3)
    x, y = np.random.default_rng(0).normal(size=(2, n))
    dots(ax, x, y)
    name_points(ax, x, y, range(len(names)), names)
    ax.set_yticks(np.linspace(-1, 1, len(names)), names)
    ax.set_xlabel(names[0])
    return figure


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_threads_and_reruns_give_the_same_bytes(format, start):
    before = dict(mpl.rcParams.copy())
    with ThreadPoolExecutor(3) as pool:
        files = set(pool.map(lambda _: figure_bytes(labelled(["a", "b"]), format, 72), range(3)))
    (content,) = files
    assert content.startswith(start)
    assert b"Date" not in content
    assert b"/Type3" not in content
    assert dict(mpl.rcParams.copy()) == before


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_as_written():
    names = [r"$\notacommand{$", "$5 or $6", "<script>", "--><b>", "_under", "שלום", "слово"]
    svg = figure_bytes(labelled(names), "svg").decode()
    assert "<script>" not in svg
    assert "<b>" not in svg
    # Mathematics would swallow the dollar signs; here each is a glyph.
    dollar = figure_bytes(labelled(["$x$", "a"]), "png", 72)
    assert dollar != figure_bytes(labelled([r"\$x\$", "a"]), "png", 72)
    assert labelled(names).font_note() is None


@pytest.mark.filterwarnings("error")
def test_a_character_that_no_font_has_gets_a_note():
    figure = labelled([f"a{UNASSIGNED}", "b"])
    figure_bytes(figure, "pdf")
    assert UNASSIGNED in figure.font_note().text
    assert "Install" in figure.font_note().text


def test_other_scripts_fall_back_to_an_installed_font():
    families = families_for("a漢")
    if BOXES in families:
        pytest.skip("no Chinese font is installed")
    assert families[0] == FONT
    assert len(families) == 2
    assert figure_bytes(labelled(["漢"]), "png", 72) != figure_bytes(labelled(["字"]), "png", 72)


def test_names_never_overlap():
    figure = labelled([f"word {n}" for n in range(20)])
    figure.draw_without_rendering()
    shown = [label for label in figure.findobj(Annotation) if label.get_position() != (0, 0)]
    assert len(shown) >= 15
    boxes = [Text.get_window_extent(label) for label in shown]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_many_dots_keep_a_vector_file_small():
    assert len(figure_bytes(labelled(["a"], n=50_000), "svg", 100)) < 400_000


def test_response_colours_darken_in_order():
    for k in (2, 7, 101):
        assert (np.diff(category_colours(k)[:, :3] @ [0.2126, 0.7152, 0.0722]) < 0).all()


def test_the_quick_curve_is_lowess():
    rng = np.random.default_rng(1)
    x = rng.normal(size=4000)
    y = np.tanh(x) + rng.normal(0, 0.3, 4000)
    at, curve = smooth(x, y)
    assert curve == pytest.approx(lowess(y, x, frac=0.15, it=0, xvals=at), abs=0.02)


@given(st.integers(6, 40), st.integers(30, 2000), st.floats(0, 0.9))
def test_ties_leave_a_straight_line_straight(values, n, at_floor):
    rng = np.random.default_rng(n)
    x = np.r_[np.arange(values), rng.integers(0, values, n) * (rng.random(n) > at_floor)] / 7
    at, curve = smooth(x, 5 + 2 * x)
    assert len(at) > 1
    assert curve == pytest.approx(5 + 2 * at, abs=1e-4)


def test_wide_characters_take_twice_the_room():
    assert len(short("漢" * 50, 20)) == 10
    assert short("a" * 20, 20) == "a" * 20


@given(st.text(), st.integers(8, 40))
def test_a_short_name_is_one_line_that_fits(name, most):
    assert len(short(name, most)) <= most
    assert len(short(name, most).splitlines()) <= 1
