import io
import re
import zipfile
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import betabinom

from likertnorms.core import InputError, fit_dimensions, fit_norms, norms_report
from likertnorms.core.analysis.norms.review import preview_item_rule
from likertnorms.core.analysis.screening.answers import questionnaire_evidence
from likertnorms.core.analysis.screening.exclusion import exclude, preview_rule
from likertnorms.core.analysis.screening.measures import longest_run, nearly_constant
from likertnorms.core.data.ratings import Account
from likertnorms.core.export.norms.methods import methods_paragraph
from likertnorms.core.settings.screening import Exclusion
from likertnorms.core.simulation.ratings import simulate_ratings


@pytest.fixture(scope="module")
def study():
    """Rater 0 stops early, 1 knows few items, 2 has a run of 25, and 3 reverses the scale."""
    frame = simulate_ratings(60, 20, 20, item_sd=1.3, participant_sd=0.3).frame
    who, item = frame["participant"], frame["item"]
    frame.loc[(who == 1) & (item % 3 > 0), "rating"] = 0
    frame.loc[(who == 2) & item.between(10, 34), "rating"] = 3
    frame.loc[(who == 2) & item.isin([9, 35]), "rating"] = 1
    frame.loc[who == 3, "rating"] = 6 - frame["rating"]
    frame.loc[(item == 57) & (who > 14), "rating"] = 0
    frame = frame[(who > 0) | (item < 15)]
    return frame.assign(participant=[f"person{n}" for n in frame["participant"]])


def fit(frame, **options):
    return fit_norms(frame, **{"review": True, "unknown": "0"} | options)


def people(norms):
    return norms.participants.set_index("participant")


def gone(norms):
    return sorted(people(norms).query("excluded == 1").index)


def test_the_new_measures_are_what_was_planted(study):
    table = people(fit(study))
    assert table["completion"].drop("person0").eq(1).all()
    assert table.loc["person0", "completion"] == 0.25
    assert table.loc["person1", "share_unknown"] == pytest.approx(40 / 60)
    assert table.loc["person2", "longest_run"] == 25
    assert people(fit(study[study["rating"] > 0], unknown=()))["share_unknown"].isna().all()


def test_completion_is_measured_against_each_raters_own_list(review):
    frame = simulate_ratings(90, 30, 10, lists=3).frame
    frame = frame[
        ~frame["item"].between(70, 90) & ~((frame["participant"] == 4) & (frame["item"] > 5))
    ]
    shared = pd.DataFrame({"participant": range(30), "item": 99, "rating": 3})
    completion = people(review(pd.concat([frame, shared])))["completion"]
    assert completion["4"] == pytest.approx(7 / 31)
    assert completion.drop("4").eq(1).all()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=40))
def test_runs_are_those_of_each_persons_own_sequence(answers):
    who, category = np.array(answers).T
    runs = [[len(list(run)) for _, run in groupby(category[who == p])] for p in range(4)]
    assert longest_run(who, category, 4).tolist() == [max(one, default=0) for one in runs]


def test_the_chance_of_one_answer_throughout_is_scipys():
    most, n, rate = np.broadcast_arrays(66, 70, np.linspace(0.3, 0.95, 200))
    expected = betabinom.sf(most - 1, n, 20 * rate, 20 * (1 - rate)) < 0.005
    assert 0 < expected.sum() < 200
    assert np.array_equal(nearly_constant(most, n, rate), expected)


def test_names_and_rules_give_the_norms_of_a_file_without_those_rows(study):
    rules = ("completion<80%", "share_unknown > 0.5", "longest_run>=25", "N<30")
    norms = fit(
        study, exclude_participant="person7", exclude_if=rules, drop_item_if="share_known<0.85"
    )
    assert people(norms)["excluded_by"][gone(norms)].tolist() == [*rules[:3], "by name"]
    rest = study[~study["participant"].isin(gone(norms)) & (study["item"] != 57)]
    expected = fit(rest).items.set_index("item")[["N", "M", "latent_M"]]
    found = norms.items.set_index("item")
    pd.testing.assert_frame_equal(found.loc[expected.index, expected.columns], expected, atol=1e-4)
    assert found.loc["57", ["N", "flags", "dropped_by"]].tolist() == [
        0,
        "dropped",
        "share_known<0.85",
    ]
    log = norms.screened.ledger.set_index("rule")
    assert log.loc["N<30", ["raters_flagged", "raters_removed"]].tolist() == [2, 0]
    assert log.iloc[-1][["raters_left", "ratings_left"]].tolist() == [16, len(norms.ratings.item)]


