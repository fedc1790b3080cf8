import io
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.export import report
from likertnorms.core.export.norms.codebook import participant_meanings
from likertnorms.core.export.norms.methods import methods_paragraph
from likertnorms.core.export.privacy import pseudonyms, shared_command, without_names
from likertnorms.core.export.publication import meaning
from likertnorms.core.findings import note
from likertnorms.core.runs.norms import norms_report, run
from likertnorms.core.settings import Settings
from likertnorms.core.settings.model import MODELS
from likertnorms.core.simulation.ratings import simulate_ratings

MARKUP = "<script>alert('$x$')</script>"


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def table(files, name):
    return pd.read_csv(io.BytesIO(files[name]), keep_default_na=False)


def rerun(files, folder):
    """Run the download's command in a shell, as its reader would."""
    command = files["command.txt"].decode()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, check=True)
    return folder / "results"


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(report, "drawn", lambda chapters, formats: ({}, []))


@pytest.fixture(scope="module")
def frame():
    frame = simulate_ratings(40, 16, 14, item_sd=1.5, participant_sd=0.4).frame
    rater = frame["participant"]
    frame.loc[rater == 3, "rating"] = 6 - frame["rating"]
    frame.loc[frame["item"] == 0, "rating"] = np.resize([1, 5], 14)  # so that the report names it
    return frame.assign(
        participant="secret" + rater.astype(str).str.zfill(2),
        item=frame["item"].astype(str).replace("0", MARKUP),
        email="private" + rater.astype(str),
        rt=900 + np.arange(len(frame)) % 300,
        site=np.where(rater % 2, "north", "south"),
        age=20 + rater,
    )


@pytest.fixture(scope="module")
def study(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "my study's data.csv"
    frame.rename(columns={"rating": "joy & <b>"}).to_csv(path, index=False)
    settings = Settings(
        rating="joy & <b>", link="logit", time="rt", exclude="reversed", check_item="39=1..5"
    )
    outputs = run([path], settings.changed(report=True, splits=2, check_model=True))
    return path, outputs.files, unzipped(outputs.files["report.zip"])


def test_the_command_gives_the_same_norms(study):
    path, _, files = study
    results, name = rerun(files, path.parent), "item_norms_joy & _b_.csv"
    assert (results / name).read_bytes() == files[name]
    again = unzipped((results / "report.zip").read_bytes())
    assert [part for part in files if again[part] != files[part]] == []


def test_checks_already_done_give_the_same_report(frame, review):
    norms = review(frame)
    assert norms_report(norms, checked=[check_model(norms)]) == norms_report(norms)


def test_a_report_cant_relabel_its_norms(frame, review):
    with pytest.raises(TypeError, match="level"):
        norms_report(review(frame), level=0.5)


def test_the_download_has_every_part(study):
    _, written, files = study
    parts = {name.split("_joy")[0] for name in files}
    assert parts >= {"report.html", "codebook.csv", "command.txt", "item_norms", "model", "trials"}
    assert parts >= {"exclusions", "consistency", "checks", "participant_norms", "parameters"}
    assert parts >= {"figures/item_means", "figures/check_mean_sd", "figures/split_differences"}
    for part in ("item_norms", "exclusions", "checks", "consistency"):
        assert written[f"{part}_joy & _b_.csv"] == files[f"{part}_joy & _b_.csv"]


def test_the_page_stands_alone_with_the_studys_numbers_and_its_text_as_text(study):
    _, _, files = study
    page, model = files["report.html"].decode(), json.loads(files["model_joy & _b_.json"])
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert {link[:15] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/png;"}
    methods = re.search(r'class="methods">(.*?)</p>', page)[1]
    for fact in (
        f"{model['n_ratings']} ratings of 39 items by 15 raters",
        "excluded 1 rater",
        "logit link, flexible thresholds",
        f"items (SD = {model['item_sd']:.2f})",
        f"{model['split_half_reliability']:.2f} for the latent means",
        f"likertnorms {model['version']}",
        "Taylor et al.",
    ):
        assert fact in methods
    assert "10.3758/s13428-022-01814-7" in page


def test_the_trials_hold_only_what_was_used_and_give_the_same_norms(study, review):
    _, _, files = study
    trials = table(files, "trials_joy & _b_.csv")
    assert trials.columns.tolist() == ["participant", "item", "joy & <b>", "rt"]
    assert trials["participant"].is_monotonic_increasing
    again = review(trials.rename(columns={"joy & <b>": "rating"}), link="logit")
    for name, refitted in {"item": again.items, "participant": again.participants}.items():
        shared = table(files, f"{name}_norms_joy & _b_.csv").merge(refitted, on=name)
        assert len(shared) == len(refitted)
        np.testing.assert_allclose(
            shared["latent_M_x"].astype(float), shared["latent_M_y"], atol=1e-3
        )


def test_no_id_and_no_unused_column_is_anywhere(study):
    assert [name for name, data in study[2].items() if re.search(b"secret|private", data)] == []


def test_real_ids_are_kept_on_request(frame, review, no_figures):
    files = unzipped(norms_report(review(frame), ["data.csv"], keep_ids=True))
    assert set(table(files, "trials_rating.csv")["participant"]) == set(frame["participant"])
    assert b"--keep-ids" in files["command.txt"]


def test_files_named_for_raters_are_hidden_and_still_found(frame, tmp_path, no_figures):
    for name, rows in frame.groupby("participant"):
        rows[["item", "rating"]].to_csv(tmp_path / f"{name}_2026.csv", index=False)
    files = unzipped(run(sorted(tmp_path.iterdir()), Settings(report=True)).files["report.zip"])
    assert [name for name, data in files.items() if b"secret" in data] == []
    name = "item_norms_rating.csv"
    assert (rerun(files, tmp_path) / name).read_bytes() == files[name]


def test_a_note_quotes_no_file_or_sheet_that_is_named_for_a_rater():
    text = "Read the sheet {sheet} of {file}. Nobody chose {unused:names}."
    found = note("sheet", text, sheet="ann", file="bo (1).csv", unused=["2"]).about("ann")
    shared = without_names(found, {"ann", "2"}, ["bo (1).csv"]).text
    assert shared.endswith("Read the sheet [a participant] of [a file]. Nobody chose '2'.")
    assert "ann" not in shared


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (["maria.lopez"], {}),
        (["2026 maria.lopez.csv"], {}),
        (["data.csv"], {"participant": "id", "keep": "id=maria.lopez"}),
        (["data.csv"], {"participant": "id", "drop": "ID=maria.other"}),
        (["data.csv"], {"raters": "maria.lopez*"}),
        (["data.csv"], {"raters": "*", "ignore": "maria*"}),
        (["data.csv"], {"participant": "ResponseId", "drop": "PROLIFIC_PID=maria.other"}),
        (["data.csv"], {"participant": "id", "drop": "E-mail=maria@example.org"}),
        (["data.csv"], {"show_participant": "maria.lopez"}),
    ],
)
def test_the_command_names_nobody(files, options):
    command = shared_command("norms", files, Settings(**options), {"maria.lopez", "1", "2", "3"})
    assert not re.search("maria|lopez", command)


