"""What each column of a questionnaire's tables means. A * stands for any text."""

from fnmatch import fnmatchcase

from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.screening import SCREENING_FLAGS
from ...data.questionnaire.coding import span_text
from ...words import listed
from ..screening import SCREENING_COLUMNS

_PAIR = {"first": "One scale.", "second": "The other scale."}
PERSONS = {
    "*_sum": "The sum of the keyed answers, prorated where some are missing.",
    "*_mean": "The mean of the keyed answers.",
    "*_latent": "The trait free of style, from this scale's answers and the person's style. It is "
    "safe to test against other variables.",
    "*_latent_se": "Its standard error: the posterior SD.",
    "*_latent_lower": "The lower end of its interval.",
    "*_latent_upper": "The upper end of its interval.",
    "*_latent_pooled": "The same trait, borrowing from the person's other scales too. It is closer "
    "for one person, but overstates correlations.",
    "*_latent_pooled_se": "Its standard error: the posterior SD.",
    "*_latent_sigma": "The same trait in units of the person's σ.",
    "*_latent_sigma_se": "Its standard error: the posterior SD.",
    "sigma": "σ: how much the person's answers vary among items of one scale.",
    "sigma_set*": "The same on another response scale, numbered from the one with most items.",
    "threshold_*": "Where the person switches from the nth lowest response to the next.",
    "style": "Midpoint, extreme, left, right or other, by likertnorms's own rule.",
    "N": "How many items the person answered.",
    "flags": "Empty, or reasons to look twice at this row's scores.",
}
PAPERS_SCORE = (
    "The trait free of style, in widths of the person's central category. It borrows from their "
    "other scales."
)
ITEMS = {
    "item": "The item's column in the answers.",
    "scale": "The scale that it belongs to.",
    "reversed": "1 if agreeing with it means less of the trait, else 0.",
    "N": "How many people answered it.",
    "M": "The mean of their answers as given, before any reversal.",
    "SD": "The SD of their answers.",
    "item_rest_r": "Its correlation, as keyed, with the mean of its scale's other items.",
    "difficulty": "Its place on the trait. The higher it is, the lower people's keyed answers.",
    "loading": "How closely it follows the trait. A scale's loadings average 1.",
    "flags": "Empty, or why the item deserves a second look: it is weak, is mis-keyed, fits "
    "another scale better, or groups answer it differently at the same trait.",
    "n_*": "How many people gave this answer.",
}
SCALES = {
    "scale": "The scale.",
    "items": "Its number of items.",
    "reversed": "How many of those are reversed.",
    "N": "How many people answered any of them.",
    "lowest_sum": "The lowest sum that is possible.",
    "highest_sum": "The highest sum that is possible.",
    "alpha": "Cronbach's alpha of the sum scores. Response styles can raise it.",
    "omega": "McDonald's omega of the sum scores, from one factor fitted to the keyed answers.",
    "reliability": "The share of the trait's variance that the latent scores capture.",
}
_STYLE = {"parameter": "A part of response style.", "meaning": "What more of it means."}
DIFFERENCES = {
    "scale": "The scale.",
    "first": "One group.",
    "second": "The other group.",
    "N_first": "The first group's people who answered.",
    "N_second": "The second group's people who answered.",
    "d": "The second group's mean less the first's, in within-group SDs, from the model.",
    "p": "The p value of that difference.",
    "p_adjusted": "The same, adjusted for the number of comparisons.",
    "sum_d": "The same difference in sum scores.",
    "sum_p": "The p value of the difference in sum scores.",
    **_STYLE,
}
_COEFFICIENTS = {
    "estimate": "The change for one unit of a number, or from the reference category",
    "se": "The estimate's standard error",
    "lower": "The lower end of the estimate's interval",
    "upper": "The upper end of the estimate's interval",
    "p": "The p value",
    "beta": "The standardised estimate",
}
COEFFICIENTS = {
    "scale": "The scale.",
    "term": "The predictor, or one of its categories.",
    "p_adjusted": "The model's p value, adjusted for the number of coefficients.",
    **{name: f"{text}, from the model." for name, text in _COEFFICIENTS.items()},
    **{f"sum_{name}": f"{text}, from sum scores." for name, text in _COEFFICIENTS.items()},
    **_STYLE,
}
POPULATION = {
    "parameter": "A scale, log σ, a threshold, or the log of the gap between two.",
    "unit": "latent: the unit of the latent scores. latent_sigma: a person's σ.",
    "trait": "Whether the row is a scale.",
    "mean": "The population's mean.",
    "sd": "The population's SD.",
}
CORRELATIONS = {
    **_PAIR,
    "sum": "Pearson's r between sum scores.",
    "latent": "The population's correlation, in the unit of the latent scores.",
    "latent_sigma": "The population's correlation, in units of each person's σ.",
    "depends_on_unit": "Whether the two units lead to different conclusions.",
    "between_scores": "Pearson's r between latent scores. Report the population's instead.",
    "spearman_sum": "Spearman's ρ between sum scores.",
    "spearman_scores": "Spearman's ρ between latent scores, as the paper reports it.",
}
GROUPS = {
    "scale": "The scale.",
    "score": "The kind of score: sum, latent or latent_sigma.",
    "group": "The group.",
    "N": "Its people who answered this scale.",
    "mean": "Their mean score.",
    "se": "Its standard error.",
    "z": "Its distance from everyone's mean, in SDs of this score.",
    "z_se": "The standard error of that distance.",
}
HELD_OUT = {
    "scale": "The hidden scale.",
    "conditional": "Predicted from the person's style and their other traits.",
    "marginal": "Predicted from the person's style, with a trait that could be anyone's.",
    "model_free": "Predicted from the person's counts of responses on other scales.",
    "sample_shares": "Predicted from other people's counts of responses on this scale.",
    "gain": "Conditional less model-free.",
    "gain_se": "Its standard error.",
    "N": "People who had this scale hidden.",
}
RECOVERED_SCORES = {
    "scale": "The scale.",
    "r_sum": "The correlation of sum scores with the true trait.",
    "r_latent": "The correlation of latent scores with the true trait.",
    "coverage": "The share of intervals that hold the true trait.",
}
RECOVERED_CORRELATIONS = {
    **_PAIR,
    "true": "The correlation that was simulated.",
    "sum": "The correlation between sum scores.",
    "latent": "The model's estimate.",
}
KEY = {name: ITEMS[name] for name in ("item", "scale", "reversed")} | {
    "range": "Its response scale, and the values that its sum counts."
}


