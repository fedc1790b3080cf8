"""The Questionnaire page, from a file to its scores."""

import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.core import score_questionnaire
from likertnorms.core.export.tables import csv_bytes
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
    image.scroll_into_view_if_needed()
    expect(image).to_have_attribute("data-state", "drawn")


def scored(page, download):
    expect(page.get_by_text("The unit is an assumption")).to_be_visible()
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
    open_tab(page, "Styles and groups")
    page.get_by_label("Compare groups by", exact=True).select_option("")
    expect(page.get_by_text("Mean scores by group")).to_be_hidden()
    drawn(page, "styles-style_means")
    assert download(page, "Download person scores")[1] == csv_bytes(expected.drop(columns="site"))
    check(page)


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
    page.keyboard.press("Tab")
    expect(page.get_by_text("31 items in 4 scales, 8 of")).to_be_visible()
    press(page, "Score the questionnaire")
    assert scored(page, download)[1] == csv_bytes(
        score_questionnaire(answers, key[:-1], missing=99).persons
    )

    open_tab(page, "Key")
    upload(page, KEY, "wrong.csv", key.drop(columns="scale"))
    expect(page.get_by_text("This one lacks scale")).to_be_visible()
    upload(page, KEY, "one.csv", key.head(8).assign(scale="<b>$calm$"))
    expect(page.get_by_role("link", name="Download person scores")).to_be_hidden()
    press(page, "Score the questionnaire")
    persons = pd.read_csv(io.BytesIO(scored(page, download)[1]))
    assert persons.columns[1] == "<b>$calm$_sum"
    expect(page.get_by_role("cell", name="<b>$calm$").filter(visible=True)).to_be_visible()
    check(page)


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
