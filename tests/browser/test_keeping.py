"""An analysis outlasts a reload and a lost connection, and can be saved and opened."""

import io
import json
import re
import zipfile

import numpy as np
from playwright.sync_api import expect

from likertnorms.core.simulation.ratings import simulate_ratings

NORMS = "Download item norms"


def study(n_items=12, padding=0):
    frame = simulate_ratings(n_items, 16, 16, item_sd=1.5, participant_sd=0.4).frame
    frame["participant"] = "secret" + frame["participant"].astype(str)
    if padding:  # which doesn't compress
        noise = np.random.default_rng(0)
        frame["remark"] = [noise.bytes(padding // len(frame)).hex() for _ in range(len(frame))]
    return as_file("study.csv", frame.to_csv(index=False).encode())


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def upload(page, *files):
    page.locator(".norms .landing input[type=file]").set_input_files(list(files))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def choose_logit(page):
    open_tab(page, "Model")
    page.get_by_text("Link, thresholds and other settings").click()
    button(page, "logit").click()
    expect(page.get_by_role("button", name="logit link")).to_be_visible()


def open_saved(page, content):
    with page.expect_file_chooser() as chooser:
        button(page, "Open a saved analysis").click()
    chooser.value.set_files(as_file("mine.json", content))


def held(page):
    """All that the browser holds: sessionStorage's text, and the files in IndexedDB."""
    stored = """inDatabase((files) => files.getAll())
      .then((all) => Promise.all(all.map(({ data }) => data.text())))"""
    return page.evaluate("JSON.stringify(sessionStorage)"), page.evaluate(stored)


def test_norms_come_back_after_a_reload_and_a_lost_connection(app, check, download, interruptions):
    upload(app, study())
    probit = download(app, NORMS)
    choose_logit(app)
    open_tab(app, "Publish")
    app.get_by_label("Keep participants' real IDs").check()
    expect(app.get_by_text("will hold real IDs")).to_be_visible()
    names = (NORMS, "Save the analysis", "Download the report")
    before = [download(app, name) for name in names]
    assert before[0] != probit
    for interrupt in interruptions:
        interrupt(app)
        assert [download(app, name) for name in names] == before  # so the tab is Publish again
    assert held(app)[1] == []

    button(app, "Load another file").click()
    check(app)
    button(app, "Cancel").click()
    assert download(app, NORMS) == before[0]
    button(app, "Load another file").click()
    button(app, "Discard").click()
    expect(button(app, "Try the example")).to_be_visible()
    assert "study.csv" not in held(app)[0]

    upload(app, study())
    assert download(app, NORMS) == probit
    open_tab(app, "Publish")
    expect(app.get_by_label("Keep participants' real IDs")).not_to_be_checked()
    report = zipfile.ZipFile(io.BytesIO(download(app, "Download the report")[1]))
    assert not any(b"secret" in report.read(part) for part in report.namelist())


def test_the_page_waits_for_a_server_that_is_out_of_reach(app, download):
    upload(app, study())
    before = download(app, NORMS)
    # Not by going offline, where the socket's closing handshake can hang.
    app.route(app.url, lambda route: route.abort())
    with app.expect_event("requestfailed"):
        app.evaluate("Shiny.shinyapp.$socket.close()")
    expect(app.get_by_text("comes back with your analysis")).to_be_visible()
    with app.expect_event("load"):
        app.unroute(app.url)
    assert download(app, NORMS) == before


def test_a_large_file_is_kept_encrypted_and_asked_for_if_it_is_lost(app, download, interruptions):
    large = study(padding=1_000_000)
    upload(app, large)
    choose_logit(app)
    before = download(app, NORMS)
    interruptions[0](app)
    assert download(app, NORMS) == before
    (stored,) = held(app)[1]
    assert "secret" not in stored

    app.evaluate("inDatabase((files) => files.clear())")
    app.reload()
    expect(app.get_by_text("This browser couldn't keep study.csv")).to_be_visible()
    upload(app, large)
    assert download(app, NORMS) == before


def test_a_saved_analysis_opens_before_with_or_after_its_data(app, check, download):
    def discard(answer="Discard"):
        button(app, "Load another file").click()
        button(app, answer).click()
        expect(button(app, "Try the example")).to_be_visible()

    upload(app, study())
    choose_logit(app)
    norms, (name, saved) = download(app, NORMS), download(app, "Save the analysis")
    assert name == "settings.json"
    assert b"secret" not in saved

    discard("Keep the settings")
    upload(app, study(n_items=20))
    longer = download(app, NORMS)
    assert longer[1].count(b"\n") == 21
    expect(app.get_by_role("button", name="logit link")).to_be_visible()

    discard()
    newer = json.dumps(json.loads(saved) | {"format_version": 99}).encode()
    for content, cause in {
        b"<html>": "isn.t a saved analysis",
        newer: "Update likertnorms",
    }.items():
        open_saved(app, content)
        expect(app.locator(".shiny-notification").last).to_contain_text(re.compile(cause))
    open_saved(app, saved)
    expect(app.get_by_text("Now load their data")).to_be_visible()
    check(app)
    upload(app, study())
    assert download(app, NORMS) == norms

    discard()
    upload(app, as_file(name, saved), study(n_items=20))
    assert download(app, NORMS) == longer

    open_tab(app, "Model")
    app.get_by_role("button", name="Person thresholds").click()
    open_tab(app, "Data")
    open_saved(app, saved)
    button(app, "Replace").click()
    expect(app.get_by_role("button", name="logit link")).to_be_visible()
    assert download(app, NORMS) == longer
