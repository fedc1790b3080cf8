"""Loading a file in the app: the preview, questions, remedies and the scale."""

import io
import os
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.core.simulation.ratings import simulate_ratings

FRAME = simulate_ratings(12, 15, 15, seed=3).frame
FRAME = FRAME.assign(
    item="<b>w" + FRAME["item"].astype(str), participant=FRAME["participant"] + 100
)
MEANS = FRAME.groupby("item")["rating"].mean()


def upload(page, files):
    if isinstance(files, dict):
        files = [{"name": n, "mimeType": "text/csv", "buffer": data} for n, data in files.items()]
    page.locator(".norms input[type=file]").set_input_files(files)


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def answer(page, words):
    page.locator(".norms .question").get_by_role("button", name=words).first.click()


def read(page, text):
    """Wait for the results, then for this text in the Data tab."""
    expect(page.locator(".norms")).to_have_attribute("data-stage", "results")
    page.locator(".norms").get_by_role("tab", name="Data").click()
    expect(page.locator(".loading").get_by_text(text).first).to_be_visible()


def control(page, label):
    return page.locator(".loading").get_by_label(label, exact=True)


def enter(page, label, text):
    control(page, label).fill(text)
    control(page, label).press("Enter")


def means(page, download):
    expect(page.get_by_role("link", name="Download item norms")).to_be_enabled()
    table = pd.read_csv(io.BytesIO(download(page, "Download item norms")[1]), index_col=0)
    return table["M"][MEANS.index].tolist()


def test_a_wide_file_with_a_code_takes_two_clicks(app, check, download):
    wide = FRAME.pivot(index="participant", columns="item")["rating"]
    wide.loc[999] = -99
    data = wide.to_csv().encode()
    upload(app, {"wide.csv": data})
    expect(app.get_by_text("How is the table laid out?")).to_be_visible()
    expect(app.get_by_role("tab", name="Items")).to_be_hidden()
    expect(app.locator(".norms .preview").get_by_text("<b>w0")).to_be_visible()
    check(app)
    left = Path(tempfile.gettempdir()).glob("fileupload-*/*/*.csv")
    assert not any(path.stat().st_size == len(data) and path.read_bytes() == data for path in left)
    answer(app, "A row per participant")
    expect(app.locator(".norms .question")).to_contain_text("-99 in row 17")
    answer(app, "means no answer")
    read(app, "Read 192 cells: 180 used, 12 left out (no answer).")
    counts = FRAME["rating"].value_counts().sort_index().astype(str).tolist()
    expect(app.locator(".norms .counts .count")).to_have_text(counts)
    assert means(app, download) == pytest.approx(MEANS.tolist())
    control(app, "Reverse the scale").check()
    read(app, "The scale is reversed")
    assert means(app, download) == pytest.approx((6 - MEANS).tolist())
    check(app)
    control(app, "Remove -99").click()
    expect(app.locator(".norms .question")).to_contain_text("-99 in row 17")


def test_many_files_with_their_own_labels_and_encoding(app, download):
    labels = ["пух", "туман", "глина", "кирпич", "сталь"]
    worded = FRAME.assign(rating=[labels[r - 1] for r in FRAME["rating"]], trial=range(180))
    files = {
        f"{name}.csv": as_csv(own.drop(columns="participant")).decode().encode("cp1251")
        for name, own in worded.groupby("participant")
    }
    upload(app, files)
    app.locator(".norms").get_by_text("Letters or column names look wrong?").click()
    control(app, "Encoding").select_option("cp1251")
    for label in [*labels, "Use this order"]:
        answer(app, label)
    read(app, "Each file is one participant")
    expect(app.locator(".norms .counts .words")).to_have_text(labels)
    assert means(app, download) == pytest.approx(MEANS.tolist())
    control(app, "Item").select_option("trial")
    expect(app.locator(".as-read .value")).to_have_text(["180", "15", "180", "1"])


def test_a_sheet_is_chosen_after_the_upload_is_gone(app):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        FRAME[:60].to_excel(writer, sheet_name="Pilot", index=False)
        FRAME.to_excel(writer, sheet_name="Main", index=False)
    upload(app, {"study.xlsx": book.getvalue()})
    app.get_by_role("button", name="Read 'Pilot'").click()
    read(app, "Read 60 rows")
    control(app, "Sheet").select_option("Main")
    read(app, "Read 180 rows")
    enter(app, "Declare the scale", "1..4")
    expect(app.locator(".norms .question")).to_contain_text("not on the scale from 1 to 4")
    enter(app, "Declare the scale", "0..7")
    expect(app.locator(".norms .counts tr")).to_have_count(8)


def test_a_filter_and_an_answer_can_be_taken_back(app):
    rater = FRAME["participant"]
    ages = (rater - 80).mask(rater == 103, 1987)
    upload(app, {"ages.csv": as_csv(FRAME.assign(age=ages, pilot=rater == 100))})
    read(app, "180 used")
    app.get_by_text("Groups, response times").click()
    control(app, "Leave out rows where").select_option(label="pilot is True")
    read(app, "168 used")
    control(app, "Slope").select_option("age")
    answer(app, "Yes: use it")
    control(app, "Remove pilot is True").click()
    read(app, "180 used")
    control(app, "Remove age").click()
    expect(app.locator(".norms .question")).to_contain_text("1987")


REAL = {
    "biscuits.csv": ([], "58 used"),
    "iconicity.csv": ([("Item", "identifier")], "7,335 used"),
    "insteval.csv.gz": ([("Rating", "y"), ("Item", "d"), ("Participant", "s")], "73,421 used"),
    "faces.csv": (["A row per participant"], "256,326 used"),
    "acceptability.tsv.gz": ([("Item", "verb"), ("Item: another", "frame")], "249,990 used"),
    "negraising.tsv.gz": (
        [
            ("Rating", "negraising"),
            ("Rating: another", "acceptability"),
            ("Item", "verb"),
            *(("Item: another", part) for part in ("frame", "tense", "subject")),
        ],
        "79,360 used",
    ),
    "emobank.tsv": (["(V, A, D)"], "3,397 used"),
    "dutch_modality.csv": (["A row per item"], "964 used"),
    "probability_words.csv": (["A row per participant"], "782 used"),
}


# LIKERTNORMS_ALL_FILES=1 takes them all, in about a minute.
@pytest.mark.parametrize(
    "name", REAL if os.environ.get("LIKERTNORMS_ALL_FILES") else ["iconicity.csv", "emobank.tsv"]
)
def test_real_files_reach_their_norms(app, shared, name):
    steps, account = REAL[name]
    upload(app, shared / "data" / name)
    for step in steps:
        if isinstance(step, str):
            answer(app, step)
        else:
            control(app, step[0]).select_option(step[1])
            expect(app.locator(".preview th[class^=role]", has_text=step[1])).to_be_attached()
    read(app, account)
    expect(app.get_by_role("link", name="Download item norms")).to_be_enabled()
