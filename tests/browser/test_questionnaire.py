"""The Questionnaire page, from a file to its scores."""

import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.cli import main
from likertnorms.core import score_questionnaire
from likertnorms.core.export.tables import csv_bytes, json_bytes
from likertnorms.core.simulation.example_questionnaire import example_answers, example_key

ANSWERS, KEY = "#questionnaire-source-upload", "#questionnaire-key-file-upload"


@pytest.fixture
def opened(app):
    open_tab(app, "Questionnaire")
    return app


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).filter(visible=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).filter(visible=True).click()


def upload(page, where, name, frame):
    page.set_input_files(where, {"name": name, "mimeType": "text/csv", "buffer": csv_bytes(frame)})


def drawn(page, figure):
    image = page.locator(f"#questionnaire-{figure}-image")
    # A figure is drawn only in view, and a table that fills above it can push it out again.
    for _ in range(300):
        image.scroll_into_view_if_needed()
        if image.get_attribute("data-state") == "drawn":
            break
        page.wait_for_timeout(200)
    expect(image).to_have_attribute("data-state", "drawn")


def scored(page, download):
    expect(page.get_by_role("table").filter(has_text="Reliability", visible=True)).to_be_visible()
    return download(page, "Download person scores")


def test_the_example_is_one_click_away(opened, check, download):
    page = opened
    check(page)
    press(page, "Try a simulated questionnaire")
    expected = score_questionnaire(example_answers(), example_key(), group="site").persons
    assert scored(page, download) == ("person_scores.csv", csv_bytes(expected))
    drawn(page, "traits-correlations")
    page.get_by_text("The correlations as numbers").click()
    expect(page.get_by_role("cell", name="sociable").first).to_be_visible()
    page.get_by_label("Across", exact=True).select_option("sociable")  # already on the other axis
    expect(page.get_by_label("Up", exact=True)).to_have_value("curious")
    drawn(page, "traits-traits")
    check(page)
    open_tab(page, "People")
    page.get_by_role("cell", name="p002", exact=True).click()
    drawn(page, "people-person")
    drawn(page, "people-runs")
    check(page)
    open_tab(page, "Styles and groups")
    drawn(page, "styles-group_means")
    open_tab(page, "Quality")
    press(page, "Simulate my study")
    expect(page.get_by_text("intervals hold the truth")).to_be_visible()
    press(page, "Hold out a scale")
    expect(page.get_by_text("on every scale")).to_be_visible()
    check(page)
    open_tab(page, "Publish")
    link = page.get_by_role("link", name="Download the report").filter(visible=True)
    expect(link).not_to_have_attribute("aria-disabled", "true")
    names = zipfile.ZipFile(io.BytesIO(download(page, "Download the report")[1])).namelist()
    assert {"report.html", "held_out.csv", "recovery_scores.csv"} <= set(names)
    assert download(page, "Held-out scale (CSV)")[0] == "held_out.csv"
    open_tab(page, "Styles and groups")
    page.get_by_label("Compare groups by", exact=True).select_option("")
    expect(page.get_by_role("heading", name="Mean scores by group")).to_be_hidden()
    drawn(page, "styles-style_means")
    ungrouped = score_questionnaire(example_answers(), example_key()).persons
    assert download(page, "Download person scores")[1] == csv_bytes(ungrouped)
    check(page)
    open_tab(page, "Publish")
    expect(link).not_to_have_attribute("aria-disabled", "true")
    names = zipfile.ZipFile(io.BytesIO(download(page, "Download the report")[1])).namelist()
    assert {"held_out.csv", "recovery_scores.csv"} <= set(names)
    assert "group_means.csv" not in names


def test_a_key_is_guessed_mended_and_replaced(opened, check, download):
    page, key = opened, example_key()
    answers = example_answers().head(150).fillna(99).rename(columns=lambda x: x.removesuffix("r"))
    key["item"] = key["item"].str.removesuffix("r")
    upload(page, ANSWERS, "mine.csv", answers)
    press(page, "99 means no answer")
    expect(page.get_by_text("8 items would run against")).to_be_visible()
    check(page)
    press(page, "Switch their keying")
    expect(page.get_by_text("8 of them reversed")).to_be_visible()
    assert download(page, "Download the key") == ("key.csv", csv_bytes(key))
    page.get_by_label("Scale of tidy_8").fill("")
    page.get_by_role("button", name="Score the questionnaire").click(delay=400)  # ends the edit too
    assert scored(page, download)[1] == csv_bytes(
        score_questionnaire(answers, key[:-1], missing=99).persons
    )

    open_tab(page, "Key")
    upload(page, KEY, "wrong.csv", key.drop(columns="scale"))
    expect(page.get_by_text("This one lacks scale")).to_be_visible()
    page.get_by_label("Scale of tidy_8").fill("typed")
    page.keyboard.press("Tab")
    expect(page.get_by_text("This one lacks scale")).to_be_hidden()
    page.get_by_text("Rename a whole scale").click()
    expect(page.get_by_label("Rename typed")).to_be_visible()
    upload(page, KEY, "one.csv", key.head(8).assign(scale="<b>$calm$"))
    expect(page.get_by_role("link", name="Download person scores")).to_be_hidden()
    press(page, "Score the questionnaire")
    persons = pd.read_csv(io.BytesIO(scored(page, download)[1]))
    assert persons.columns[1] == "<b>$calm$_sum"
    expect(page.get_by_role("cell", name="<b>$calm$").filter(visible=True)).to_be_visible()
    check(page)
    open_tab(page, "Quality")
    expect(page.get_by_role("button", name="Simulate my study")).to_be_visible()
    expect(page.get_by_role("button", name="Hold out a scale")).to_be_hidden()


