import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

from likertnorms.core import InputError, correlate, fit_dimensions, fit_norms, norms_report
from likertnorms.core.analysis.norms.compare import compare_models
from likertnorms.core.analysis.norms.group_differences import group_differences
from likertnorms.core.analysis.norms.review import latent_sds
from likertnorms.core.plots.norms.extended import PAIR
from likertnorms.core.plots.view import View
from likertnorms.core.runs.norms import run
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.ratings import simulate_ratings


@pytest.fixture(scope="module")
def study():
    simulated = simulate_ratings(30, 12, 12, participant_sd=0.4)
    frame = simulated.frame.assign(item=[f"Q{n}" for n in simulated.frame["item"]])
    labels = pd.DataFrame(
        {"code": [f"Q{n}" for n in range(30)], "label": [f"w{n}" for n in range(30)]}
    )
    theirs = pd.DataFrame({"Word": labels["label"], "M": simulated.u, "rank": np.arange(30.0)})
    return frame, labels, theirs


@pytest.fixture(autouse=True)
def unrendered(monkeypatch):
    """Figures are built, but not turned into pictures, which takes most of a report's time."""
    monkeypatch.setattr("likertnorms.core.plots.style.figure_bytes", lambda *figure: b"")


def texts(notes):
    return " ".join(note.text for note in notes)


def test_a_second_table_joins_through_the_first_and_what_did_not_match_is_named(study):
    frame, labels, theirs = study
    theirs = theirs.astype(str).replace({"w3": "W3", "w4": "other"})
    theirs.loc[5, "M"] = "NA"
    norms = fit_norms(frame, item_table=[labels, theirs[::-1]])
    items = norms.items.set_index("item").loc[labels["code"]]
    assert norms.ratings.item_details.columns.tolist() == ["label", "table_2_M", "rank"]
    assert items["label"].tolist() == labels["label"].tolist()
    assert items["table_2_M"].isna().to_numpy().nonzero()[0].tolist() == [4, 5]
    assert "has 29 of the 30 items. It lacks 'Q4'. 1 row of it matched no item: 'other'" in texts(
        norms.notes
    )
    assert "'w3' matched only once capitals were ignored" in texts(norms.notes)

    found = correlate([norms])
    row = found.table.set_index(["first", "second"]).loc["rating", "table_2_M"]
    both = items.dropna(subset="table_2_M")
    for prefix, column in {"": "latent_M", "raw_": "M"}.items():
        expected = pearsonr(both[column], both["table_2_M"])
        ours = row[[prefix + name for name in ("n", "r", "lower", "upper")]].tolist()
        assert ours == pytest.approx([28, expected.statistic, *expected.confidence_interval()])
    figure = PAIR.draw(found.pair("rating", "table_2_M", norms), View(items=(2,)))
    for points, column in zip(figure.clickable, ("M", "latent_M"), strict=True):
        np.testing.assert_array_equal([points.x, points.y], norms.items[["table_2_M", column]].T)


def test_a_rule_may_name_a_joined_column(study):
    frame, labels, theirs = study
    items = fit_norms(frame, item_table=[labels, theirs], drop_item_if="rank<2").items
    assert sorted(items["label"][items["N"] == 0]) == ["w0", "w1"]


def test_a_table_of_part_of_the_items_name_serves_every_item_with_that_part(study):
    frame = study[0].assign(verb=study[0]["item"].str[:2], frame=study[0]["item"].str[2:] + "x")
    verbs = pd.DataFrame({"length": range(10), "Verb": [f"Q{n}" for n in range(10)]})
    items = fit_norms(frame.drop(columns="item"), item=("verb", "frame"), item_table=verbs).items
    assert items["length"].tolist() == items["verb"].str[1].astype(int).tolist()