def test_someone_kept_by_name_stays_and_the_methods_say_so(study):
    norms = fit(
        study, exclude="reversed", exclude_if="N<30", keep_participant=("person3", "person0")
    )
    assert gone(norms) == ["person1"]
    assert "We chose to keep 2 raters who met a rule" in methods_paragraph(norms)


def test_those_picked_out_by_name_are_reported_with_their_flags(study):
    text = methods_paragraph(fit(study, exclude_participant=("person3", "person9")))
    assert "2 whom we picked out individually, of whom 1 seemed to have reversed" in text


def test_a_preview_names_whom_the_rule_then_removes(study):
    norms = fit(study, exclude_if="completion<0.8", drop_item_if="M>4.5")
    for rule in ("N<30", "latent_M>0.2", "flags==reversed"):
        after = fit(study, exclude_if=("completion<0.8", rule))
        named = preview_rule([norms.screened], rule)
        assert named
        assert sorted([*named, "person0"]) == gone(after)
    for rule in ("share_known<0.85", "latent_M<-1"):
        after = fit(study, exclude_if="completion<0.8", drop_item_if=("M>4.5", rule)).items
        assert preview_item_rule(norms, rule) == after["item"][after["dropped_by"] == rule].tolist()
        assert (after["dropped_by"] == rule).any()