def choose(page, label, value):
    page.get_by_label(label, exact=True).filter(visible=True).select_option(value)


def test_a_battery_is_keyed_compared_screened_and_kept(
    opened, check, download, interruptions, tmp_path
):
    page, whole = opened, example_answers().head(180)
    first = whole.filter(regex="participant|calm").assign(
        Q1=["US", "GB", "DE"] * 60, attention_check=[1] * 3 + [4] * 177
    )
    words = dict(enumerate(["kaum", "etwas", "ziemlich", "stärker", "stärker"], 1))
    second = whole.filter(regex="tidy_[1345]").map(words.get).set_axis(["é", "b", "c", "d"], axis=1)
    second = second.assign(participant=whole["participant"])[::-1]
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    for path, frame in zip(paths, (first, second), strict=True):
        frame.to_csv(path, index=False, encoding="cp1252")
    page.set_input_files(ANSWERS, paths)
    page.get_by_text("Put many columns in a scale").click()
    choose(page, "From", "é")
    expect(page.get_by_label("From", exact=True).locator("[selected]")).to_have_text("é")
    choose(page, "To", "d")
    page.get_by_label("Their scale").fill("order")
    page.keyboard.press("Enter")
    for label in dict.fromkeys(words.values()):
        page.locator(".question .ordering").get_by_role("button", name=label).click()
    press(page, "Use this order")
    page.get_by_text("Give a whole scale its range").click()
    page.get_by_label("Range for all of order").fill("0..3")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Range of é")).to_have_value("0..3")
    check(page)
    press(page, "Score the questionnaire")
    assert pd.read_csv(io.BytesIO(scored(page, download)[1]))["order_sum"].agg("max") == 12

    open_tab(page, "Items")
    drawn(page, "items-items")
    check(page)
    open_tab(page, "People")
    choose(page, "Right answer to attention_check", "attention_check=4")
    press(page, "Exclude 'failed-checks'")
    expect(page.get_by_text("177 people (3 more excluded)")).to_be_visible()
    check(page)
    open_tab(page, "Styles and groups")
    choose(page, "Compare groups by", "Q1")
    choose(page, "Only these groups", "US")
    expect(page.get_by_text("Choose a second group")).to_be_visible()
    choose(page, "Only these groups: another", "GB")
    expect(page.get_by_text("People in each group: US 59, GB 59.")).to_be_visible()
    drawn(page, "styles-group_differences")
    check(page)

    names = ("Download the differences", "Download person scores")
    before = [download(page, name) for name in names]
    (tmp_path / "settings.json").write_bytes(download(page, "Save the analysis")[1])
    for interrupt in interruptions:
        interrupt(page)
        assert [download(page, name) for name in names] == before
    words = [f"--settings={tmp_path / 'settings.json'}", f"--out={tmp_path / 'out'}"]
    assert main(["score", *map(str, paths), *words]) == 0
    assert [(name, (tmp_path / "out" / name).read_bytes()) for name, _ in before] == before

    open_tab(page, "Data")
    page.get_by_text("Letters or column names look wrong?").filter(visible=True).click()
    choose(page, "Encoding", "cp1251")
    expect(page.get_by_label("Scale of й")).to_have_value("order")


def test_one_new_person_is_scored_against_earlier_results(opened, check, download, tmp_path):
    page, key = opened, example_key().head(16).replace({"scale": {"calm": "serene"}})
    earlier = score_questionnaire(example_answers().head(120), key)
    (tmp_path / "model.json").write_bytes(json_bytes(earlier.summary()))
    upload(page, ANSWERS, "new.csv", example_answers()[5:6])
    expect(page.get_by_role("heading", name="Check the key")).to_be_visible()
    open_tab(page, "Data")
    page.set_input_files("#questionnaire-anchor-file-upload", tmp_path / "model.json")
    wording = pd.DataFrame({"item": key["item"], "wording": "I am " + key["item"]})
    upload(page, "#questionnaire-tables-file-upload", "wording.csv", wording)
    open_tab(page, "Key")
    expect(page.get_by_label("Scale of calm_1")).to_have_value("serene")
    press(page, "Score the questionnaire")
    (now,) = pd.read_csv(io.BytesIO(scored(page, download)[1]))["serene_latent"]
    assert now == pytest.approx(earlier.persons["serene_latent"][5], abs=0.03)
    check(page)
    open_tab(page, "Publish")
    assert b"I am calm_1" in download(page, "Items (CSV)")[1]


@pytest.mark.parametrize(
    ("name", "people", "scales"), [("ipip", 3000, 5), ("vaccine_qualtrics", 1235, 14)]
)
def test_real_files_go_to_scores_as_they_are(opened, shared, download, name, people, scales):
    opened.set_input_files(ANSWERS, shared / f"data/{name}.csv.gz")
    if name == "ipip":
        press(opened, "0 means no answer")
        press(opened, "Switch their keying")
        expect(opened.get_by_text("18 of them reversed")).to_be_visible()
    press(opened, "Score the questionnaire")
    persons = pd.read_csv(io.BytesIO(scored(opened, download)[1]))
    assert persons.filter(regex="_latent$").shape == (people, scales)
