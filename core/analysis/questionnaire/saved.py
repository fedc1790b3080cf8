"""A population as model.json keeps it, so that new respondents can be scored against it.

Version 1 holds the paper's model alone, and no key. docs/formats.md lists what each version needs.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.earlier import Earlier
from ...data.questionnaire.responses import Responses
from ...findings import InputError
from ...models.questionnaire.fit import (
    QuestionnaireFit,
    pool_categories,
    score_participants,
    scoring_draws,
)
from ...models.questionnaire.layout import FAR, Layout, ResponseScale
from ...models.questionnaire.person import ParticipantModel
from ...models.questionnaire.population import Population, Sample
from ...models.questionnaire.terms import PAPER, WITH_ITEMS
from .calibration import Calibration, item_parameters
from .population import correlation, pair_names, style_parameters
from .styles import response_shares
from .units import Unit

FILE, FORMAT_VERSION = "model.json", 2
DRAWS = (128, 256, 512, 1024, 2048)
BY_SCALE = ("means", "means_sd", "ratios", "ratios_sd", "pooled", "pooled_sd")
PAIR_COLUMNS = ["first", "second", "unit", "trait", "r", "r_lower", "r_upper"]


def population_record(
    responses: Responses, fit: QuestionnaireFit, positions: list[Ints], calibration: Calibration
) -> dict[str, Any]:
    """The part of model.json that `score_against` reads."""
    key, model, unit = responses.key, fit.population.model, calibration.unit
    covariance, items = fit.population.marginal.covariance, np.array(key.items)
    response_scales = [
        {
            "values": list(scale.values),
            "labels": list(scale.labels),
            "items": items[responses.response_scale == n].tolist(),
            "categories": [scale.labels[k] for k in positions[n]],
            "symmetric_thresholds": fit.layout.response_scales[n].symmetric,
            "typical_sigma": float(np.exp(model.typical_log_sigma[n])),
        }
        for n, scale in enumerate(responses.response_scales)
    ]
    about = calibration.item_parameters.copy()
    about.insert(1, "scale", key.item_scales)
    about.insert(2, "reversed", key.item_reversed)
    return {
        "terms": [term.name for term in fit.spec.terms],
        "scales": key.scales,
        "categories": response_scales[0]["categories"],
        "symmetric_thresholds": response_scales[0]["symmetric_thresholds"],
        "unit_exponent": unit.exponent,
        "unit_exponent_se": unit.se,
        "unit_known": unit.known,
        "shape_exponent": model.shape_exponent,
        "parameters": [*key.scales, *style_parameters(fit.layout)["parameter"]],
        "mean": fit.population.mean.tolist(),
        "sd": np.sqrt(covariance.diagonal()).tolist(),
        "correlation": correlation(covariance).tolist(),
        "latent_prior_covariance": fit.own_prior and fit.own_prior.covariance.tolist(),
        "draws": fit.n_draws,
        "response_scales": response_scales,
        "items": records(about),
        "population": records(calibration.population),
        "population_correlations": records(calibration.population_correlations),
        "reliability": calibration.reliability.to_dict(),
        "average_shares": calibration.average_shares.tolist(),
        "n_persons_in_population_fit": calibration.n_fitted,
    }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON takes them, with null for what has no value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def score_against(
    earlier: Earlier, responses: Responses
) -> tuple[Sample, list[Ints], QuestionnaireFit, Calibration]:
    """With the answers in the saved categories, and those categories' places."""
    saved, key = earlier.document(FILE, FORMAT_VERSION), responses.key
    with earlier.parsing(FILE):
        if "scales" not in saved:
            template = "The earlier results aren't a questionnaire's, so they have no population."
            raise InputError("not_scores", template, asks="anchor")
        _require_same("scales", saved["scales"], key.scales)
        if saved["format_version"] == 1:
            saved = _as_version_2(saved, earlier, responses)
        items = pd.DataFrame(saved["items"]).set_index("item")
        theirs = zip(items.index, items["scale"], items["reversed"], strict=True)
        rows = zip(key.items, key.item_scales, key.item_reversed, strict=True)
        if different := sorted({row[0] for row in set(theirs) ^ set(rows)}):
            _require_same("items", different, [])
        items = items.loc[list(key.items)].reset_index()
        layout, positions, log_sigma = _layout(saved["response_scales"], responses)
        typical = np.exp(log_sigma[layout.main_response_scale[layout.scale]])
        exponents = saved["unit_exponent"], saved["shape_exponent"]
        values = np.r_[items["difficulty"] / typical, items["loading"], exponents].astype(float)
        order = np.r_[[*map(saved["scales"].index, key.scales)], len(key.scales) : layout.size]
        # People are scored with the scales in the saved order, so that they get the same draws.
        model = ParticipantModel(replace(layout, scale=order[key.scale]), log_sigma, values)
        covariance = np.outer(saved["sd"], saved["sd"]) * saved["correlation"]
        population = _checked(model, saved["mean"], covariance, saved["sd"])
        own = saved["latent_prior_covariance"]
        own_prior = _checked(model, saved["mean"], np.array(own), saved["sd"]) if own else None
        spec = WITH_ITEMS if own else PAPER
        n_draws = saved["draws"] or scoring_draws(spec, layout, saved["n_persons"])
        if not isinstance(n_draws, int) or n_draws not in DRAWS:
            raise ValueError("draws")
        ours = _in_order(population, layout, order)
        calibration = _calibration(saved, items, ours, responses)
    category = pool_categories(responses.category, responses.response_scale, positions)
    persons = score_participants(population, own_prior, category, n_draws)
    by_scale = {name: getattr(persons, name)[:, order[: layout.n_scales]] for name in BY_SCALE}
    own_prior = own_prior and _in_order(own_prior, layout, order)
    fit = QuestionnaireFit(spec, ours, own_prior, n_draws, replace(persons, **by_scale), None)
    return Sample.of(category), positions, fit, calibration


