"""Each folder here was written in the format's version that ends its name. Never regenerate one."""

import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from likertnorms.core import InputError, fit_norms, score_questionnaire
from likertnorms.core.analysis.norms.published import FORMAT_VERSION
from likertnorms.core.analysis.questionnaire import saved as population
from likertnorms.core.data.earlier import read_earlier
from likertnorms.core.data.read.files import File
from likertnorms.core.settings import saved

HERE = Path(__file__).parent
RATINGS = HERE / "ratings.csv"


def test_every_version_has_a_sample():
    versions = {
        "norms": FORMAT_VERSION,
        "scores": population.FORMAT_VERSION,
        "settings": saved.FORMAT_VERSION,
    }
    for kind, newest in versions.items():
        assert all((HERE / f"{kind}_{n}").is_dir() for n in range(1, newest + 1))


@pytest.mark.parametrize(
    ("sample", "anchors"), [("norms_1", 8), ("norms_1/report.zip", 8), ("norms_2", 20)]
)
def test_kept_norms_anchor_new_ratings(sample, anchors):
    norms = fit_norms(RATINGS, anchor=HERE / sample)
    items = norms.items.set_index("item")
    assert items["anchor"].sum() == anchors
    # Names that a spreadsheet or pandas would change still find their published values.
    published = [0.39965009, 0.50991431, -1.39768473]
    assert items.loc[["-ing", "007", "NA"], "latent_M"].tolist() == published
    assert items.loc["w39", "latent_M"] == pytest.approx(1.306, abs=0.1)


@pytest.mark.parametrize(
    ("sample", "score", "se"), [("scores_1", -0.1115, 0.43), ("scores_2", 0.0693, 0.61)]
)
def test_a_kept_population_gives_one_of_its_people_their_score_again(sample, score, se):
    scores = score_questionnaire(
        HERE / "answers.csv", HERE / "scores_1/key.csv", anchor=HERE / sample
    )
    assert scores.persons["calm_latent"].tolist() == pytest.approx([score], abs=se / 10)


def test_kept_settings_repeat_their_analysis():
    norms = fit_norms(RATINGS, settings=HERE / "settings_1" / "settings.json")
    assert norms.fit.link == "logit"
    assert norms.summary()["participants_excluded"] == {"by name": 1, "longest_run>=25": 0}


def test_loose_files_and_a_zipped_folder_are_read_like_the_folder(tmp_path):
    folder = HERE / "norms_2"
    loose = [File(path.name, path.read_bytes()) for path in folder.iterdir()]
    zipped = shutil.make_archive(tmp_path / "results", "zip", HERE, "norms_2")
    assert read_earlier(loose).files == read_earlier(zipped).files == read_earlier(folder).files


def edited(folder, **changes):
    path = folder / "model_rating.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def resaved(folder):
    path = folder / "item_norms_rating.csv"
    pd.read_csv(path).to_csv(path, sep=";", decimal=",", index=False)


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda folder: edited(folder, format_version=99), "newer_format"),
        (lambda folder: edited(folder, format_version="2"), "damaged_results"),
        (lambda folder: edited(folder, thresholds=[3, 2, 1, 0, -1, -2]), "damaged_results"),
        (lambda folder: edited(folder, threshold_names=None), "damaged_results"),
        (lambda folder: edited(folder, link="unheard"), "damaged_results"),
        (lambda folder: edited(folder, link="logit"), "other_settings"),
        (lambda folder: edited(folder, scale=list("12345")), "other_response_scale"),
        (lambda folder: (folder / "model_rating.json").write_text("[1"), "damaged_results"),
        (lambda folder: (folder / "model_rating.json").write_text("[]"), "damaged_results"),
        (lambda folder: (folder / "model_rating.json").unlink(), "no_results"),
        (lambda folder: (folder / "item_norms_rating.csv").unlink(), "incomplete_results"),
        (resaved, "damaged_results"),
        (shutil.rmtree, "cannot_open"),
    ],
)
def test_results_that_cannot_serve_get_a_message(tmp_path, damage, code):
    folder = shutil.copytree(HERE / "norms_1", tmp_path / "earlier")
    damage(folder)
    with pytest.raises(InputError) as refusal:
        fit_norms(RATINGS, anchor=folder)
    assert refusal.value.code == code


def test_a_questionnaires_results_and_a_broken_zip_are_named(tmp_path):
    with pytest.raises(InputError, match="questionnaire's scores"):
        fit_norms(RATINGS, anchor=HERE / "scores_1")
    (cut := tmp_path / "report.zip").write_bytes((HERE / "norms_1/report.zip").read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        fit_norms(RATINGS, anchor=cut)


def test_two_runs_in_one_zip_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as both:
        for sample in ("norms_1", "norms_2"):
            both.write(HERE / sample / "model_rating.json", f"{sample}/model_rating.json")
    with pytest.raises(InputError, match="twice"):
        read_earlier(tmp_path / "both.zip")
