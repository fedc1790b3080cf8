"""How long a visitor waits, in Chromium.

python benchmarks/browser.py [start] [formats] [norms] [questionnaire] [simulation] [--all]

Each time is one run, from the visitor's action until the page has changed. `--all` adds the steps
that are slowest at the larger sizes.
"""

import gzip
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import xlwt
from common import print_table
from playwright.sync_api import Browser, sync_playwright
from tab import Tab, Times, visit
from visitor import server

from likertnorms.core.data.questionnaire.key import guess_key
from likertnorms.core.simulation.ratings import simulate_ratings

STUDIES = [(120, 45, 20), (1900, 900, 42), (20_000, 3000, 40)]  # items, raters, ratings an item
PEOPLE = [600, 20_000, 200_000]
ALL = "--all" in sys.argv
SITES = ("north", "south")
NINE_POINTS = (-2.1, -1.4, -0.9, -0.2, 0.3, 0.7, 1.3, 2.2)
RAW, LATENT = "#norms-items-raw_mean_sd-image", "#norms-items-latent_mean_sd-image"
RESULTS = f".norms:has(#norms-overview-items-link[href]) {RAW} img"


def study(items: int, raters: int, per_item: int) -> pd.DataFrame:
    """Named items and raters, two sites, ages, and a few raters who reversed the scale."""
    spreads = {"participant_sd": 0.5, "item_scale_sd": 0.2, "participant_scale_sd": 0.2}
    frame = simulate_ratings(items, raters, per_item, NINE_POINTS, **spreads, seed=8).frame
    rater = frame["participant"]
    return frame.assign(
        participant="rater " + rater.astype(str),
        item="word " + frame["item"].astype(str),
        rating=frame["rating"].mask(rater % 40 == 0, 10 - frame["rating"]),
        site=np.where(rater % 2, *SITES),
        age=18 + rater * 7 % 50,
    )


def answers(people: int) -> pd.DataFrame:
    """Three scales of eight items on five points, from people who differ in style."""
    rng = np.random.default_rng(8)
    traits = rng.normal(size=(3, people)) + 0.5 * rng.normal(size=people)
    noise, shift = rng.lognormal(0, 0.3, people), rng.normal(0, 0.3, people)
    outer = 0.5 + rng.lognormal(0, 0.4, (2, people))
    thresholds = shift + np.array([-outer[0], *np.outer([-0.5, 0.5], np.ones(people)), outer[1]])
    columns = {"participant": [f"p{n}" for n in range(people)], "site": rng.choice(SITES, people)}
    for scale, trait in zip(("calm", "kind", "bold"), traits, strict=True):
        for n in range(1, 9):
            felt = rng.normal(trait if n % 3 else -trait, noise)
            columns[f"{scale}_{n}{'' if n % 3 else 'r'}"] = 1 + (felt > thresholds).sum(axis=0)
    return pd.DataFrame(columns)


def write_xls(frame: pd.DataFrame, path: Path) -> None:
    sheet = (book := xlwt.Workbook()).add_sheet("ratings")
    for (row, column), cell in np.ndenumerate(np.vstack([frame.columns, frame])):
        sheet.write(row, column, cell)
    book.save(path)


def load(tab: Tab, files: Path | list[Path]) -> float:
    return tab.upload("#norms-loading-source-upload", files, RESULTS, settle=False)