def test_a_person_leaves_the_whole_study_unless_the_user_says_otherwise(study):
    other = simulate_ratings(60, 20, 20, item_sd=1.3, participant_sd=0.3, seed=1).frame
    other = other.assign(participant=[f"person{n}" for n in other["participant"]], scale="b")
    both = pd.concat([study.assign(scale="a"), other])
    options = {"dimension": "scale", "unknown": "0", "exclude": "reversed"}
    whole = fit_dimensions(both, **options)
    assert gone(whole["a"]) == gone(whole["b"]) == ["person3"]
    assert "(1 of them in another dimension)" in methods_paragraph(whole["b"])
    apart = fit_dimensions(both, **options, exclude_from="dimension")
    assert (gone(apart["a"]), gone(apart["b"])) == (["person3"], [])
    by_one = fit_dimensions(both, **options, exclude_if=("b:completion<0.8", "a:longest_run>24"))
    assert gone(by_one["b"]) == ["person2", "person3"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"exclude_if": "longest_run"}, "a column, a comparison and a value"),
        ({"exclude_if": "longest_run=>25"}, "a column, a comparison and a value"),
        ({"exclude_if": "longest_rnu>25"}, "'longest_run' may be meant"),
        ({"exclude_if": "N>5 and N<9"}, "isn't a number"),
        ({"exclude_if": "__import__('os')>1"}, "no column"),
        ({"exclude_if": "completion<0,8"}, "isn't a number"),
        ({"exclude_if": "share_unknown>20"}, "share from 0 to 1"),
        ({"exclude_if": "share_unknown>0.2", "unknown": (), "missing": "0"}, "needs `unknown`"),
        ({"exclude_if": "flags==lazy"}, "the flags are"),
        ({"exclude_if": "participant==person1"}, "no column"),
        ({"exclude_if": "N>0"}, "every participant"),
        ({"drop_item_if": "N>0"}, "every item"),
        ({"drop_item_if": "item==nothing"}, "no row has"),
        ({"exclude_if": "flags>reversed"}, "only == or !="),
        ({"exclude_participant": "Person1"}, "nobody"),
        ({"keep_participant": "nobody"}, "nobody"),
        ({"exclude_participant": "person1", "keep_participant": "person1"}, "both"),
    ],
)
def test_a_rule_that_cannot_be_honoured_is_refused(study, options, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        fit(study, **options)


@given(
    st.lists(st.sampled_from(["N<30", "agreement<0.5", "M>3.2", "longest_run>7"]), max_size=3),
    st.sets(st.sampled_from(["person0", "person3", "person8"])),
    st.sampled_from([(), ("flagged",)]),
    st.sampled_from([(), ("M<2",), ("SD>1",)]),
    st.sampled_from([(), ("participant=person11",)]),
)
def test_everyone_in_the_file_is_accounted_for(study, rules, names, flags, items, drop):
    options = {"exclude_if": rules, "exclude_participant": sorted(names), "exclude": flags}
    norms = fit(study, **options, drop_item_if=items, drop=drop)
    flow, summary = norms.screened.flow, norms.summary()
    assert (flow.participants, flow.answers) == (20, len(study))
    assert flow.participants_left == summary["n_participants"]
    assert flow.answers_left == summary["n_ratings"] == norms.ratings.account.used
    text = methods_paragraph(norms)
    lost = re.findall(r"(?:Of these, |We excluded )(\d+)|(\d+) raters? had no rating", text)
    assert "The data held 20 raters." in text
    assert 20 - sum(int(a or b) for a, b in lost) == summary["n_participants"]


def test_the_methods_claim_no_check_that_could_not_be_made(review):
    text = methods_paragraph(review(simulate_ratings(4, 40, 40).frame))
    assert "Agreement with the others could not be judged for any of the 40 raters" in text
    assert "We screened" not in text
    assert "None was flagged" not in text


def test_the_report_names_nobody_who_was_excluded_or_kept(study, monkeypatch):
    monkeypatch.setattr("likertnorms.core.export.report.drawn", lambda *figures: ({}, []))
    norms = fit(study, exclude_participant="person12", keep_participant="person13")
    with zipfile.ZipFile(io.BytesIO(norms_report(norms, ["ratings.csv"]))) as report:
        texts = {n: report.read(n).decode() for n in report.namelist() if not n.endswith(".png")}
    assert not [name for name, text in texts.items() if re.search(r"person\d", text)]
    assert "--exclude-participant=HIDDEN_ID_1" in texts["command.txt"]
    assert "HIDDEN_ID_2" in texts["settings.json"]
    assert "Excluded by name" in texts["report.html"]


def test_a_questionnaire_goes_through_the_same_steps():
    category = np.random.default_rng(0).integers(0, 5, (50, 21))
    category[:, 10] = 4
    category[0], category[1, 10], category[2, 12:], category[3] = 4, 0, -1, -1
    category[4, :9] = [1, 2, 2, -1, 2, 2, 2, 2, 0]
    settings = Exclusion(exclude=("flagged",), exclude_if=("completion<0.7", "longest_run>=6"))
    account = Account(category.size, {"no answer": int(np.sum(category < 0))})
    ids, checks = ["twice"] * 50, {10: np.arange(5) == 4}
    evidence = questionnaire_evidence(ids, category, account, settings, checks=checks)
    (found,) = exclude([evidence], settings)
    assert found.columns()["excluded_by"].tolist() == [
        *("constant", "failed-checks", "completion<0.7", "completion<0.7", "longest_run>=6"),
        *[""] * 45,
    ]
    assert found.evidence["longest_run"][[0, 3, 4]].tolist() == [20, 0, 6]
    assert (found.flow.participants_left, found.flow.answers_left) == (45, 45 * 20)


def test_those_lost_to_filters_and_missing_groups_are_in_the_methods():
    frame = simulate_ratings(30, 24, 24).frame
    who = frame["participant"]
    frame = frame.assign(site=np.where(who < 5, "pilot", "main"), hand=(who % 2).where(who < 20))
    norms = fit_norms(frame, review=True, keep="site=main", group="hand")
    assert (
        "The data held 24 raters. Of these, 9 were left out before screening (other site: 5 and "
        "no hand: 4). We screened 15 raters"
    ) in methods_paragraph(norms)


def test_someone_who_knew_no_item_can_be_excluded_from_the_share_who_knew(study):
    nobody = pd.DataFrame({"participant": "blank", "item": range(60), "rating": 0})
    norms = fit(pd.concat([study, nobody]), exclude_if="share_unknown>0.5")
    assert gone(norms) == ["blank", "person1"]
    assert norms.items["share_known"].median() == 1


def test_a_rule_compares_a_carried_columns_numbers(study):
    norms = fit(study.assign(zipf=study["item"] / 10), carry="zipf", drop_item_if="zipf<0.25")
    assert sorted(norms.items.query("N == 0")["item"]) == ["0", "1", "2"]


def test_a_whole_group_can_be_excluded(study):
    site = study["participant"].str[6:].astype(int) % 3
    norms = fit(study.assign(site=site), group="site", exclude_if="site==2")
    expected = fit(study.assign(site=site)[site < 2], group="site").items.set_index("item")
    found = norms.items.set_index("item").loc[expected.index]
    for column in ("latent_M", "difference_1_minus_0"):
        assert found[column].to_numpy() == pytest.approx(expected[column], abs=0.01)
    assert found.filter(regex="2_latent|difference_2").isna().all(axis=None)