def _as_version_2(saved: dict[str, Any], earlier: Earlier, responses: Responses) -> dict[str, Any]:
    """A report holds the key that was used. A folder doesn't, so the new one is trusted."""
    key = responses.key
    items = pd.DataFrame({"item": key.items, "scale": key.item_scales, "reversed": key.reverse})
    if "key.csv" in earlier.names:
        items = earlier.table("key.csv").assign(reversed=lambda x: x["reversed"] == "1")
    only = {name: saved[name] for name in ("categories", "symmetric_thresholds")}
    absent = ["unit_exponent_se", "latent_prior_covariance", "draws", "average_shares"]
    return {
        **saved,
        **dict.fromkeys(absent),
        "unit_exponent": 0.0,
        "shape_exponent": 0.0,
        "items": items.assign(difficulty=0.0, loading=1.0, difficulty_se=0.0, loading_se=0.0),
        "response_scales": [only | {"items": list(items["item"]), "typical_sigma": 1.0}],
    }


def _require_same(what: str, theirs: list[str], ours: list[str]) -> None:
    if different := sorted(set(theirs) ^ set(ours)):
        raise InputError(
            "key_differs_from_anchor",
            "The key differs from that of the earlier results, in the " + what + " {names:names}. "
            "Scores can be compared only under the same key.",
            asks="key",
            names=different,
        )


def _layout(saved: list[dict[str, Any]], responses: Responses) -> tuple[Layout, list[Ints], Floats]:
    """With the places of the saved categories on the new response scales, and each log σ₀."""
    key, positions = responses.key, []
    for n, one in enumerate(saved):
        labels = responses.response_scales[n].labels if n < len(responses.response_scales) else ()
        places = pd.Index(labels).get_indexer(one["categories"])
        ours = set(np.array(key.items)[responses.response_scale == n])
        if ours != set(one["items"]) or (np.diff(places, prepend=-1) <= 0).any():
            raise InputError(
                "scale_differs_from_anchor",
                "In the earlier results, {items:list 3} had the responses {theirs:list 15}. The "
                "new answers need the same ones, in the same order.",
                asks="scale",
                items=one["items"],
                theirs=one["categories"],
            )
        positions.append(places)
    kinds = (ResponseScale(len(x["categories"]), bool(x["symmetric_thresholds"])) for x in saved)
    layout = Layout(key.scale, key.reverse, responses.response_scale, tuple(kinds))
    with np.errstate(all="ignore"):  # `_checked` refuses what isn't finite
        return layout, positions, np.log([one["typical_sigma"] for one in saved])


def _checked(
    model: ParticipantModel, mean: list[float], covariance: Floats, sd: list[float]
) -> Population:
    """Raises ValueError unless these can be a population."""
    population = Population(model, np.array([mean], float), covariance)
    numbers = population.mean, covariance, model.item_parameters, model.typical_log_sigma
    sizes = {len(mean), len(sd), *population.root.shape}
    if sizes != {model.layout.size} or not all((abs(x) < 1e4).all() for x in numbers):
        raise ValueError("population")
    return population


def _in_order(population: Population, layout: Layout, order: Ints) -> Population:
    model, covariance = replace(population.model, layout=layout), population.covariance
    return Population(model, population.coefficients[:, order], covariance[np.ix_(order, order)])


def _calibration(
    saved: dict[str, Any], items: pd.DataFrame, population: Population, responses: Responses
) -> Calibration:
    key, model = responses.key, population.model
    singles = pd.DataFrame(saved["population"])
    place = singles["parameter"].map({name: j for j, name in enumerate(key.scales)})
    singles = singles.assign(place=place.where(singles["trait"]))
    singles = singles.sort_values(["unit", "place"], kind="stable", ignore_index=True)
    pairs = pd.DataFrame(saved["population_correlations"], columns=PAIR_COLUMNS)
    depends = {
        frozenset((row["first"], row["second"])): row["depends_on_unit"]
        for row in saved["trait_correlations"]
    }
    shares = saved["average_shares"]
    if shares is None:
        theta = population.draw_participants(np.random.default_rng(0), 5_000)[..., None]
        thresholds = model.edges(theta)[:, np.abs(model.layout.fixed_edges) < FAR, 0]
        sigma = np.exp(model.log_sigma(theta))[..., 0]
        shares = response_shares(population, thresholds, sigma).mean(axis=0)
    errors = items[["difficulty_se", "loading_se"]].to_numpy(float).T
    se = saved["unit_exponent_se"]
    return Calibration(
        unit=Unit(model.unit_exponent, se and float(se)),
        population=singles.drop(columns="place"),
        population_correlations=pairs.astype({"trait": bool}),
        depends_on_unit=np.array(
            [depends[frozenset(x)] for x in zip(*pair_names(key.scales).values(), strict=True)],
            bool,
        ),
        item_parameters=item_parameters(population, key, errors),
        reliability=pd.Series(saved["reliability"], dtype=float)[key.scales],
        average_shares=np.array(shares, float).reshape(
            model.layout.response_scales[0].n_categories
        ),
        n_fitted=int(saved["n_persons_in_population_fit"]),
    )
