"""A questionnaire's files: exclusions, comparisons, saved settings and anchoring, end to end."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from likertnorms.cli import main
from likertnorms.core import score_questionnaire, scores_report
from likertnorms.core.export.questionnaire.publication import ScoresPublication
from likertnorms.core.simulation.example_questionnaire import example_answers, example_key

KEY = example_key().head(16)
OPTIONS = {
    "group": "site",
    "predictor": "age",
    "carry": "email",
    "check_item": "attention=4",
    "exclude": "failed-checks",
    "exclude_participant": "p010",
    "keep_participant": "p001",
    "exclude_if": "longest_run>=16",
    "drop": "participant=p020",
}


@pytest.fixture(scope="module")
def people():
    frame = example_answers().head(160)[["participant", "site", *KEY["item"]]]
    frame = frame.assign(
        age=np.arange(160) % 50 + 18, attention=4, email=frame["participant"] + "@x"
    )
    frame.loc[:2, "attention"] = 1
    frame.loc[4, KEY["item"]] = 3
    return frame


@pytest.fixture(scope="module")
def results(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    people.to_csv(folder / "answers.csv", index=False)
    KEY.to_csv(folder / "mine.csv", index=False)
    words = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    words += [f"--key={folder / 'mine.csv'}", f"--out={folder / 'first'}"]
    assert main(["score", str(folder / "answers.csv"), *words]) == 0
    (folder / "mine.csv").unlink()
    return folder / "first"


@pytest.fixture(scope="module")
def scored(people, results):
    return score_questionnaire(people, settings=results / "settings.json")


def test_excluded_people_keep_a_row_and_change_nobodys_score(people, results):
    persons = pd.read_csv(results / "person_scores.csv", index_col=0)
    gone = persons["excluded_by"].dropna().to_dict()
    assert gone == {
        "p002": "failed-checks",
        "p003": "failed-checks",
        "p005": "longest_run>=16",
        "p010": "by name",
    }
    assert persons.loc[list(gone), ["calm_sum", "calm_latent"]].isna().all(axis=None)
    rest = people[~people["participant"].isin([*gone, "p020"])]
    alone = score_questionnaire(rest, KEY, group="site", predictor="age")
    kept = persons.drop(index=list(gone))
    assert kept["calm_latent"].tolist() == pytest.approx(alone.persons["calm_latent"], abs=2e-3)
    differences = pd.read_csv(results / "group_differences.csv")
    assert differences["d"].tolist() == pytest.approx(alone.group_differences["d"], abs=2e-3)
    assert pd.read_csv(results / "exclusions.csv")["respondents_left"].iloc[-1] == 155


def test_the_methods_account_for_everyone_and_give_the_comparisons(scored):
    (text,) = ScoresPublication.of(scored).methods().values()
    for part in ("held 160 respondents", "excluded 4 respondents", "left 155", "answers of 155"):
        assert part in text
    d = f"{scored.group_differences['d'][0]:.2f}".replace("-", "−")
    assert f"calm, south less north, {d} [" in text
    assert "calm on age" in text


def test_saved_settings_carry_their_key(results):
    again = results.with_name("again")
    words = [f"--settings={results / 'settings.json'}", f"--out={again}"]
    assert main(["score", str(results.with_name("answers.csv")), *words]) == 0
    files = [{x.name: x.read_bytes() for x in folder.iterdir()} for folder in (results, again)]
    assert files[0] == files[1]
    assert {"items.csv", "scales.csv", "coefficients.csv"} <= set(files[0])


def test_the_report_names_nobody_and_explains_every_column(scored):
    report = zipfile.ZipFile(io.BytesIO(scores_report(scored)))
    texts = [name for name in report.namelist() if not name.endswith(("png", "html"))]
    assert [x for x in texts if b"p010" in report.read(x) or b"p020" in report.read(x)] == []
    codebook = pd.read_csv(report.open("codebook.csv"))
    assert codebook[codebook["meaning"].isna()].to_numpy().tolist() == []
    assert "order of the file" not in report.read("report.html").decode()
    assert len(pd.read_csv(report.open("cleaned_answers.csv"))) == 155


def test_one_new_person_is_scored_with_the_earlier_key_and_scale(people, scored, results):
    before = scored.persons.set_index("participant").loc["p031"]
    now = score_questionnaire(
        people[30:31], anchor=results, participant="participant"
    ).persons.iloc[0]
    assert now["calm_sum"] == before["calm_sum"]
    assert abs(now["calm_latent"] - before["calm_latent"]) < 0.1 * before["calm_latent_se"]


def test_a_rule_drops_items(people):
    noisy = people.assign(calm_1=np.random.default_rng(0).integers(1, 6, len(people)))
    scores = score_questionnaire(noisy, KEY, drop_item_if="item_rest_r<0.2", plain=True)
    assert scores.items["item"].tolist() == KEY["item"][1:].tolist()
    assert scores.responses.exclusions.flow.answers_left == scores.persons["N"].sum()


def test_sums_and_means_count_from_each_scales_own_values(people):
    key = KEY.assign(range=np.where(KEY["scale"] == "calm", "0..3", "1..5"))
    calm = key["item"][:8].tolist()
    frame = people.dropna().assign(**{x: people[x].clip(upper=4) - 1 for x in calm}).dropna()
    persons = score_questionnaire(frame, key).persons
    expected = sum(3 - frame[x] if x.endswith("r") else frame[x] for x in calm).to_numpy(float)
    assert persons["calm_sum"].to_numpy() == pytest.approx(expected)
    assert persons["calm_mean"].to_numpy() == pytest.approx(expected / 8)
