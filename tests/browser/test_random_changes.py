"""Whatever is changed in the app, its saved settings give the same files through the command."""

import io
import os
import random
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.cli import main
from likertnorms.core.simulation.ratings import simulate_ratings

SEEDS = map(int, os.environ.get("LIKERTNORMS_SEEDS", "0").split(","))
RATERS, ITEMS = 18, 24


def write_study():
    """Two dimensions, in each of which a different rater reversed the scale."""
    parts = []
    for n, name in enumerate(("valence", "arousal")):
        frame = simulate_ratings(ITEMS, RATERS, RATERS, item_sd=1.5, participant_sd=0.4, seed=n)
        frame = frame.frame.assign(dimension=name)
        frame.loc[frame["participant"] == n, "rating"] = 6 - frame["rating"]
        parts.append(frame)
    frame = pd.concat(parts, ignore_index=True)
    frame["participant"] = frame["participant"].map("secret{:02}".format)
    frame["family"] = np.array(list("abcdef"))[frame["item"] % 6]
    frame["trial"] = frame.sample(frac=1, random_state=0).groupby("participant").cumcount()
    frame["item"] = frame["item"].map("w{:02}".format)
    frame.loc[frame["participant"] == "secret17", "rating"] = np.nan  # lost in reading
    frame.astype({"rating": "Int64"}).to_csv("study.csv", index=False)
    words = frame[["item"]].drop_duplicates()
    words.assign(frequency=np.random.default_rng(0).normal(size=ITEMS)).to_csv(
        "words.csv", index=False
    )


class User:
    """Each `change_` method makes one change, as a person would."""

    def __init__(self, page, seed):
        self.page, self.random = page, random.Random(seed)

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def unfold(self, summary):
        self.page.locator(".norms summary", has_text=summary).evaluate(
            "x => x.parentNode.open = true"
        )

    def rule(self, noun, column, comparison, value):
        self.page.get_by_label(f"Leave out {noun}s whose").select_option(column)
        form = self.page.get_by_role("group", name=f"A new rule on {noun}s")
        form.get_by_label("Comparison").select_option(comparison)
        form.get_by_label("Value").fill(value)
        self.press("Apply this rule")

    def change_one_rater(self):
        self.tab("Raters")
        self.page.get_by_label("Find raters by name").fill(f"secret{self.random.randrange(17):02}")
        buttons = self.page.get_by_role("button", name=re.compile("(Leave out|Keep) 1 rater"))
        buttons.last.click()

    def change_flagged(self):
        self.tab("Raters")
        self.press(re.compile("(Exclude|Bring back) +'reversed'|Keep every"))

    def change_rule(self):
        self.tab("Raters")
        rules = [("longest_run", ">=", "5"), ("agreement", "<", "0.6"), ("latent_M", ">", "0.5")]
        self.rule("rater", *self.random.choice(rules))

    def change_item_rule(self):
        self.tab("Items")
        self.unfold("Leave out items by a rule")
        self.rule("item", *self.random.choice([("SD", ">", "1.3"), ("latent_M", "<", "-1.5")]))

    def change_check_item(self):
        self.tab("Raters")
        self.unfold("Check items with known answers")
        self.page.get_by_label("Check item", exact=True).fill(f"w{self.random.randrange(ITEMS):02}")
        self.page.get_by_label("Up to").select_option(label="4")
        self.press("Add check")

    def change_model(self):
        self.tab("Model")
        self.press(self.random.choice(["Unequal variance", "Person thresholds", "Item thresholds"]))

    def change_plain(self):
        self.tab("Model")
        self.page.get_by_label("Plain model").click()

    def change_columns(self):
        self.tab("Model")
        self.unfold("Borrow strength between items")
        label, column = self.random.choice(
            [("Borrow strength by", "family"), ("Adjust for", "trial")]
        )
        self.page.get_by_label(label, exact=True).select_option(column)
        expect(self.page.locator(".fact", has_text="link")).to_contain_text(column)
        expect(self.page.get_by_role("tab", name="Model")).to_have_attribute(
            "aria-selected", "true"
        )

    def change_interval(self):
        self.tab("Model")
        self.unfold("Link, thresholds and other settings")
        self.press(self.random.choice(["89%", "99%"]))

    def change_target(self):
        self.tab("Quality")
        self.page.get_by_label(self.random.choice(["0.8", "0.95"]), exact=True).check()

    def change_item_table(self):
        self.tab("Correlations")
        self.page.get_by_label("Item tables").set_input_files("words.csv")
        expect(self.page.get_by_role("button", name="Remove words.csv")).to_be_visible()

    def change_direction(self):
        self.tab("Data")
        self.page.get_by_label("Reverse the scale of arousal").click()

    def change_dimension(self):
        self.page.locator(".overview").get_by_label("Dimension").select_option("arousal")

    def change_report(self):
        self.tab("Publish")
        self.page.get_by_label(self.random.choice(["real IDs", "Include the latent SDs"])).click()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def count(pattern, text):
    return int(found[1]) if (found := re.search(pattern, text)) else 0


@pytest.mark.parametrize("seed", SEEDS)
def test_saved_settings_give_the_apps_files(app, settle, download, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study()
    app.locator(".norms .landing input[type=file]").set_input_files("study.csv")
    expect(app.get_by_role("link", name="Download item norms")).to_be_enabled()
    user = User(app, seed)
    changes = [name for name in vars(User) if name.startswith("change_")]
    for change in user.random.sample(changes, 8):
        print(change)
        getattr(user, change)()
        settle(app)

    user.tab("Publish")
    settle(app)  # until then, the link may be the one from an earlier visit to this tab
    report = unzipped(download(app, "Download the report")[1])
    labels = app.locator(".norms .file-list a", has_not_text="Excel").all_inner_texts()
    files = dict(download(app, label) for label in [*labels, "Save the analysis"])
    Path("saved.json").write_bytes(files.pop("settings.json"))
    given = ["--settings", "saved.json", "--out", "results", "--report"]
    assert main(["norms", "study.csv", *given]) == 0
    written = {path.name: path.read_bytes() for path in Path("results").iterdir()}
    assert len(files) >= 5
    assert [name for name in files if files[name] != written.get(name)] == []
    theirs = unzipped(written["report.zip"])
    assert [name for name in report | theirs if report.get(name) != theirs.get(name)] == []
    is_private = not app.get_by_label("real IDs").is_checked()
    assert is_private == all(b"secret" not in content for content in report.values())

    paragraphs = app.locator(".norms .methods").all_inner_texts()
    for name, text in zip(("valence", "arousal"), paragraphs, strict=True):
        raters = pd.read_csv(io.BytesIO(written[f"participant_norms_{name}.csv"]))
        lost = count(r"Of these, (\d+) ", text) + count(r"We excluded (\d+) rater", text)
        fitted = count(r"items by (\d+) raters", text)
        assert count(r"The data held (\d+) raters", text) == RATERS == lost + fitted
        assert fitted == (raters["N"] > 0).sum()
