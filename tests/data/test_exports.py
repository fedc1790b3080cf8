"""Each export reaches its right numbers by the first offer at every question, or reaches none."""

import os
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likertnorms.cli import main
from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.data.study import read_respondents, read_study
from likertnorms.core.findings import InputError
from likertnorms.core.settings import ScoreSettings, Settings

from . import exports
from .exports import AGREE, CASES, IDS, LONG, OWN, RATINGS, WORDS, csv, wide


def followed(files, order=None, **options):
    """The study, or None, and the number of answers that it took."""
    for answers in range(6):
        try:
            return read_study(files, Settings(**options)), answers
        except InputError as error:
            if error.remedies:
                options |= error.remedies[0].change
            elif error.code == "order_needed" and order:
                options["labels"] = "|".join(order)
            else:
                return None, answers
    raise AssertionError(f"The questions don't end: {options}")


def norms(ratings):
    names = np.array(ratings.item_names())[ratings.item]
    return pd.Series(ratings.value).groupby(names).agg(["count", "mean"])


def assert_same(got, right):
    assert sorted(got.index) == sorted(right.index)
    assert got.loc[right.index].to_numpy(float) == pytest.approx(right.to_numpy(float), abs=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_in_the_library(name):
    case = CASES[name]()
    study, answers = followed(case.files, case.order, **case.options)
    assert answers == case.answers
    dimensions = sorted(study.dimensions, key=lambda one: one.name)
    for ratings, right in zip(dimensions, case.expected(), strict=True):
        assert_same(norms(ratings), right)
    assert case.says in " ".join(note.text for note in dimensions[0].notes)
    table = read_table(case.files, study.settings)
    assert [use.name for use in study.columns] == list(table.columns)
    assert all(bool(use.role) != bool(use.reason) for use in study.columns)


@pytest.mark.parametrize("name", CASES)
def test_in_the_command(name, tmp_path, capsys):
    case = CASES[name]()
    for file in case.files:
        (tmp_path / file.name).write_bytes(file.data)
    words = ["norms", *(str(tmp_path / file.name) for file in case.files), "--plain"]
    words += ["--out", str(tmp_path / "out"), *Settings(**case.options).arguments()]
    for _ in range(case.answers):
        assert main(words) == 2
        offers = [x for x in capsys.readouterr().err.splitlines() if x[:2] == "  " and ": --" in x]
        first = offers[0][offers[0].index(": --") + 2 :] if offers else ""
        words += shlex.split(first) or ["--labels=" + "|".join(case.order)]
    assert main(words) == 0
    assert case.says in capsys.readouterr().out
    paths = sorted((tmp_path / "out").glob("item_norms_*.csv"))
    for path, right in zip(paths, case.expected(), strict=True):
        table = pd.read_csv(path)
        parts = table.iloc[:, : table.columns.get_loc("N")].astype(str)
        assert_same(table[["N", "M"]].set_axis(parts.agg(" · ".join, axis=1)), right)


TRICKY = [
    "border",
    "education",
    "group",
    "status",
    "age",
    "total",
    "word",
    "judge",
    "length",
    "sex",
]
TRICKY += ["progress", "list", "item", "response", "time", "person", "case", "mean", "block"]
SCALES = [
    *([1, 2, 3, 4, 5], [0, 1, 2, 3, 4], [-2, -1, 0, 1, 2], [0, 25, 50, 75, 100], AGREE, OWN),
    ["nie", "selten", "manchmal", "oft", "immer"],
    ["1 - dull", "2", "3", "4", "5 - vivid"],
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
]
ABOUT = {
    "Do you consent?": lambda rng, n: rng.choice([1, "Yes"], 1).tolist() * n,
    "Gender": lambda rng, n: rng.choice([[1, 2], ["Female", "Male"]][rng.integers(2)], n),
    "Age": lambda rng, n: rng.integers(18, 70, n),
    "Any comments?": lambda rng, n: rng.choice(["", "", "too long", "Fun, thanks", "no"], n),
    "PROLIFIC_PID": lambda rng, n: [f"5f{x:022x}" for x in rng.integers(2**60, size=n)],
    "Country": lambda rng, n: rng.choice(["UK", "US", "NA"], n),
}


@settings(max_examples=int(os.environ.get("LIKERTNORMS_FUZZ", 50)))
@given(
    words=st.lists(st.sampled_from(TRICKY + WORDS), min_size=5, max_size=12, unique=True),
    scale=st.sampled_from(SCALES),
    about=st.lists(st.sampled_from(list(ABOUT)), unique=True),
    tool=st.sampled_from(["matrix", "questions", "bare titles", "forms", "spreadsheet"]),
    seed=st.integers(0, 999),
)
def test_the_first_offers_give_the_right_numbers_or_none(words, scale, about, tool, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(15, 60)
    places = rng.normal(rng.uniform(1, 3, len(words)), 1.2, (n, len(words))).round().clip(0, 4)
    places[:5, 0] = range(5)
    if seed % 3 == 0:
        places[:, rng.integers(1, len(words))] = 4  # an item that everyone rated alike
    ids = [f"R_{k}" for k in range(n)]
    rated = pd.DataFrame(np.array(scale, object)[places.astype(int)], ids, words)
    rated = rated.mask(rng.random(rated.shape) < 0.05 * (np.arange(n)[:, None] > 4))
    facts = pd.DataFrame({name: ABOUT[name](rng, n) for name in about}, ids)
    cut = rng.integers(len(about) + 1)
    title = {"matrix": "Vivid? - {}", "questions": "How vivid is “{}”?", "forms": "Vivid? [{}]"}
    titled = rated.rename(columns=title.get(tool, "{}").format)
    frame = pd.concat([facts.iloc[:, :cut], titled, facts.iloc[:, cut:]], axis=1)
    if tool == "forms":
        files = csv(frame.assign(Timestamp="2026/01/05 9:00")[["Timestamp", *frame]])
    elif tool == "spreadsheet":
        files = csv(frame.reset_index(names="participant_id"))
    else:
        names = [
            f"Q{k}" if c in facts or tool != "matrix" else f"Q0_{k}" for k, c in enumerate(frame)
        ]
        files = exports.qualtrics_file(frame.set_axis(names, axis=1), list(frame))
    is_worded = isinstance(scale[1], str) and not scale[1].isdigit()
    study, answers = followed(files, scale if is_worded else None)
    values = scale if isinstance(scale[0], int) else range(1, 6)
    right = rated.map(dict(zip(scale, values, strict=True)).get).astype(float)
    assert study, "These all can be read."
    (ratings,) = study.dimensions
    assert_same(norms(ratings), right.agg(["count", "mean"]).T)
    assert answers <= (2 if tool in title else 4)


def test_a_table_of_means_is_named(kit):
    means = (
        RATINGS.agg(["mean", "std", "count"]).T.round(2).set_axis(["V.M", "V.SD", "Total"], axis=1)
    )
    for options in ({}, {"raters": "*"}):
        error = kit.refusal(csv(means.reset_index(names="Word")), "table of means", **options)
        assert not error.remedies
    beside = pd.concat([RATINGS.T, means.iloc[:, :2]], axis=1).reset_index(names="word")
    assert_same(norms(followed(csv(beside))[0].dimensions[0]), CASES["redcap"]().expected()[0])


def test_a_pattern_that_matches_nothing_is_refused(kit):
    kit.refusal(csv(wide(id=IDS)), r"matches 'Q2_\*'", wide=["Q1_*", "Q2_*"])


def test_a_condition_can_be_pooled_or_adjusted_for(kit):
    files = CASES["latin_square"]().files
    ask = (files, "'context' .* varies within items")
    assert kit.read(files, **kit.remedy(*ask, "Pool")).item_names() == WORDS
    adjusted = kit.read(files, **kit.remedy(*ask, "its effect"))
    assert adjusted.columns["context"].value_counts().to_dict() == {"a": 72, "b": 72}


def test_a_condition_between_participants_is_offered_as_groups(kit):
    is_second = LONG["participant"] >= "s12"
    frame = LONG.assign(rating=LONG["rating"] + 2 * is_second, condition=is_second + 1)
    assert kit.remedy(frame, "varies within items", "for each") == {"group": ("condition",)}


def test_columns_that_move_nothing_are_no_question(kit):
    for seed in range(20):
        noise = np.random.default_rng(seed).choice(["left", "right"], len(LONG))
        assert kit.read(LONG.assign(side=noise, is_high=LONG["rating"] > 3)).account.used == 144


def test_a_training_group_is_no_practice(kit):
    frame = LONG.assign(arm=np.repeat(["training", "control"] * 12, 6))
    assert kit.read(frame).account.used == 144


def test_a_group_called_na(kit):
    def groups(names, **options):
        frame = LONG.assign(region=np.repeat(names * 8, 6))
        return kit.read(csv(frame), group="region", **options).group.value_counts().to_dict()

    assert groups(["EU", "NA", "SA"]) == {"EU": 8, "NA": 8, "SA": 8}
    with pytest.raises(InputError, match="'NA' beside") as raised:
        groups(["Asia", "NA", "Europe"])
    assert [len(groups(["Asia", "NA", "Europe"], **r.change)) for r in raised.value.remedies] == [
        2,
        3,
    ]


def test_two_groups_are_crossed(kit):
    frame = LONG.assign(a=np.repeat(["x", "y"] * 12, 6), b=np.repeat([2, 10], 72))
    group = kit.read(frame, group=["a", "b"]).group
    assert (group.name, list(group.cat.categories)) == (
        "a × b",
        ["x × 2", "x × 10", "y × 2", "y × 10"],
    )
    assert group.tolist()[11:13] == ["y × 2", "x × 10"]


def test_participants_are_accounted_for(kit):
    frame = LONG.assign(sex=np.repeat(["f", "m", "m", ""] * 6, 6), age=np.repeat(range(24), 6))
    frame.loc[frame["participant"] == "s05", "rating"] = None
    account = kit.read(csv(frame), drop="age=0..3", group="sex").account
    assert account.participants_read == 24
    assert account.participants_left_out == {"dropped": 4, "no sex": 5, "no answer": 1}


def ids_read(frame, lines=b""):
    table = read_table(File("x.csv", csv(frame)[0].data + lines))
    return read_respondents(table, WORDS, ScoreSettings()).participants.iloc[:, 0].tolist()


@pytest.mark.parametrize("name", ["person", "Matrikel"])
@pytest.mark.parametrize("stray", ["NA", "test", "12b"])
def test_one_odd_id_renumbers_nobody(name, stray):
    ids = [*map(str, range(123, 100, -1)), stray]
    assert ids_read(wide(RATINGS, WORDS, **{name: ids})) == ids


def test_a_time_is_no_id():
    numbers = list(map(str, range(20240001, 20240025)))
    times = [f"05/01/2026 9:{n:02}:00" for n in range(24)]
    for name in ("Timestamp", "Submitted"):
        assert ids_read(wide(RATINGS, WORDS, **{name: times, "Student number": numbers})) == numbers


def test_a_markdown_fence_is_nobody():
    assert ids_read(wide(RATINGS, WORDS, id=IDS), b"```\n") == IDS


@pytest.mark.parametrize(("word", "encoding"), [("사과", "euc_kr"), ("cà phê", "cp1258")])
def test_spss_in_an_older_encoding(kit, word, encoding):
    stored = word.replace("à", "a\u0300").encode(encoding)
    file = kit.sav(pd.DataFrame({"word": ["#" * len(stored)]}))
    file = File("x.sav", file.data.replace(b"#" * len(stored), stored))
    assert read_table(file, Settings(encoding=encoding)).distinct("word") == [word]