def person_meanings(scores: Scores) -> dict[str, str]:
    """What each column of the table of persons means."""
    columns = scores.persons.columns
    ours = PERSONS | ({"*_latent": PAPERS_SCORE} if scores.plain else {})
    ours |= SCREENING_COLUMNS | {
        "flags": ours["flags"],
        SCREENING_FLAGS: SCREENING_COLUMNS["flags"],
    }
    meanings = {
        column: text
        for pattern, text in ours.items()
        for column in columns
        if fnmatchcase(column, pattern)
    }
    # A scale may be called "threshold", so its columns are spelled out.
    for scale in scores.scales:
        meanings |= {scale + end[1:]: text for end, text in ours.items() if end[0] == "*"}
    meanings |= dict.fromkeys(
        copied_columns(scores), "Copied from the file, unless IDs are replaced."
    )
    if scores.responses.answers.group is not None:
        meanings[columns[-1]] = "The person's group."
    return meanings | {columns[0]: "The person's ID."}


def copied_columns(scores: Scores) -> list[str]:
    """The columns of --carry, which come last in the table of persons but for the group."""
    settings, columns = scores.settings, list(scores.persons.columns)
    end = len(columns) - (scores.responses.answers.group is not None)
    return columns[end - len(set(settings.carry) - {settings.participant, settings.group}) : end]


def answer_meanings(scores: Scores) -> dict[str, str]:
    """What each column of the cleaned answers means."""
    responses, meanings = scores.responses, person_meanings(scores)
    for place, row in enumerate(responses.key.rows()):
        scale = responses.scale_of(place)
        codes = [f"{x:g} = {label}" for x, label in zip(scale.values, scale.labels, strict=True)]
        span = listed(codes, len(codes)) if scale.worded else span_text(scale)
        kind = "A reversed" if row.reversed else "An"
        meanings[row.item] = f"{kind} item of '{row.scale}', as answered: {span}."
    return meanings | dict.fromkeys(responses.predictors, "A predictor of the traits.")