def test_a_raters_column_that_is_ignored_or_carried_names_nobody(frame, tmp_path, no_figures):
    wide = frame.pivot(index="item", columns="participant", values="rating")
    wide["secret02"] *= 10  # on another scale
    wide = wide.assign(zipf=np.linspace(2.1, 6.3, 40).round(2), source="list A", secret99=None)
    wide.to_csv(path := tmp_path / "data.csv")
    ignore, carry = ("secret02", "secret9*", "source"), ("secret05", "zipf")
    settings = Settings(raters="*", ignore=ignore, carry=carry, report=True)
    files = unzipped(run([path], settings).files["report.zip"])
    assert [name for name, data in files.items() if b"secret" in data] == []
    assert b"--ignore=source" in files["command.txt"]
    shared = table(files, "item_norms_rating.csv")
    (carried,) = shared.filter(like="anon_").columns
    assert pd.to_numeric(shared[carried]).sum() == wide["secret05"].sum()
    assert shared["zipf"].tolist() == wide["zipf"].tolist()


def test_a_filter_on_any_column_that_tells_people_apart_is_hidden(frame, review, no_figures):
    drop = ("Contact=private4", "site=south")
    norms = review(frame.rename(columns={"email": "contact"}), drop=drop)
    files = unzipped(norms_report(norms, ["data.csv"]))
    assert [name for name, data in files.items() if b"private" in data] == []
    assert b"--drop=Contact=HIDDEN_ID --drop=site=south" in files["command.txt"]


def test_an_innocent_file_name_stays():
    assert " study_1.csv " in shared_command("norms", ["study_1.csv"], Settings(), {"1", "2"})


def test_new_ids_follow_neither_the_old_ones_nor_their_order():
    ids = [str(n) for n in range(100)]
    one, other = pseudonyms(ids, b"ratings"), pseudonyms(ids, b"other ratings")
    assert len(set(one.values())) == 100
    assert sum(one[name] == other[name] for name in ids) < 10
    assert one == pseudonyms(ids, b"ratings")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("more", [{}, {"group": "site", "slope": "age", "rating": ("rating", "b")}])
def test_every_column_has_a_codebook_entry(frame, tmp_path, no_figures, model, more):
    extras = {"b": frame["rating"], "N": frame["item"].str.len(), "reliability": 1}
    frame.assign(**extras).to_csv(path := tmp_path / "data.csv", index=False)
    options = {"rating": "rating", "unknown": "9", "time": "rt", "carry": ("N", "reliability")}
    settings = Settings(model=model, report=True, splits=1, check_item="39=1", **options | more)
    files = unzipped(run([path], settings).files["report.zip"])
    entries = table(files, "codebook.csv").set_index(["file", "column"])["meaning"]
    tables = [name for name in files if name.endswith(".csv") and name != "codebook.csv"]
    columns = [(name, column) for name in tables for column in table(files, name)]
    assert [column for column in columns if not entries.get(column)] == []
    assert entries["item_norms_rating.csv", "N_input"].startswith("Copied")
    assert entries["item_norms_rating.csv", "N"].startswith("Number")


def test_a_sliders_columns_have_entries_too(review):
    slider = simulate_ratings(30, 12, 10, np.linspace(-2, 2, 20)).frame
    norms = review(slider, model="person-thresholds")
    assert all(meaning(column, participant_meanings(norms)) for column in norms.participants)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"link": "cauchit", "plain": True}, ["Laplace approximation", "conditional mode"]),
        ({"effects": "none"}, ["link model", "maximum likelihood (", "raw means and SDs only"]),
        ({"model": "unequal-variance"}, ["latent variance", "propagation", "posterior mean"]),
        ({"group": "site", "level": 0.89}, ["raters' 'site'", "89% interval"]),
    ],
)
def test_the_methods_say_what_was_fitted(frame, review, options, words):
    paragraph = methods_paragraph(review(frame, **options))
    assert [word for word in words if word not in paragraph] == []