def formats(tab: Tab, folder: Path, size: int) -> Times:
    frame = study(*STUDIES[size]).drop(columns=["site", "age"])
    writers: dict[str, Callable[[Path], object]] = {
        "csv": lambda path: frame.to_csv(path, index=False),
        "tsv.gz": lambda path: path.write_bytes(
            gzip.compress(frame.to_csv(index=False, sep="\t").encode(), 1)
        ),
        "sav": lambda path: pyreadstat.write_sav(frame, path),
        "xlsx": lambda path: frame.to_excel(path, index=False),
        "ods": lambda path: frame.to_excel(path, index=False),
        "xls": lambda path: write_xls(frame, path),
    }
    # Writing workbooks is slow, so the larger studies come in fewer formats.
    for ending, write in list(writers.items())[: (6, 4, 4 if ALL else 1)[size]]:
        write(path := folder / f"ratings.{ending}")
        yield f"Upload to results: {ending}", load(tab, path)
        tab.click("button", "Load another file")
        tab.click("button", "Discard")
    if size < 2:
        paths = []
        for rater, own in frame.groupby("participant"):
            paths.append(folder / f"{rater}.csv")
            own.to_csv(paths[-1], index=False)
        yield "Upload to results: a file for each rater", load(tab, paths)


def norms(tab: Tab, folder: Path, size: int) -> Times:
    study(*STUDIES[size]).to_csv(path := folder / "ratings.csv", index=False)
    yield "Upload to results", load(tab, path)
    yield "Then the latent SDs", tab.timed(lambda: None, f"{LATENT} canvas", settle=False)
    yield from exploring(tab)
    yield from tab.figures("Items tab")
    yield from tab.download("Download item norms", "Raw means and SDs as PDF")
    yield from tab.open("Raters")
    checked = "#norms-checks-verdicts .verdict"
    yield "Quality tab, to the model checks", tab.click("tab", "Quality", checked)
    yield from tab.figures("Quality tab")
    if size < 2 or ALL:
        yield "100 splits", tab.click("button", "Run 100 splits", "#norms-splits-table-link")
    yield (
        "Publish tab, to the report",
        tab.click("tab", "Publish", "#norms-publish-report-zip-link[href]"),
    )
    yield from tab.download("Download the report", "Raters (CSV)", "Workbook", "Model (JSON)")
    yield from tab.open("Model")
    if size < 2 or ALL:
        yield (
            "Compare the models",
            tab.click("button", "Compare the models", "#norms-model-comparison-file-link"),
        )
    yield "Unequal variance, already fitted", tab.click("button", "Unequal variance")
    if size < 2 or ALL:
        yield (
            "Person thresholds",
            tab.click("button", "Person thresholds", "#norms-overview-items-link[href]"),
        )
    yield "Back to equal variance", tab.click("button", "Equal variance A latent")
    tab.click("tab", "Raters")
    yield "Exclude flagged raters", tab.click("button", "Exclude 'reversed'")
    yield "Data tab", tab.click("tab", "Data")
    tab.page.get_by_text("Groups, response times").click()
    yield "Two groups", tab.choose("Group", "site")
    if size < 2 or ALL:
        yield "Two groups and a slope", tab.choose("Slope", "age")


def exploring(tab: Tab) -> Times:
    page, rows = tab.page, tab.shown("#norms-items-table-rows tbody tr")
    lit = f"body:has({RAW} canvas[data-marked='1']) {LATENT} canvas[data-marked='1']"

    def brush() -> None:
        box = page.locator(f"{RAW} canvas").bounding_box()
        page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.1 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 0.6 * box["height"])
        page.mouse.up()

    tab.timed(lambda: None)
    finder = page.get_by_label("Find items by name")
    yield "A search lights up both plots", tab.timed(lambda: finder.fill("word 77"), lit, False)
    tab.timed(lambda: None)
    yield "A brush, to the table and close-up", tab.timed(brush)
    yield "A row, to its close-up", tab.timed(rows.nth(2).click)
    yield "Sort the table", tab.click("button", "latent_M")


