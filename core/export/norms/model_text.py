"""The model's part of the methods paragraph, written from its list of terms."""

from collections.abc import Iterator

from ...analysis.norms.result import Norms
from ...models.fit import Fit
from ...models.spec import GROUP_SPACING, LIST, PAIR, Effect, Term
from ...words import listed, signed

_LEVELS = {
    "item": "items",
    "participant": "raters",
    LIST.name: "lists",
    PAIR.name: "each rater's view of each item",
}
# For an effect with no predictor, by what it acts on. Each completes "Each item ..." or the like.
_OWN = {
    "log scale": "had its own latent variance, through a random effect on the logarithm",
    "log width": "had its own thresholds, partially pooled towards the population's",
    "gain": "had its own gain, which multiplied the items' latent means",
}


def model_sentences(norms: Norms) -> str:
    fit = norms.fit
    effects = [
        f"{_levels(term)} (SD = {fit.sd(f'{term.name}_sd'):.2f})" for term in fit.spec.random
    ]
    random = f"random effects of {listed(effects, most=20)}" if effects else "no random effects"
    opening = (
        f"Following Taylor et al. (2023), we fitted a cumulative link {'mixed ' if effects else ''}"
        f"model with a {fit.link} link, {fit.spec.thresholds} thresholds and {random}."
    )
    details = [sentence for term in fit.spec.terms for sentence in _about(term, norms)]
    return " ".join([opening, *details, _estimation(fit, norms.settings.level)])


def _levels(term: Term) -> str:
    return _LEVELS.get(term.name, f"'{_column(term.name)}'")


def _column(name: str) -> str:
    """The user's name for a column that was borrowed from or adjusted for."""
    return name.partition("_")[2]


def _about(term: Term, norms: Norms) -> Iterator[str]:
    group = norms.ratings.group
    if term == LIST:
        yield (
            "The effect of lists let items that shared raters be alike, as a multiple-membership "
            "effect of the raters on each item's mean; it assumes that raters got their lists at "
            "random."
        )
    elif term == PAIR:
        yield "The latent unit is the whole noise of one rating, that view included."
    elif term.name in (GROUP_SPACING.name, "group_thresholds"):
        what = "spacing of thresholds" if term == GROUP_SPACING else "thresholds"
        yield f"Each group had its own {what}."
    elif term.name.startswith(("borrow", "adjust")):
        names = [term.name] if term.factor else [str(x.predictor) for x in term.effects]
        columns = listed([f"'{_column(name)}'" for name in names], most=20)
        yield (
            f"The norms are adjusted for {columns}."
            if term.name.startswith("adjust")
            else f"Items borrowed strength along {columns}, so can't be tested against it."
        )
    elif term.factor:
        who, whose = ("item", "its") if term.factor == "item" else ("rater", "their")
        own = [_OWN[x.acts_on].replace("its", whose) for x in term.effects if x.acts_on in _OWN]
        yield from [f"Each {who} {listed(own)}."] if own else ()
        if group is not None and Effect("group") in term.effects:
            yield f"Items' means could differ by the raters' '{group.name}'."
        if Effect("slope") in term.effects:
            slopes = listed([f"'{name}'" for name in norms.settings.slope], most=20)
            yield f"Each item had a random slope on the raters' {slopes}."


def _estimation(fit: Fit, level: float) -> str:
    if fit.method == "expectation propagation":
        how, estimate = f"{fit.method}, with weak priors on the effects' SDs", "posterior mean"
    else:
        how = "maximum likelihood" + (" with the Laplace approximation" if fit.spec.random else "")
        estimate = "conditional mode"
    text = f"The model was estimated by {how} (log-likelihood {signed(fit.log_likelihood, 1)})."
    if fit.items is None:
        return f"{text} Items have raw means and SDs only."
    return (
        f"{text} Each item's latent mean is its {estimate}, given with a {100 * level:g}% interval "
        "beside its raw mean and SD."
    )
