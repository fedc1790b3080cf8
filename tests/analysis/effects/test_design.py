"""The model that a design gets, and the designs that are refused."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.findings import InputError
from likertnorms.core.runs.effects import fit_effects
from likertnorms.core.simulation.effects import latin_square


def fit(frame, **options):
    return fit_effects(frame, spread="equal", **options)


def refusal(frame, **options):
    with pytest.raises(InputError) as raised:
        fit(frame, **options)
    return raised.value


@pytest.mark.parametrize(
    ("options", "right"),
    [
        ({"predictor": "a"}, "a + (1 + a | participant) + (1 + a | item)"),
        ({"predictor": "group"}, "group + (1 | participant) + (1 + group | item)"),
        (
            {"predictor": "length"},
            "center(length) + (1 + center(length) | participant) + (1 | item)",
        ),
        ({"predictor": ["a", "group"]}, "a*group + (1 + a | participant) + (1 + a*group | item)"),
        (
            {"predictor": ["a", "group"], "interact": "none"},
            "a + group + (1 + a | participant) + (1 + a + group | item)",
        ),
    ],
)
def test_slopes_follow_what_varies_within_raters_and_items(study, options, right):
    ticked = fit(study(), **options)
    assert ticked.formula == f"rating ~ {right}"
    typed = fit(study(), formula=ticked.formula)
    pd.testing.assert_frame_equal(typed.tests, ticked.tests)
    assert "slopes_lacking" not in [note.code for note in typed.notes]


def test_a_formula_is_fitted_as_written_with_a_caution(study):
    effects = fit(study(), formula="rating ~ a*length + (1 | participant)")
    assert effects.formula == "rating ~ a*length + (1 | participant)"
    cautions = {note.code: note.text for note in effects.notes if note.caution}
    assert "(1 + a | item)" in cautions["slopes_lacking"]
    assert "'length'" in cautions["not_centred"]


def test_a_formula_with_unusual_names_asks_only_who_the_raters_are(study):
    frame = study(8, 8).rename(columns={"participant": "who", "rating": "y"}).drop(columns="item")
    options = {"formula": "y ~ a + (1 | who)"}
    offered = [x.change for x in refusal(frame, **options).remedies]
    assert any("who" in change.values() for change in offered)
    assert fit(frame, participant="who", **options).formula == options["formula"]


def test_designs_without_items_or_repeats(study):
    frame = study(40, 2).drop(columns=["item", "length"])
    frame = frame.assign(a=frame["b"], item="the vignette").drop(columns="b")
    assert fit(frame, predictor="a").formula == "rating ~ a + (1 | participant)"
    assert fit(frame[::2], predictor="group").formula == "rating ~ group"
    assert fit(frame[["a", "rating"]], predictor="a").formula == "rating ~ a"


def test_every_item_in_every_condition_and_repeated_ratings(study):
    once = study(8, 8).drop(columns=["b", "length", "group"])
    other = study(8, 8, seed=1)[list(once)].assign(a=once["a"].map({"x": "y", "y": "x"}))
    both = fit(pd.concat([once, other]), predictor="a")
    assert (len(both.ratings.item), both.formula.count("|")) == (128, 2)
    again = fit(pd.concat([once, other.assign(a=once["a"])]), predictor="a", duplicates="keep")
    assert again.formula.endswith("(1 | participant:item)")


def test_a_wide_table_whose_columns_are_the_conditions(study):
    long = study(30, 2).assign(item=lambda x: x["item"].map({"s001": "before", "s002": "after"}))
    wide = long.pivot(index=["participant", "group"], columns="item", values="rating").reset_index()
    effects = fit(wide, wide=["before", "after"], predictor=["item", "group"])
    assert effects.formula == "rating ~ item*group + (1 | participant)"
    expected = fit(
        long.rename(columns={"item": "when"}), predictor=["when", "group"], item="(none)"
    )
    assert effects.tests["p"].tolist() == pytest.approx(expected.tests["p"].tolist(), rel=1e-3)


def test_a_further_grouping_gets_its_slopes(study):
    frame = study(32)
    frame["school"] = pd.factorize(frame["participant"])[0] // 4
    assert fit(frame, predictor="a", cluster="school").formula.endswith("(1 + a | school)")


def test_a_category_with_many_levels_gets_one_variance():
    frame = latin_square(12, 24, kind=tuple("abcdefgh")).drop(columns="item")
    frame["rating"] = np.random.default_rng(0).integers(1, 6, len(frame))
    effects = fit(frame, predictor="kind", item="(none)")
    assert effects.formula == "rating ~ kind + (1 | participant) + (1 | participant:kind)"


def test_features_come_from_a_joined_table(study):
    frame = study()
    table = frame[["item", "length"]].drop_duplicates()
    joined = fit(frame.drop(columns="length"), predictor="length", item_table=table)
    pd.testing.assert_frame_equal(joined.coefficients, fit(frame, predictor="length").coefficients)


def test_fillers_are_left_out_and_counted(study):
    frame = study()
    fillers = frame[:40].assign(item="filler " + frame["item"][:40], a=None)
    effects = fit(pd.concat([frame, fillers]), predictor="a")
    assert effects.tests["p"][0] == pytest.approx(fit(frame, predictor="a").tests["p"][0])
    assert "Left out 40 ratings with no value of 'a'." in [note.text for note in effects.notes]
    assert effects.screened.flow.answers_left == len(frame)


def test_numbers_that_name_categories(study):
    frame = study().assign(dose=lambda x: x["length"] % 3, condition=lambda x: x["dose"])
    assert fit(frame, predictor="condition").tests["df"].tolist() == [2]
    assert fit(frame, predictor="dose", category="dose").tests["df"].tolist() == [2]
    assert "number_or_category" in [note.code for note in fit(frame, predictor="dose").notes]


def test_a_file_gives_the_order_of_its_categories(study):
    frame = study()
    turned = frame.assign(a=pd.Categorical(frame["a"], ["y", "x"], ordered=True))
    usual, given = (fit(x, predictor="a") for x in (frame, turned))
    assert given.conditions["a"].tolist() == ["y", "x"]
    assert given.coefficients["estimate"][0] == pytest.approx(-usual.coefficients["estimate"][0])


@pytest.mark.parametrize(
    ("change", "predictor", "code", "named"),
    [
        (lambda x: x[(x.a == "x") | (x.b == "u")], "a b", "empty_cell", "'a = y, b = v'"),
        (lambda x: x.assign(b="u"), "a b", "constant_predictor", "'b' is 'u'"),
        (
            lambda x: x.assign(b=2 * x.length),
            "length b",
            "confounded_predictors",
            "'b' is fixed by 'length'",
        ),
        (lambda x: x.assign(b=x.a + "z"), "a b", "confounded_predictors", "'b' is fixed by 'a'"),
        (
            lambda x: x.assign(rating=x.rating.mask((x.a == "x") & (x.b == "u"), 5)),
            "a b",
            "separation",
            "'a = x, b = u' is the highest",
        ),
        (lambda x: x.assign(b=x.rating + x.length / 100), "a b", "separation", "by 'b'"),
    ],
)
def test_a_refusal_names_its_cause_and_its_remedy_works(study, change, predictor, code, named):
    frame, options = change(study(8, 8)), {"predictor": predictor.split()}
    error = refusal(frame, **options)
    assert (error.code, named in str(error)) == (code, True), error
    assert len(fit(frame, **options | error.remedies[0].change).tests) > 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "Say what may move the ratings"),
        ({"predictor": "lenght"}, "no column 'lenght'"),
        ({"formula": "rating ~ a + (1 | school)"}, "no column 'school'"),
        ({"formula": "rating ~ a + rating"}, "holds the ratings themselves"),
        ({"formula": "rating ~ participant + (1 | participant)"}, "different for every rater"),
        (
            {"formula": "rating ~ a + (group | participant)"},
            "within each 'participant' it is constant",
        ),
        ({"formula": "rating ~ a + (1 | participant:item)"}, "too few ratings"),
        ({"formula": "length ~ a", "rating": "rating"}, "formula is for 'length'"),
        ({"formula": "rating ~ a:b"}, "without its lower terms"),
        ({"formula": "rating ~ log(a)"}, "needs numbers"),
        ({"formula": "rating ~ a", "predictor": "a"}, "is the whole model"),
        ({"predictor": ["a", "b"], "interact": "a:c"}, "joined by ':'"),
        ({"predictor": "a", "group": "group"}, "Only norms take"),
        ({"predictor": "a", "power_raters": "many"}, "whole numbers"),
    ],
)
def test_mistaken_settings(study, options, said):
    assert said in str(refusal(study(8, 8), **options))


def test_limits(study):
    frame = study(8, 64).assign(word=lambda x: "w" + x["item"])
    error = refusal(frame, predictor=["a", "word"], item="item")
    assert "has 64 categories, and the limit is 50" in str(error)
    many = frame.assign(c=np.arange(512) % 20, d=np.arange(512) % 19)
    assert "limit of 200 coefficients" in str(refusal(many, formula="rating ~ factor(c)*factor(d)"))