@pytest.mark.parametrize(
    ("table", "code"),
    [
        ({"word": ["a", "b"], "x": [1, 2]}, "item_table_unmatched"),
        ({"word": ["Q1", "Q1"], "x": [1, 2]}, "item_table_repeats"),
        ({"word": ["Q1", "Q2"]}, "empty_item_table"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(study, table, code):
    with pytest.raises(InputError) as refusal:
        fit_norms(study[0], item_table=pd.DataFrame(table))
    assert refusal.value.code == code


def test_numbered_items_are_not_joined_to_a_column_of_counts():
    frame = simulate_ratings(30, 8, 8).frame
    with pytest.raises(InputError, match="No column"):
        fit_norms(frame, item_table=pd.DataFrame({"word": list("abc"), "letters": [3, 4, 5]}))


def test_many_dimensions_get_correlations_their_details_once_and_a_short_report(study, tmp_path):
    frame, rng = study[0], np.random.default_rng(0)
    more = {name: (frame["rating"] + rng.integers(-1, 2, len(frame))).clip(1, 5) for name in "abc"}
    frame.assign(**more, kind="k" + frame["item"]).to_csv(path := tmp_path / "r.csv", index=False)
    outputs = run([path], Settings(rating=tuple("abc"), carry=("kind",), report=True))
    combined = pd.read_csv(io.BytesIO(outputs.files["combined_item_norms.csv"]))
    assert combined.filter(like="kind").columns.tolist() == ["kind"]
    table = pd.read_csv(io.BytesIO(outputs.files["correlations.csv"]))
    assert table["first"].tolist() + table["second"].tolist() == list("aabbcc")
    assert table["r"][0] == pytest.approx(combined["a_latent_M"].corr(combined["b_latent_M"]))
    assert "share a response scale" in texts(outputs.notes)
    assert "compare expected_rating" in texts(outputs.notes)
    report = zipfile.ZipFile(io.BytesIO(outputs.files["report.zip"]))
    assert sum(name.endswith(".png") for name in report.namelist()) == 1 + 3 + 3
    assert pd.read_csv(report.open("codebook.csv"))["meaning"].notna().all()


def test_a_dimension_that_cannot_be_fitted_does_not_stop_the_others(study):
    frame = study[0].assign(yes=study[0]["rating"] // 4)
    found = fit_dimensions(frame, rating=("yes", "rating"), model="unequal-variance", review=True)
    assert list(found) == ["rating"]
    assert "There are no norms for 'yes'" in texts(found["rating"].notes)


def test_the_report_holds_what_was_chosen_and_run(study):
    norms = fit_norms(study[0], review=True)
    norms = norms.with_settings(norms.settings.changed(target_reliability=0.8))
    pd.testing.assert_frame_equal(norms.items, fit_norms(study[0], target_reliability=0.8).items)
    comparison = compare_models(norms.ratings, norms.settings)
    made = norms_report(norms, comparisons=[comparison], spreads=[latent_sds(norms)], splits=2)
    report = zipfile.ZipFile(io.BytesIO(made))
    page = report.read("report.html").decode()
    for words in ("reliability of 0.8", "Models compared", "Split-sample", "raw and latent"):
        assert words in page
    assert "latent_SD" in pd.read_csv(report.open("latent_sds_rating.csv"))
    again = json.load(report.open("settings.json"))["settings"]
    assert [again[name] for name in ("compare", "latent_sds", "splits")] == [True, True, 2]


def test_the_exclusions_are_a_file_and_a_sheet(study, tmp_path):
    study[0].to_csv(path := tmp_path / "r.csv", index=False)
    files = run([path], Settings(exclude_participant=("3",), xlsx=True)).files
    sheet = pd.read_excel(io.BytesIO(files["norms.xlsx"]), "exclusions rating")
    assert sheet.equals(pd.read_csv(io.BytesIO(files["exclusions_rating.csv"])))
    assert sheet["raters_left"].tolist()[:2] == [12, 11]


def test_the_items_that_differ_between_groups_are_counted_and_listed():
    frame = simulate_ratings(40, 80, 80, participant_sd=0.3).frame
    side = np.array(list("abcd"))[frame["participant"] % 4]
    moved = (side == "d") & (frame["item"] < 6)
    frame["rating"] = np.where(moved, np.where(frame["rating"] > 2, 1, 5), frame["rating"])
    found = group_differences(fit_norms(frame.assign(side=side), group="side"))
    listed = set(found.table.query("first == 'd' and second == 'a'")["item"].astype(int))
    assert len(listed & set(range(6))) >= 3
    assert len(found.verdicts) == 6
    assert f"'d' and 'a' differ on {len(listed)} of 40 items. Overall," in found.verdicts[2].text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "987", "2,000,000"], [1234, 987, 2e6]),
        (["1,234", "0,987", "2"], [1.234, 0.987, 2]),
        (["1,5", "#DIV/0!", "-2"], [1.5, np.nan, -2]),
        (["007", "12", "3"], ["007", "12", "3"]),
    ],
)
def test_a_tables_numbers_are_read_as_they_were_meant(study, cells, expected):
    table = study[1].assign(x=[*cells, *["5"] * 27])
    norms = fit_norms(study[0], item_table=table)
    found = norms.items.set_index("item")["x"][["Q0", "Q1", "Q2"]]
    np.testing.assert_array_equal(found.to_numpy(), expected)
    assert ("counted as empty" in texts(norms.notes)) == ("#DIV/0!" in cells)
