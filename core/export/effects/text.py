"""The methods and results paragraphs of an analysis of effects, with that study's own numbers."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from ...analysis.effects.result import Effects
from ...analysis.effects.verdicts import effect_verdicts, statistic
from ...words import counted, listed, quoted, signed
from ..screening import screening_methods


def methods_paragraph(effects: Effects) -> str:
    parts = (_data, _model, _inference, _power)
    sentences = [screening_methods(effects.screened, "rater", "rating")]
    sentences += [sentence for part in parts for sentence in part(effects)]
    return " ".join([*sentences, f"All analyses used likertnorms {version('likertnorms')}."])


def results_paragraph(effects: Effects) -> str:
    sentences = []
    for verdict in effect_verdicts(effects):
        if not (names := verdict.fields.get("names")):
            sentences.append(verdict.text)
            continue
        subject = "interaction" if len(names) > 1 else "effect"
        found = "significant" if verdict.code == "effect" else "not significant"
        names = listed([quoted(name) for name in names], most=len(names))
        sentences.append(f"The {subject} of {names} was {found}, {verdict.fields['test']}.")
        sentences += [contrast.text for contrast in verdict.fields["told"]]
    return " ".join(sentences)


def _data(effects: Effects) -> Iterator[str]:
    ratings = effects.ratings
    labels = [f"'{x}'" if any(map(str.isalpha, x)) else x for x in ratings.scale.labels]
    items = len(np.unique(ratings.item))
    yield (
        f"We analysed {counted(len(ratings.item), 'rating')}"
        + (f" of {counted(items, 'item')}" if items > 1 else "")
        + f" by {counted(len(np.unique(ratings.participant)), 'rater')}, on a "
        f"{len(labels)}-point scale from {labels[0]} to {labels[-1]}."
    )


def _model(effects: Effects) -> Iterator[str]:
    fit, model, settings = effects.fit, effects.fit.model, effects.settings
    yield (
        f"We fitted a cumulative link {'mixed ' if model.random else ''}model with a {model.link} "
        f"link and {model.thresholds} thresholds, by maximum likelihood"
        f"{' with the Laplace approximation' if model.random else ''} (log-likelihood "
        f"{signed(fit.log_likelihood, 1)}). In lme4's notation it was {effects.formula}."
    )
    if model.categories:
        yield "Categories were sum-coded."
    has_slopes = any(len(part.terms) > 1 for part in model.formula.random)
    if has_slopes and not settings.formula:
        yield "The random slopes were chosen from the design, following Barr et al. (2013)."
    if fit.given_up:
        yield f"The fuller model {fit.given_up} could not be fitted."
    if any(fit.random[group.name].singular for group in model.random):
        yield "The fit was singular, and we kept it."
    if test := fit.spread_test:
        allowed = "allowed for that" if model.spread else "took it to be equal"
        yield (
            f"A likelihood-ratio test of whether the conditions differed in latent SD gave "
            f"{statistic(test)}, and the model {allowed}."
        )


def _inference(effects: Effects) -> Iterator[str]:
    if effects.tests["df_error"].isna().all():
        yield "Each term was tested given all the others, by Wald's test."
    else:
        yield (
            "Each term was tested given all the others, by a Wald F test with Satterthwaite's "
            "(1946) degrees of freedom, after the variances were corrected for their bias in small "
            "samples."
        )
    if (effects.contrasts["p"] != effects.contrasts["p_adjusted"]).any():
        yield (
            "Contrasts compare estimated marginal means on the latent scale, with Holm's (1979) "
            "adjustment among each predictor's contrasts or simple effects; intervals are not "
            "adjusted."
        )


def _power(effects: Effects) -> Iterator[str]:
    if effects.power is not None:
        share = effects.settings.power_share
        studies = counted(int(effects.power["studies"].iloc[0]), "study", "studies")
        size = "their estimated size" if share == 1 else f"{share:g} times their estimated size"
        yield (
            f"Power was estimated from {studies} of each "
            f"size, simulated from the fitted model with effects of {size}."
        )
