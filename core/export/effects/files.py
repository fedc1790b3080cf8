"""The list of files of an analysis of effects, with the meaning of every column."""

from collections.abc import Iterator
from functools import partial

from ...analysis.effects.result import Effects
from ..publication import ResultFile
from ..screening import SCREENING_COLUMNS, flow_file
from .r_script import r_script, trial_table

_ESTIMATE = {
    "estimate": "On the latent scale, whose unit is that of the link's noise.",
    "se": "Wald's standard error, as R's clmm gives it.",
    "lower": "Lower end of the interval, from se_adjusted and df.",
    "upper": "Upper end of the interval, from se_adjusted and df.",
    "se_adjusted": "The standard error once the variances' small-sample bias is corrected.",
    "t": "estimate ÷ se_adjusted.",
    "df": "Satterthwaite's degrees of freedom. Empty where t is referred to the normal.",
    "p": "Two-sided p value, not adjusted for the number of tests.",
}
_RAW = {
    "N": "Number of ratings.",
    "M": "Their mean, in the scale's own values.",
    "SD": "Their standard deviation.",
}
_TESTS = {
    "term": "A main effect or an interaction, tested given all the other terms.",
    "F": "The test statistic. Where df_error is empty, F × df is Wald's χ².",
    "df": "The term's number of coefficients.",
    "df_error": "Satterthwaite's degrees of freedom for error. Empty means infinite.",
    "p": "The p value on the latent scale: the one to report.",
    "raw_p": "For comparison, that of a linear model of the raw ratings with clustered errors.",
}
_COEFFICIENTS = _ESTIMATE | {
    "term": "The coefficient's name, as R gives it. a1 is the first level of a.",
    "meaning": "What it compares. Two levels differ by twice their distance from the mean.",
}
_CONDITIONS = _RAW | {
    "latent_M": "The latent mean, with numbers at their means. 0 is the mean of the thresholds.",
    "latent_SD": "The SD of the noise, relative to the average condition's.",
    "expected_rating": "The mean rating to expect from raters and items drawn at random.",
    "typical_rating": "The same from an average rater and item, as emmeans's mean.class has it.",
    "p_*": "The share of this response to expect from raters and items drawn at random.",
}
_CONTRASTS = _ESTIMATE | {
    "term": "The predictor.",
    "within": "Empty for an average over the other categories; or where a simple effect holds.",
    "contrast": "first − second; or 'slope', the change for one unit of a number.",
    "first": "The level from which the other is subtracted.",
    "second": "The level that is subtracted.",
    "p_adjusted": "By Holm's method, among this predictor's contrasts within the same predictors.",
}
_RANDOM = {
    "factor": "The grouping, such as raters or items.",
    "parameter": "'sd' or 'correlation'.",
    "term": "The effect that varies.",
    "other_term": "The other effect of a correlation.",
    "estimate": "The maximum-likelihood estimate.",
}
_OWN = _RAW | {
    "intercept": "How far its latent mean lies above the average (the conditional mode).",
    "slope_*": "Its own value of this coefficient: the estimate plus its conditional mode.",
}
_POWER = {
    "raters": "Number of raters in the simulated studies.",
    "items": "Number of items in them.",
    "term": "The main effect or interaction.",
    "power": "Share of the studies in which its p was under 1 − level.",
    "studies": "Number of studies simulated.",
    "failed": "How many of them couldn't be fitted. They count as finding nothing.",
}


def dimension_files(effects: Effects, stem: str) -> Iterator[ResultFile]:
    ratings, name = effects.ratings, effects.ratings.name
    levels = dict.fromkeys(effects.conditions.loc[:, :"N"], "The condition's level.")
    people = dict.fromkeys(ratings.participants, "The participant's ID.")
    items = dict.fromkeys(ratings.items, "The item's name.")
    tables = [
        ("tests", "A row per main effect or interaction.", _TESTS),
        ("conditions", "A row per condition: raw, latent and predicted.", levels | _CONDITIONS),
        ("contrasts", "Pairs of levels and slopes, overall and as simple effects.", _CONTRASTS),
        ("coefficients", "A row per fixed coefficient.", _COEFFICIENTS),
        ("random_effects", "The random effects' SDs and correlations.", _RANDOM),
        ("power", "Power, by simulation.", _POWER),
    ]
    for kind, about, meanings in tables:
        if (table := getattr(effects, kind)) is not None and len(table):
            title = kind.replace("_", " ")
            file = f"{kind}_{stem}.csv", title.capitalize(), about, table, meanings
            yield ResultFile(*file, name, f"{title} {name}")
    own = partial(ResultFile, dimension=name)
    yield own(
        f"participant_effects_{stem}.csv",
        "Raters",
        "A row per rater: their own effects, and any flags.",
        effects.participants,
        people | _OWN | SCREENING_COLUMNS,
        sheet=f"participants {name}",
        by_participant=True,
    )
    about, sheet = "A row per item: its own effects.", f"items {name}"
    yield own(f"item_effects_{stem}.csv", "Items", about, effects.items, items | _OWN, sheet=sheet)
    about = "The formula, thresholds, random effects and log-likelihood, for programs to read."
    yield own(f"model_{stem}.json", "Model", about, effects.summary)
    yield flow_file(effects.screened, f"exclusions_{stem}.csv", "raters", "ratings", name)
    modelled = dict.fromkeys(effects.settings.modelled_columns, "A predictor or a grouping.")
    response = {name: "The rating.", "category*": "Its place on the scale, from 1."}
    yield own(
        f"trials_{stem}.csv",
        "Trials",
        "The ratings that were fitted, which the R script reads.",
        partial(trial_table, effects),
        modelled | people | items | response,
        by_participant=True,
    )
    script = r_script(effects, f"trials_{stem}.csv").encode()
    yield own(f"model_{stem}.R", "Script", "The same model in R's package ordinal.", script)
