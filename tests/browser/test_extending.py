"""Exclusions by name and by rule, item tables, groups and anchoring, on the Norms page."""

import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from likertnorms.cli import main
from likertnorms.core import fit_norms
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.simulation.ratings import simulate_ratings


def study(seed=0, reversers=()):
    frame = simulate_ratings(30, 16, 16, item_sd=1.5, participant_sd=0.4, seed=seed).frame
    frame.loc[frame["participant"].isin(reversers), "rating"] = 6 - frame["rating"]
    names = {"participant": "p{:02}", "item": "w{:02}"}
    return frame.assign(**{column: frame[column].map(x.format) for column, x in names.items()})


def as_file(name, frame):
    return {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}


def upload(page, frame):
    page.locator(".norms .landing input[type=file]").set_input_files(as_file("study.csv", frame))
    expect(page.get_by_role("link", name="Download item norms")).to_be_enabled()


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def table_of(download):
    return pd.read_csv(io.BytesIO(download[1]))


def test_only_those_whom_the_user_chose_leave_the_study(app, check, download, settle):
    def excluded(dimension):
        app.locator(".overview").get_by_label("Dimension").select_option(dimension)
        expect(app.locator("#norms-overview-facts")).to_contain_text(dimension)
        table = table_of(download(app, "Download rater norms"))
        return sorted(table["participant"][table["excluded"] == 1])

    def add_rule(column, comparison, value, count):
        app.get_by_label("Leave out raters whose").select_option(column)
        form = app.get_by_role("group", name="A new rule on raters")
        form.get_by_label("Comparison").select_option(comparison)
        form.get_by_label("Value").fill(value)
        expect(app.get_by_text("This would leave out")).to_contain_text(count)
        button(app, "Apply this rule").click()
        expect(app.get_by_text("This would leave out")).to_be_hidden()
        settle(app)

    first, second = study(0, [0, 1]), study(1, [2])
    upload(app, pd.concat([first.assign(dimension="size"), second.assign(dimension="taste")]))
    open_tab(app, "Raters")
    app.get_by_role("button", name="Exclude 'reversed'").press("Enter")
    expect(app.get_by_role("button", name="Bring back 'reversed'")).to_be_focused()

    # Many miss this check, and none goes unasked.
    app.get_by_text("Check items with known answers", exact=True).click()
    app.get_by_label("Check item", exact=True).fill("w03")
    button(app, "Add check").click()
    expect(app.get_by_role("button", name="Exclude 'failed-checks'")).to_be_visible()
    assert excluded("taste") == ["p00", "p01"]

    finder = app.get_by_label("Find raters by name")
    finder.fill("p05")
    finder.press("Enter")
    finder.fill("p06, nobody")
    expect(app.get_by_text("No rater is called “nobody”.")).to_be_visible()
    button(app, "Leave out 2 raters").click()
    expect(app.get_by_role("row", name="Excluded by name 4 12")).to_be_visible()

    add_rule("agreement", "<", "0", "1 rater: p02.")
    add_rule("M", ">", "9", "0 more raters.")
    app.get_by_role("button", name="Move up M>9").click()
    steps = ["1. M>9 leaves out 0 raters", "2. agreement<0 leaves out 1 rater"]
    expect(app.locator("ol.rules > li > span").filter(visible=True)).to_have_text(steps)
    check(app)
    assert excluded("size") == ["p00", "p01", "p02", "p05", "p06"]

    app.get_by_label("Search raters", exact=True).fill("p02")
    button(app, "Keep 1 rater").click()
    expect(app.get_by_text("Kept by name (1)")).to_be_visible()
    assert excluded("taste") == ["p00", "p01", "p05", "p06"]

    button(app, "Load another file").click()
    button(app, "Discard").click()
    upload(app, first)
    open_tab(app, "Raters")
    expect(app.get_by_label("Search raters", exact=True)).to_have_value("")
    expect(app.get_by_text("2 of 16 raters are flagged.")).to_be_visible()


def test_a_second_wave_with_an_item_table(app, check, download, interruptions, tmp_path):
    both = study()
    both[both["item"] < "w20"].to_csv(tmp_path / "first.csv", index=False)
    assert main(["norms", str(tmp_path / "first.csv"), "--out", str(tmp_path / "old")]) == 0
    second = both[both["item"] >= "w10"]
    words = (
        second.groupby("item")["rating"]
        .mean()
        .reset_index(name="published")
        .drop(0)
        .reset_index(drop=True)
    )
    upload(app, second)

    open_tab(app, "Anchoring")
    app.get_by_label("Earlier results").set_input_files(as_file("words.csv", words))
    button(app, "Go on without anchoring").click()
    app.get_by_label("Earlier results").set_input_files(list((tmp_path / "old").iterdir()))
    expect(app.get_by_text("through 10 anchor items").filter(visible=True)).to_be_visible()
    assert len(table_of(download(app, "Download both waves"))) == 30
    check(app)

    open_tab(app, "Correlations")
    app.get_by_label("Item tables").set_input_files(as_file("words.csv", words))
    expect(app.get_by_text("It lacks 'w10'")).to_be_visible()
    (row,) = table_of(download(app, "Download the correlations")).itertuples()
    assert (row.second, row.n, round(row.raw_r, 6)) == ("published", 19, 1)
    app.get_by_label("Mark items by name").filter(visible=True).fill("w12")
    expect(app.locator("#norms-correlations-pair-image canvas")).to_have_attribute(
        "data-marked", "2"
    )
    check(app)

    expected = csv_bytes(fit_norms(second, anchor=tmp_path / "old", item_table=words).items)
    assert download(app, "Download item norms")[1] == expected
    interruptions[0](app)
    assert download(app, "Download item norms")[1] == expected

    # A saved analysis holds the names of these files, and asks for them.
    (saved := tmp_path / "settings.json").write_bytes(download(app, "Save the analysis")[1])
    second.to_csv(tmp_path / "second.csv", index=False)
    button(app, "Load another file").click()
    button(app, "Discard").click()
    app.locator(".norms .landing input[type=file]").set_input_files(
        [saved, tmp_path / "second.csv"]
    )
    expect(app.get_by_text("also needs 'words.csv'")).to_be_visible()
    open_tab(app, "Correlations")
    app.get_by_label("Item tables").set_input_files(as_file("words.csv", words))
    expect(app.get_by_text("also needs 'earlier_results'")).to_be_visible()
    button(app, "Go on without it").click()
    assert "published" in table_of(download(app, "Download item norms"))


def test_the_items_that_differ_between_groups_are_counted_and_listed(app, check, download):
    frame = study()
    frame["site"] = np.where(frame["participant"] < "p08", "north", "south")
    apart = frame["item"].isin(["w00", "w01", "w02"])
    frame.loc[apart, "rating"] = frame["site"].map({"north": 1, "south": 5})
    upload(app, frame)
    open_tab(app, "Data")
    app.get_by_text("Groups, response times").click()
    app.get_by_label("Group", exact=True).select_option("site")
    button(app, "See the norms").click()
    differing = table_of(download(app, "Download the differences"))
    assert {"w00", "w01", "w02"} <= set(differing["item"])
    expect(app.locator("#norms-items-differences-panel .verdict")).to_contain_text(
        str(len(differing))
    )
    check(app)
