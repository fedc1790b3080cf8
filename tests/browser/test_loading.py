"""Loading a file in the app: the preview, questions, remedies and the scale."""

import io
import os
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from likertnorms.core.simulation.ratings import simulate_ratings

from ..data.exports import CASES, IDS, LONG, OWN, RATINGS, WORDS, csv, wide

FRAME = simulate_ratings(12, 15, 15, seed=3).frame
FRAME = FRAME.assign(
    item="<b>w" + FRAME["item"].astype(str), participant=FRAME["participant"] + 100
)
MEANS = FRAME.groupby("item")["rating"].mean()


def upload(page, files):
    if isinstance(files, dict):
        files = [{"name": n, "mimeType": "text/csv", "buffer": data} for n, data in files.items()]
    page.locator("#norms-loading-source-upload").set_input_files(files)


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
    control(app, "Leave out rows where").select_option("pilot")
    control(app, "Leave out rows where: value").select_option(label="pilot is True")
    read(app, "168 used")
    control(app, "Slope").select_option("age")
    answer(app, "Yes: use it")
    control(app, "Remove pilot is True").click()
    read(app, "180 used")
    control(app, "Remove age").click()
    expect(app.locator(".norms .question")).to_contain_text("1987")


def give(page, files):
    upload(page, {file.name: file.data for file in files})


def norms(page, download):
    expect(page.get_by_role("link", name="Download item norms")).to_be_enabled()
    return pd.read_csv(io.BytesIO(download(page, "Download item norms")[1]), index_col=0)


# LIKERTNORMS_ALL_FILES=1 takes them all.
@pytest.mark.parametrize(
    "name",
    [name for name, make in CASES.items() if not make().options]
    if os.environ.get("LIKERTNORMS_ALL_FILES")
    else ["qualtrics_own_labels"],
)
def test_exports_reach_their_numbers_by_the_first_offers(app, download, name):
    case, asked = CASES[name](), ""
    give(app, case.files)
    question = app.locator(".norms .message[role=alert]:has(button)")
    for _ in range(case.answers):
        expect(question).not_to_have_text(asked)
        asked = question.text_content()
        if case.order and question.locator(".ordering").count():
            for label in [*case.order, "Use this order"]:
                question.get_by_role("button", name=label, exact=True).click()
        else:
            question.get_by_role("button").first.click()
    table, right = norms(app, download), case.expected()
    assert any(sorted(table["M"]) == pytest.approx(sorted(one["mean"]), abs=1e-5) for one in right)


def test_many_columns_change_role_at_once(app, check, download):
    give(app, CASES["qualtrics_question_per_word"]().files)
    answer(app, "6 columns")
    read(app, "19 columns: 7 used, 12 left out.")
    rows = app.locator(".norms .column-table tbody tr")
    expect(rows.filter(has_text="LocationLatitude")).to_contain_text("metadata from Qualtrics")
    expect(rows.filter(has_text="Q93")).to_contain_text("like the ratings, but not chosen")
    check(app)
    for column in ("Q4", "Q6"):
        control(app, f"Tick {column}").check()
    expect(control(app, "Make the ticked columns")).to_contain_text("2 columns ticked")
    control(app, "Make the ticked columns").select_option(label="Left out")
    read(app, "5 used, 14 left out.")
    assert list(norms(app, download).index) == [WORDS[1], *WORDS[3:]]
    enter(app, "Find columns", "how vivid")
    control(app, "Tick all 6").check()
    control(app, "Make the ticked columns").select_option(label="Ratings")
    read(app, "7 used, 12 left out.")
    assert norms(app, download)["M"].tolist() == pytest.approx(RATINGS.mean().tolist())


def test_rows_are_left_out_by_a_range_or_by_their_words(app):
    give(app, CASES["practice_known_by_its_trial_numbers"]().files)
    read(app, "168 used")
    app.get_by_text("Groups, response times").click()
    control(app, "Leave out rows where").select_option("n")
    enter(app, "Leave out rows where: typed", "1..2")
    read(app, "144 used")
    control(app, "Leave out rows where").select_option("word")
    control(app, "Leave out rows where: value").select_option(label="word is meadow")
    read(app, "120 used")


def test_labels_stay_with_their_column_and_a_clicked_order_stands(app, download):
    labels = [*OWN, "Lead", "Star"]
    rating = [labels[n % 7] for n in range(len(LONG))]
    give(app, csv(LONG.rename(columns={"rating": "valence"}).assign(rating=rating)))
    for label in [*labels, "Use this order"]:
        answer(app, label)
    read(app, "144 used")
    control(app, "Reverse the scale").check()
    read(app, "The scale is reversed")
    app.get_by_text("Reorder the labels").click()
    for label in [*labels, "Use this order"]:
        app.locator(".norms .dimension").get_by_role("button", name=label).click()
    expect(app.locator(".norms .counts .words")).to_have_text(labels)
    control(app, "Rating").select_option("valence")
    expect(app.locator(".norms .counts tr")).to_have_count(5)
    control(app, "Reverse the scale").check()
    read(app, "1 counts as 5")
    assert norms(app, download)["M"].tolist() == pytest.approx((6 - RATINGS).mean().tolist())


def test_another_sheet_forgets_the_last_ones_layout(app):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        wide(id=IDS).to_excel(writer, sheet_name="Wide", index=False)
        LONG.to_excel(writer, sheet_name="Long", index=False)
    upload(app, {"study.xlsx": book.getvalue()})
    app.get_by_role("button", name="Read 'Wide'").click()
    answer(app, "A row per participant")
    read(app, "144 used")
    control(app, "Reverse the scale").check()
    read(app, "The scale is reversed")
    control(app, "Sheet").select_option("Long")
    read(app, "Read 144 rows")
    expect(control(app, "Reverse the scale")).not_to_be_checked()


def test_a_double_click_is_one_answer(app):
    give(app, csv(wide(RATINGS.mask(RATINGS == 5, -99), id=IDS)))
    button = app.locator(".norms .question").get_by_role("button").first
    button.click(position={"x": 20, "y": 10}, trial=True)
    # The next question's button may be anywhere, so the second click follows it.
    button.evaluate("""async (first) => {
      const question = first.closest(".question");
      first.click();
      await new Promise((next) => setTimeout(next, 250));
      const { x, y } = question.querySelector("button").getBoundingClientRect();
      document.elementFromPoint(x + 20, y + 10).click();
    }""")
    expect(app.locator(".norms .question")).to_contain_text("-99 in row")
    answer(app, "don't know this item")
    read(app, "item not known")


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
