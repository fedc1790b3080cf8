import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.core import fit_norms
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.simulation.ratings import simulate_ratings


@pytest.fixture
def study(app, tmp_path):
    """The app on a small study, in which two raters reversed the scale."""
    frame = simulate_ratings(40, 16, 16, item_sd=1.5, participant_sd=0.4).frame
    frame.loc[frame["participant"] < 2, "rating"] = 6 - frame["rating"]
    frame["participant"] = "secret" + frame["participant"].astype(str)
    frame["item"] = "<b>word" + frame["item"].astype(str)
    frame.to_csv(path := tmp_path / "study.csv", index=False)
    app.locator("input[type=file]").first.set_input_files(path)
    expect(app.get_by_role("link", name="Download item norms")).to_be_enabled()
    return path


def test_from_one_click_of_exclusion_to_the_report(app, study, check, download, tmp_path):
    app.get_by_role("tab", name="Raters").click()
    expect(app.get_by_text("2 of 16 raters are flagged.")).to_be_visible()
    app.get_by_role("button", name="Exclude 'reversed'").click()
    expect(app.get_by_text("flagged, and 2 excluded.")).to_be_visible()

    app.get_by_text("Check items with known answers", exact=True).click()
    app.get_by_label("Check item", exact=True).fill("no such word")
    app.get_by_role("button", name="Add check").click()
    expect(app.get_by_role("alert").get_by_text("names no item")).to_be_visible()
    app.get_by_label("Up to").select_option(label="5")
    app.get_by_label("Check item", exact=True).fill("<b>word3")
    app.get_by_role("button", name="Add check").click()
    expect(app.get_by_role("button", name="Remove <b>word3=1..5")).to_be_visible()
    expect(app.get_by_role("row", name="Excluded by name 2 14 78 546")).to_be_visible()
    check(app)

    expected = csv_bytes(fit_norms(study, exclude="reversed", check_item="<b>word3=1..5").items)
    assert download(app, "Download item norms")[1] == expected
    app.get_by_role("tab", name="Publish").click()
    name, data = download(app, "Download the report")
    check(app)
    with zipfile.ZipFile(io.BytesIO(data)) as report:
        assert (name, report.read("item_norms_rating.csv")) == ("report.zip", expected)
        assert b"study.csv" in report.read("command.txt")
        assert not any(b"secret" in report.read(part) for part in report.namelist())
        page = report.read("report.html").decode()

    app.get_by_role("tab", name="Raters").click()
    app.get_by_role("button", name="Bring back 'reversed'").click()
    expect(app.get_by_text("2 of 16 raters are flagged.")).to_be_visible()

    app.set_content(page)
    expect(app.get_by_text("We excluded 2 raters")).to_be_visible()
    check(app)


def test_reliability_planning_checks_and_the_splits(app, study, check, download):
    app.get_by_role("tab", name="Quality").click()
    expect(app.get_by_text("The norms are ")).to_be_visible()
    expect(app.get_by_text("Raters fit poorly", exact=False).first).to_be_visible()
    app.get_by_label("0.95").check()
    needed = fit_norms(study, target_reliability=0.95).summary()["ratings_per_item_for_target"]
    expect(app.get_by_text(f"0.95 takes about {needed} ratings an item")).to_be_visible()

    app.get_by_role("button", name="Run 100 splits").click()
    expect(app.get_by_role("progressbar").filter(visible=True).first).to_be_visible()
    app.locator("#norms-splits-job-state").get_by_role("button", name="Cancel").click()
    expect(app.get_by_text("Cancelled.")).to_be_visible()
    app.get_by_role("button", name="Run 100 splits").click()
    name, compared = download(app, "Download the comparison")
    assert pd.read_csv(io.BytesIO(compared))["splits"].tolist() == [100] * 3
    figure = app.locator(".figure-panel", has_text="Differences between the halves")
    figure.scroll_into_view_if_needed()
    expect(figure.locator("[data-state=drawn] img")).to_be_visible()
    check(app)

    app.get_by_role("tab", name="Publish").click()
    keep_ids = app.get_by_role("checkbox", name="Keep participants' real IDs")
    keep_ids.check()
    expect(app.get_by_text("will hold real IDs")).to_be_visible()
    expect(app.get_by_label("Include the 100 splits")).to_be_checked()
    keep_ids.uncheck()
    expect(app.get_by_text("IDs are replaced throughout")).to_be_visible()
    report = zipfile.ZipFile(io.BytesIO(download(app, "Download the report")[1]))
    assert report.read(name) == compared