def questionnaire(tab: Tab, folder: Path, size: int) -> Times:
    frame = answers(PEOPLE[size])
    frame.to_csv(path := folder / "answers.csv", index=False)
    guess_key(list(frame), {}).to_frame()[::-1].to_csv(key := folder / "key.csv", index=False)
    ready, scored = "[data-name^=Score]", "#questionnaire-scores-link[href]"
    yield "Open the page", tab.click("tab", "Questionnaire")
    yield "Upload to the key", tab.upload("#questionnaire-source-upload", path, ready, True)
    yield "Upload a key", tab.upload("#questionnaire-key-file-upload", key, ready, True)
    yield "Score, to the first figure", tab.click("button", "Score the questionnaire", scored)
    yield from tab.figures("Traits tab")
    yield from tab.download("Download person scores")
    yield from tab.open("People")
    yield "A row, to that person", tab.timed(tab.shown(".paged tbody tr").nth(2).click)
    yield "Sort the table", tab.click("button", "calm_latent")
    search = tab.page.get_by_label("Search people")
    yield "Search the table", tab.timed(lambda: search.fill("p59"), ".paged")
    yield from tab.open("Styles and groups")
    if not size or ALL:
        yield "Compare groups", tab.choose("Compare groups by", "site")
    yield from tab.open("Quality")
    if size < 2 or ALL:
        yield "Simulate my study", tab.click("button", "Simulate my study")
        yield "Hold out a scale", tab.click("button", "Hold out a scale")
    report = "#questionnaire-publish-report-zip-link[href]"
    yield "Publish tab, to the report", tab.click("tab", "Publish", report)
    yield from tab.download("Download the report", "Population (CSV)", "Model (JSON)")
    if size < 2 or ALL:
        yield from tab.download("Workbook")


def simulation(tab: Tab, folder: Path, size: int) -> Times:
    drawn = "#simulation-recovery-image img"
    yield "Open the page", tab.click("tab", "Simulation", drawn)
    if size:
        for label, number in {"Raters": 900, "Items": 3200}.items():
            box = tab.find("spinbutton", label)
            seconds = tab.timed(lambda box=box, n=number: (box.fill(str(n)), box.blur()), drawn)
        yield "Change the size", seconds
    yield "Draw a new sample", tab.click("button", "Draw a new sample", drawn)
    yield from tab.figures("One study")
    yield from tab.download("Download simulated data")
    if not size or ALL:
        tab.click("tab", "Many studies")
        yield "20 repeats", tab.click("button", "Run the repeats", ".finished")
        yield from tab.figures("Many studies")
        yield from tab.download("Download the summary")


def start(browser: Browser, folder: Path) -> Times:
    """On a server that has only just started, as on one's own computer."""
    began = time.perf_counter()
    with server(folder, hosts="") as host, visit(browser, host.url) as tab:
        yield "From the command to a live page", time.perf_counter() - began
        yield "Try the example", tab.click("button", "Try the example", RESULTS, settle=False)
        yield "Then the latent SDs", tab.timed(lambda: None, f"{LATENT} canvas", settle=False)
        tab.click("tab", "Questionnaire")
        drawn = "#questionnaire-traits-correlations-image img"
        yield "Try a simulated questionnaire", tab.click("button", "Try a simulated", drawn, False)


RATINGS = [f"{items * per_item:,} ratings" for items, _, per_item in STUDIES]
PARTS = {
    formats: RATINGS,
    norms: RATINGS,
    questionnaire: [f"{n:,} people" for n in PEOPLE],
    simulation: ["2,500 ratings", "80,000 ratings"],
}


def main() -> None:
    names = [word for word in sys.argv[1:] if word != "--all"]
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        folder = Path(temporary)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-gpu"],
        )
        if not names or "start" in names:
            print_table(["Start", "Seconds"], list(start(browser, folder / "start")))
        with server(folder, hosts="") as host:
            for part, sizes in PARTS.items():
                if names and part.__name__ not in names:
                    continue
                rows = defaultdict(lambda sizes=sizes: [""] * len(sizes))
                for size in range(len(sizes)):
                    with visit(browser, host.url) as tab:
                        for action, seconds in part(tab, folder, size):
                            rows[action][size] = f"{seconds:.2f}"
                print()
                table = ([action, *times] for action, times in rows.items())
                print_table([part.__name__.capitalize(), *sizes], table)


if __name__ == "__main__":
    main()
