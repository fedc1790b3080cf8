"""What each column of the norms' tables means. A * stands for a name from the user's data."""

from ...analysis.norms.result import Norms
from ...words import listed
from ..screening import SCREENING_COLUMNS

ITEM_COLUMNS = {
    "N": "Number of valid ratings in the fit.",
    "M": "Mean rating, in the scale's own values.",
    "SD": "Standard deviation of the ratings (n − 1), in the scale's own values.",
    "latent_M": "The item's mean on the latent scale, where the average item is near 0. It allows "
    "for the spacing of the responses and for who rated the item. Each dimension has its own zero.",
    "latent_SD": "How much ratings of the item vary on the latent scale; a typical item has 1.",
    "latent_SD_note": "Empty, or a warning that the data can't tell the items' latent SDs apart.",
    "expected_rating": "The mean rating that the model expects from raters drawn at random. It can "
    "be compared across dimensions that share a response scale.",
    "share_known": "Share of those asked who didn't answer that they don't know the item.",
    "slope": "Change in the item's latent mean for one unit of the raters' numeric property.",
    "stretch": "How many times further apart the item's thresholds lie than a typical item's.",
    "threshold_*": "Where on the latent scale a typical rater moves to the next response, for this "
    "item.",
    "slope_*": "Change in the item's latent mean for one unit of this property of the raters.",
    "reliability": "1 − the item's squared standard error / the variance of the items' true means.",
    "more_ratings": "Further ratings needed for the item to reach the target reliability. "
    "Empty if over 1,000 would be, or if all its ratings are at one end of the scale.",
    "anchor": "1 if the item is among the earlier norms, whose latent values it keeps, else 0.",
    "dropped_by": "Empty, or the first rule that dropped the item.",
    "flags": "Empty, or why the item deserves a second look: 'few ratings', 'few knew it', 'floor' "
    "or 'ceiling' (all its ratings at that end), "
    "'drifted' (an anchor), or 'check item' or 'dropped' (which get no norms).",
    "p_*": "Probability of this response to the item, from a rater drawn at random.",
    "group_*_latent_M": "The item's latent mean for this group of raters.",
    "group_*_N": "Number of valid ratings from this group of raters.",
    "group_*_M": "Mean rating from this group of raters.",
    "group_*_SD": "Standard deviation of this group's ratings (n − 1).",
    "difference_*_minus_*": "The item's latent mean for the first group, minus the second's.",
}
PARTICIPANT_COLUMNS = {
    "N": "Number of valid ratings in the fit; 0 for an excluded rater.",
    "M": ITEM_COLUMNS["M"],
    "SD": ITEM_COLUMNS["SD"],
    "latent_M": "How much higher the rater rates than the average rater, on the latent scale.",
    "latent_SD": "How much the rater's ratings vary on the latent scale; a typical rater has 1.",
    "stretch": "How many times further apart the rater's thresholds lie than the population's.",
    **SCREENING_COLUMNS,
    "threshold_*": "Where on the latent scale this rater moves from one response to the next.",
}
PARAMETER_COLUMNS = {
    "parameter": "A threshold, named for the two responses that it separates, or an effect's SD.",
    "estimate": "Its estimate, on the latent scale.",
}
ANCHOR_COLUMNS = {
    "published_latent_M": "The item's latent mean in the earlier norms.",
    "new_latent_M": "Where this study's ratings alone put it on that scale, without shrinkage.",
    "drift": "The new value, less the published one.",
    "drifted": "1 if the drift is beyond chance and large, so that the item placed no others.",
}
COLUMN_USES = {
    "column": "A column of the original data.",
    "role": "What it was used for; empty if it was left out.",
    "reason": "Why it was left out.",
}
MERGED_COLUMNS = {"wave": "1 for the first study's items, and one more for each later study's."}
CORRELATION_COLUMNS = {
    "first": "A dimension, or a column of an item table.",
    "second": "Another.",
    "n": "Number of items that have both values.",
    "r": "Pearson's correlation, with a dimension's latent means. Empty with under four items.",
    "lower": "Lower end of its interval, by Fisher's z.",
    "upper": "Upper end of its interval.",
    "raw_n": "Number of items that have both values, with a dimension's raw means.",
    "raw_r": "The correlation with a dimension's raw means instead.",
    "raw_lower": "Lower end of its interval.",
    "raw_upper": "Upper end of its interval.",
}
DIFFERENCE_COLUMNS = {
    "first": "A group of raters.",
    "second": "Another.",
    "difference": ITEM_COLUMNS["difference_*_minus_*"],
}
CHECK_COLUMNS = {
    "check": "What was compared with studies simulated from the fitted model.",
    "warning": "1 if the misfit is beyond chance and large enough to matter, else 0.",
    "verdict": "The conclusion.",
    "grounds": "The figures behind it.",
}
MISFIT_COLUMNS = {
    "scatter_ratio": "How widely the ratings scatter around the model's predictions, as a multiple "
    "of what the model expects.",
    "model_fit": "'erratic' or 'too uniform' where that is beyond chance and large.",
}
CONSISTENCY_COLUMNS = {
    "method": "How each half of the ratings was turned into norms.",
    "splits": "Number of random splits.",
    "r": "Mean correlation between the two halves' norms, not stepped up to full length.",
    "r_lower": "2.5th percentile of that correlation over the splits.",
    "r_upper": "97.5th percentile of that correlation over the splits.",
    "difference_sd": "SD of the differences between the halves' standardised norms.",
    "difference_sd_below": "The same, for items below the lowest threshold.",
    "difference_sd_between": "The same, for items between the outermost thresholds.",
    "difference_sd_above": "The same, for items above the highest threshold.",
}


