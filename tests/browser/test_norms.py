import io
import shlex

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.cli import main
from likertnorms.core import fit_norms
from likertnorms.core.plots.norms.catalogue import NORMS_PLOTS
from likertnorms.core.plots.style import figure_bytes
from likertnorms.core.plots.view import View
from likertnorms.core.simulation.example import EXAMPLE_NAME, example_csv
from likertnorms.core.simulation.ratings import simulate_ratings

ODD_NAMES = ["<img src=x onerror=alert(1)>", "$5 or $6", "=1+1", "007", "NA", "猫"]


def figure(page, title):
    """The card with this title, once it is drawn."""
    heading = page.get_by_role("heading", name=title, exact=True)
    card = page.locator(".figure-panel", has=heading).filter(visible=True)
    card.scroll_into_view_if_needed()
    expect(card.locator("[data-state=drawn] img")).to_be_visible()
    return card


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def upload(page, frame, name="ratings.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    page.locator(".norms .landing input[type=file]").set_input_files(file)


def study(n_items=8, thresholds=(-1, 0, 1), seed=0):
    return simulate_ratings(n_items, 30, 20, thresholds, seed=seed).frame


def table_of(content):
    return pd.read_csv(io.BytesIO(content), dtype={"item": str}, keep_default_na=False)


@pytest.fixture
def example(app):
    app.get_by_role("button", name="Try the example").click()
    return app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command beside the example, and give the files that it wrote."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / EXAMPLE_NAME).write_bytes(example_csv())

    def run(line):
        assert main(shlex.split(line)[1:]) == 0
        return {path.name: path.read_bytes() for path in (tmp_path / "results").iterdir()}

    return run


def test_two_clicks_give_the_commands_file(app, check, download, run):
    check(app)
    app.get_by_role("button", name="Try the example").click()
    name, content = download(app, "Download item norms")
    assert content == run(f"likertnorms norms {EXAMPLE_NAME} --out results")[name]

    # The main picture is whole under the default model, and its table is another model's alone.
    figure(app, "Raw means and SDs")
    expect(figure(app, "Latent means and SDs")).to_contain_text("unequal-variance model")
    unequal = run(f"likertnorms norms {EXAMPLE_NAME} --out results --model unequal-variance")
    other_name, other = download(app, "Download latent SDs")
    assert (other, other_name) == (unequal[name], "item_norms_rating_unequal-variance.csv")
    assert "latent_SD" not in table_of(content)

    for kind, start in {"PNG": b"\x89PNG", "SVG": b"<?xml", "PDF": b"%PDF"}.items():
        assert download(app, f"Raw means and SDs as {kind}")[1].startswith(start)
    name, both = download(app, "Means and SDs, raw and latent as PNG")
    norms = fit_norms(pd.read_csv(EXAMPLE_NAME), model="unequal-variance")
    assert name == "mean_sd_rating_unequal-variance.png"
    assert both == figure_bytes(NORMS_PLOTS["mean_sd"].draw(norms, View()), "png")
    check(app)


def test_a_selection_lights_up_everywhere(example):
    page = example
    raw, latent = (figure(page, f"{side} means and SDs") for side in ("Raw", "Latent"))
    chips, lit_rows = page.locator(".chip"), page.locator("tr.is-chosen")

    def expect_lit(n):
        for card in (raw, latent):
            expect(card.locator("canvas")).to_have_attribute("data-marked", str(n))
        expect(lit_rows).to_have_count(n)

    page.get_by_label("Find items by name").fill("Spirit, apple")
    expect_lit(2)
    expect(chips).to_have_text(["spirit", "apple"])

    close_up = figure(page, "An item close up").locator("img")
    before = close_up.get_attribute("src")
    row = page.locator("#norms-items-table-rows tbody button").nth(4)
    row.press("Enter")
    expect_lit(1)
    expect(chips).to_have_text([row.inner_text()])
    expect(close_up).not_to_have_attribute("src", before)

    page.get_by_role("textbox", name="Search items", exact=True).fill("eleph")
    expect(chips).to_have_text(["elephant"])
    expect_lit(1)

    # The top of the raw plot holds the items with the largest SDs, and no others.
    page.evaluate("scrollTo(0, 0)")
    box = raw.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 0.14 * box["height"])
    page.mouse.up()
    brushed = int(raw.locator("canvas").get_attribute("data-marked"))
    assert 1 < brushed < 15
    expect_lit(brushed)
    page.get_by_role("button", name="SD", exact=True).click()
    page.get_by_role("button", name="SD", exact=True).click()
    expect(page.locator("th[aria-sort=descending]")).to_have_text("SD")
    expect(page.locator(f"tr.is-chosen:nth-child(-n+{brushed})")).to_have_count(brushed)

    top = page.locator("#norms-items-table-rows tbody tr").first
    name, row = top.get_by_role("button").inner_text(), int(top.get_attribute("data-row"))
    page.get_by_role("button", name="Clear the selection").click()
    expect_lit(0)

    x, y = raw.locator(".figure-output").evaluate(
        "(one, row) => [0, 1].map((axis) => one.layers[0][2 * row + axis] / 0xffff)", row
    )
    raw.locator("canvas").click(position={"x": x * box["width"], "y": (1 - y) * box["height"]})
    expect(chips).to_have_text([name])
    expect_lit(1)


