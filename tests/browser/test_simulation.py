import io
import shlex

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.cli import main


@pytest.fixture
def simulation(app):
    app.get_by_role("tab", name="Simulation").click()
    expect(app.get_by_text("In this study, raw means miss")).to_be_visible()
    return app


def drawn(page, title):
    card = page.locator(".figure-panel", has=page.get_by_role("heading", name=title))
    card = card.filter(visible=True)
    card.scroll_into_view_if_needed()
    expect(card.locator("[data-state=drawn] img")).to_be_visible()


def test_one_study_follows_its_controls(simulation, check, download):
    page = simulation
    drawn(page, "Each method against the truth")
    check(page)

    page.get_by_role("button", name="1. Uneven steps").click()
    expect(page.get_by_label("Response pattern", exact=True)).to_have_value("left-biased")
    page.get_by_label("Ratings an item").fill("101")
    expect(page.get_by_role("alert").filter(visible=True)).to_contain_text("100 raters can't give")
    expect(page.get_by_text("raw means miss")).to_have_count(0)
    link = page.get_by_role("link", name="Download simulated data")
    expect(link).to_have_attribute("aria-disabled", "true")

    page.get_by_label("Ratings an item").fill("10")
    expect(page.get_by_text("In this study, raw means miss")).to_be_visible()
    ratings = pd.read_csv(io.BytesIO(download(page, "Download simulated data")[1]))
    assert len(ratings) == 1000
    assert ratings["rating"].mean() < 2
    check(page)


def test_repeats_match_the_command_that_is_shown(
    simulation, check, download, tmp_path, monkeypatch
):
    page = simulation
    page.get_by_role("tab", name="Many studies").click()
    page.get_by_label("Repeats", exact=True).fill("3")
    page.get_by_label("Repeats", exact=True).press("Enter")
    page.get_by_role("button", name="Run the repeats").click()
    expect(page.get_by_text("On average, raw means miss")).to_be_visible()
    drawn(page, "Error of each method")
    page.get_by_text("The numbers").click()
    page.get_by_text("The same as a command").click()
    check(page)

    monkeypatch.chdir(tmp_path)
    words = shlex.split(page.locator(".command code").filter(visible=True).inner_text())
    assert "--repeats=3" in words
    assert main(words[1:]) == 0
    name, content = download(page, "Download the summary")
    assert content == (tmp_path / "results" / name).read_bytes()


def test_a_simulation_comes_back_after_a_reload(simulation, download, interruptions):
    page = simulation
    page.get_by_role("button", name="1. Uneven steps").click()
    expect(page.get_by_text("“Response pattern” to left-biased")).to_be_visible()
    page.get_by_role("button", name="Draw a new sample").click()
    page.get_by_role("tab", name="Many studies").click()
    page.get_by_label("Repeats", exact=True).fill("2")
    page.get_by_label("Repeats", exact=True).press("Enter")
    page.get_by_role("button", name="Run the repeats").click()
    names = ("Download the summary", "Download simulated data")
    before = [download(page, name) for name in names]
    for interrupt in interruptions:
        interrupt(page)
        assert [download(page, name) for name in names] == before


def test_a_questionnaire_is_simulated_with_the_users_numbers(
    simulation, check, download, interruptions
):
    page = simulation
    page.get_by_role("tab", name="Plan a questionnaire").click()
    for label, value in {"Studies": 1, "Scales": 2, "Of those, reversed": 9}.items():
        page.get_by_label(label, exact=True).fill(str(value))
        page.keyboard.press("Enter")
    expect(page.get_by_text("8 items can't have 9 reversed")).to_be_visible()
    expect(page.get_by_text("With this design, latent scores correlate")).to_be_visible()
    drawn(page, "Each method against the truth")
    check(page)
    assert len(pd.read_csv(io.BytesIO(download(page, "Download their key")[1]))) == 16
    before = download(page, "Download the summary")
    interruptions[0](page)
    assert download(page, "Download the summary") == before