def item_meanings(norms: Norms) -> dict[str, str]:
    ratings = norms.ratings
    carried = ratings.item_details.columns.drop("share_known", errors="ignore")
    own = dict.fromkeys(
        carried, "Copied from the original data, or from an item table."
    ) | _item_names(norms)
    # Spelled out, since a response's label may look like the end of another column's name.
    responses = {f"p_{label}": ITEM_COLUMNS["p_*"] for label in ratings.scale.labels}
    return _with_own(ITEM_COLUMNS | responses, own, norms.items.columns.tolist())


def participant_meanings(norms: Norms) -> dict[str, str]:
    return _with_own(PARTICIPANT_COLUMNS, _about_raters(norms), norms.participants.columns.tolist())


def trial_meanings(norms: Norms) -> dict[str, str]:
    ratings, scale = norms.ratings, norms.ratings.scale
    rating = f"The rating as analysed, from {scale.values[0]:g} to {scale.values[-1]:g}"
    codes = [
        f"{value:g} = {label}" for value, label in zip(scale.values, scale.labels, strict=True)
    ]
    if any(map(str.isalpha, "".join(scale.labels))):
        rating += f": {listed(codes, most=len(codes))}"
    time = {norms.settings.time or "time": "Response time, used for screening."}
    modelled = dict.fromkeys(
        () if ratings.columns is None else ratings.columns, "A column that the model used."
    )
    return (
        modelled | time | _about_raters(norms) | _item_names(norms) | {ratings.name: f"{rating}."}
    )


def _item_names(norms: Norms) -> dict[str, str]:
    columns = norms.ratings.items.columns
    return dict.fromkeys(columns, "The item." if len(columns) == 1 else "Part of the item's name.")


def _about_raters(norms: Norms) -> dict[str, str]:
    ratings = norms.ratings
    about = {ratings.participants.columns[0]: "The rater's ID."}
    if ratings.group is not None:
        about[ratings.group.name] = "The rater's group."
    for name in () if ratings.slopes is None else ratings.slopes:
        about[name] = "The rater's numeric property, on which items have slopes."
    return about


def _with_own(ours: dict[str, str], own: dict[str, str], columns: list[str]) -> dict[str, str]:
    """A column of the user's has the suffix _input where its name is also one of ours."""
    return ours | {f"{c}_input" if f"{c}_input" in columns else c: text for c, text in own.items()}