def test_a_new_setting_withdraws_the_old_result(example, check, download, run):
    page = example
    link = page.get_by_role("link", name="Download item norms")
    probit = download(page, "Download item norms")[1]
    address = link.evaluate("link => link.href")
    expect(page.locator("#norms-items-table-rows .data-table")).to_be_visible()

    open_tab(page, "Model")
    page.get_by_text("Link, thresholds and other settings").click()
    page.get_by_role("button", name="logit", exact=True).click()
    expect(page.get_by_role("button", name="Equal variance, logit link")).to_be_visible()
    assert page.request.get(address).body() != probit
    expect(page.locator("#norms-items-table-rows .data-table")).to_have_css("opacity", "0")
    name, logit = download(page, "Download item norms")
    assert page.request.get(address).body() == logit != probit
    figure(page, "Thresholds")
    check(page)

    open_tab(page, "Publish")
    line = page.locator(".command code").filter(visible=True)
    expect(line).to_contain_text("--link=logit")
    files = run(line.inner_text() + " --xlsx")
    assert logit == files[name]
    for label in ("Raters (CSV)", "Workbook (Excel)", "Model (JSON)"):
        name, content = download(page, label)
        assert content == files[name]
    check(page)

    page.get_by_role("button", name="Load another file").click()
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_role("button", name="Try the example")).to_be_visible()
    assert page.request.get(address).status == 409
    upload(page, study())
    expect(page.get_by_role("button", name="Equal variance, probit link")).to_be_visible()
    assert len(table_of(download(page, "Download item norms")[1])) == 8


def test_the_models_are_compared_and_raters_thresholds_shown(app, check, download):
    upload(app, study(n_items=30))
    figure(app, "Raw means and SDs")
    # These items all have one SD, and the background fit's caution about that is passed on.
    expect(app.get_by_text("About the latent panel")).to_contain_text("apart")
    open_tab(app, "Model")
    app.get_by_role("button", name="Compare the models").click()
    compared = table_of(download(app, "Download the comparison")[1])
    assert compared["model"].nunique() == 4
    check(app)

    app.get_by_role("button", name="Person thresholds").click()
    app.get_by_role("button", name="Use the preferred model").click()  # the comparison stayed
    expect(app.get_by_role("cell", name="preferred, chosen")).to_be_visible()

    app.get_by_role("button", name="Person thresholds").click()
    open_tab(app, "Raters")
    expect(app.locator("#norms-raters-participant_thresholds-image")).to_be_visible()
    assert "threshold_1|2" in table_of(download(app, "Download rater norms")[1])
    check(app)


def test_dimensions_switch_and_names_stay_text_on_a_dark_phone(app, check, download):
    app.set_viewport_size({"width": 375, "height": 700})
    app.evaluate("document.documentElement.dataset.bsTheme = 'dark'")
    frame = study(n_items=len(ODD_NAMES))
    frame = frame.assign(item=frame["item"].map(dict(enumerate(ODD_NAMES))))
    arousal = frame.assign(dimension="arousal", rating=(frame["rating"] < 3) + 1)
    upload(app, pd.concat([frame.assign(dimension="valence"), arousal]))

    figure(app, "Latent means and SDs")
    app.get_by_label("Find items by name").fill("<img src")
    expect(app.locator(".chip")).to_have_text(ODD_NAMES[:1])
    assert download(app, "Download item norms")[0] == "item_norms_valence.csv"

    # Two categories allow no latent SDs: the page says so, and shows what it can.
    app.locator(".overview").get_by_label("Dimension").select_option("arousal")
    expect(app.get_by_text("There are no latent SDs")).to_be_visible()
    assert download(app, "Download item norms")[0] == "item_norms_arousal.csv"
    expect(figure(app, "Raw means and SDs").locator("canvas")).to_have_attribute("data-marked", "1")
    expect(app.locator("img[src=x]")).to_have_count(0)
    assert app.evaluate("document.documentElement.scrollWidth <= innerWidth")
    check(app)

    open_tab(app, "Publish")
    combined = table_of(download(app, "All dimensions (CSV)")[1])
    assert combined["valence_latent_M"].corr(combined["arousal_latent_M"]) < -0.8

    open_tab(app, "Model")
    app.get_by_role("button", name="Unequal variance").click()
    expect(app.get_by_role("alert").filter(visible=True)).to_contain_text("categories")
    link = app.get_by_role("link", name="Download item norms")
    expect(link).to_have_attribute("aria-disabled", "true")
    open_tab(app, "Items")
    expect(app.get_by_text("No norms to show")).to_be_visible()
    app.get_by_role("button", name="Use the equal-variance model").click()
    expect(link).not_to_have_attribute("aria-disabled", "true")
