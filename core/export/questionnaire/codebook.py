"""What each column of a questionnaire's tables means. A * stands for any text."""

from fnmatch import fnmatchcase

from ...analysis.questionnaire.result import Scores
from ...words import listed

_PAIR = {"first": "One scale.", "second": "The other scale."}
PERSONS = {
    "*_sum": "The sum of the keyed answers, prorated where some are missing.",
    "*_latent": "The trait free of style, in widths of the person's central category.",
    "*_latent_se": "Its standard error: the posterior SD.",
    "*_latent_lower": "The lower end of its interval.",
    "*_latent_upper": "The upper end of its interval.",
    "*_latent_sigma": "The same trait in units of the person's σ.",
    "*_latent_sigma_se": "Its standard error: the posterior SD.",
    "sigma": "σ: how much the person's answers vary among items of one scale.",
    "threshold_*": "Where the person switches from the nth lowest response to the next.",
    "style": "Midpoint, extreme, left, right or other, by likertnorms's own rule.",
    "N": "How many items the person answered.",
    "flags": "Empty, or reasons to look twice at this row.",
}
POPULATION = {
    "parameter": "A scale, log σ, a threshold, or the log of the gap between two.",
    "unit": "latent: widths of a person's central category. latent_sigma: a person's σ.",
    "trait": "Whether the row is a scale.",
    "mean": "The population's mean.",
    "sd": "The population's SD.",
}
CORRELATIONS = {
    **_PAIR,
    "sum": "Pearson's r between sum scores.",
    "latent": "The population's correlation, in the paper's unit.",
    "latent_sigma": "The population's correlation, in units of each person's σ.",
    "depends_on_unit": "Whether the two units lead to different conclusions.",
    "between_scores": "Pearson's r between latent scores. It overstates the population's.",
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
KEY = {
    "item": "The item's column in the answers.",
    "scale": "The scale that it belongs to.",
    "reversed": "1 if agreeing with it means less of the trait, else 0.",
}
EXCLUSIONS = {"reason": "Why answers were left out.", "answers": "How many were."}


def person_meanings(scores: Scores) -> dict[str, str]:
    """What each column of the table of persons means."""
    columns = scores.persons.columns
    meanings = {
        column: text
        for pattern, text in PERSONS.items()
        for column in columns
        if fnmatchcase(column, pattern)
    }
    # A scale may be called "threshold", so its columns are spelled out.
    for scale in scores.scales:
        meanings |= {scale + end[1:]: text for end, text in PERSONS.items() if end[0] == "*"}
    if scores.groups is not None:
        meanings[columns[-1]] = "The person's group."
    return meanings | {columns[0]: "The person's ID."}


def answer_meanings(scores: Scores) -> dict[str, str]:
    """What each column of the cleaned answers means."""
    key, scale = scores.responses.key, scores.responses.answers.scale
    codes = [f"{x:g} = {label}" for x, label in zip(scale.values, scale.labels, strict=True)]
    span = listed(codes, len(codes)) if scale.worded else f"{scale.labels[0]} to {scale.labels[-1]}"
    return person_meanings(scores) | {
        item: f"{'A reversed' if back else 'An'} item of '{name}', as answered: {span}."
        for item, name, back in key.rows()
    }
