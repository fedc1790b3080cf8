"""The Effects page, as a new user meets it."""

import pytest
from playwright.sync_api import expect

from likertnorms.cli import main
from likertnorms.core.simulation.effects import EXAMPLE_NAME, example_csv, example_frame


@pytest.fixture
def effects(app):
    open_tab(app, "Effects")
    return app


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def tick(page, name):
    page.get_by_role("checkbox", name=name, exact=True).click()


def test_from_the_example_to_the_commands_files(
    effects, check, download, interruptions, tmp_path, monkeypatch
):
    page, formula = effects, effects.locator(".effects .formula")
    page.get_by_role("button", name="Try the example").click()
    tick(page, "wording")
    expect(formula).to_contain_text("wording + (1 + wording | participant)")
    tick(page, "context")
    expect(page.get_by_text("Raw means show the interaction 'wording:context'")).to_be_visible()
    check(page)
    tick(page, "wording × context")
    expect(formula).to_contain_text("rating ~ wording + context + (")
    open_tab(page, "Model")
    page.get_by_role("button", name="logit", exact=True).click()
    expect(page.locator(".effects .script")).to_contain_text('link = "logit"')
    check(page)
    open_tab(page, "Publish")
    expect(page.locator(".effects .command")).to_contain_text("--interact=none")
    expect(page.locator(".effects .command")).not_to_contain_text("--power")
    open_tab(page, "Conditions")
    name, conditions = download(page, "Download the conditions")
    for interrupt in interruptions:
        interrupt(page)
        assert download(page, "Download the conditions") == (name, conditions)

    monkeypatch.chdir(tmp_path)
    (tmp_path / EXAMPLE_NAME).write_bytes(example_csv())
    with page.expect_download() as saved:
        page.get_by_text("Save the analysis").filter(visible=True).click()
    assert main(["effects", EXAMPLE_NAME, f"--settings={saved.value.path()}", "--out=results"]) == 0
    assert (tmp_path / "results" / name).read_bytes() == conditions


def test_refusals_have_a_way_out_and_a_formula_can_be_typed(effects, check):
    page, frame = effects, example_frame()[:240].query("wording == 'rare' or context == 'fits'")
    file = {"name": "x.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    page.locator(".effects .landing input[type=file]").set_input_files(file)
    tick(page, "wording")
    expect(page.locator(".effects .formula")).to_be_visible()
    tick(page, "context")
    expect(page.get_by_role("alert")).to_contain_text("wording = common, context = clashes")
    page.get_by_role("button", name="Do without 'wording:context'").click()
    expect(page.get_by_text("'context' moves the ratings.")).to_be_visible()
    page.get_by_text("Type a formula instead").click()
    box = page.get_by_role("textbox", name="Formula")
    box.fill("rating ~ context + exec(1)")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'exec(1)' is not a column")
    box.fill("rating ~ context + (1 | participant)")
    box.press("Enter")
    expect(page.get_by_text("This design calls for")).to_be_visible()
    check(page)


def test_power_for_a_study_with_one_rating_a_person(effects, check, download):
    page, frame = effects, example_frame()[["context", "rating"]][:60]
    file = {"name": "x.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    page.locator(".effects .landing input[type=file]").set_input_files(file)
    tick(page, "context")
    expect(page.locator(".effects .formula")).to_have_text("rating ~ context")
    open_tab(page, "Power")
    page.get_by_role("textbox", name="Raters", exact=True).fill("20")
    page.get_by_role("button", name="Simulate", exact=True).click()
    _, table = download(page, "Download the table")
    assert table.splitlines()[1].startswith(b'20,1,"context",0.')
    check(page)
