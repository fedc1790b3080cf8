"""Power by simulation: the fitted model makes new studies, and each is fitted and tested."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from ... import limits
from ...arrays import Floats, Ints
from ...data.table import combinations, first_rows
from ...findings import InputError, UserError
from ...models.laplace.solution import solve
from ...models.links import LINKS
from ...models.thresholds import modelled_categories
from ...settings.effects import EffectsSettings
from ..parallel import run_each, workers_for
from .checks import check_extremes, check_fixed, check_random
from .coding import CodedModel
from .fitting import FittedModel
from .result import Effects

DEFAULT_REPEATS = 200
BATCH = 5  # studies to a job


@dataclass(frozen=True)
class Truth:
    """A design, and the parameters from which its ratings are drawn."""

    model: CodedModel
    mean: Floats  # the fixed part of each rating's latent mean
    noise: Floats  # each rating's scale
    thresholds: Floats
    covariances: tuple[Floats, ...]  # one for each of the model's random terms

    @classmethod
    def of(cls, fit: FittedModel, model: CodedModel, share: float) -> "Truth":
        """The fit's parameters on another design, with every effect multiplied by `share`."""
        values, estimates = model.variables.values, fit.inference.estimates
        mean = fit.location(values) @ estimates
        return cls(
            model,
            mean.mean() + share * (mean - mean.mean()),
            np.exp(fit.log_sd(values) @ estimates),
            fit.thresholds,
            tuple(fit.random[group.name].covariance for group in model.random),
        )

    def drawn(self, rng: np.random.Generator) -> CodedModel:
        model, variables = self.model, self.model.variables
        latent = self.mean + self.noise * LINKS[model.link].quantile(rng.random(len(self.mean)))
        for group, covariance in zip(model.random, self.covariances, strict=True):
            factor = variables.factor(group.part.factor)
            own = rng.multivariate_normal(np.zeros(len(covariance)), covariance, factor.n_levels)
            latent += np.sum(variables.columns(group.blocks) * own[factor.level], axis=1)
        category = np.searchsorted(self.thresholds, latent)
        used = np.bincount(category, minlength=len(self.thresholds) + 1) > 0
        kept = modelled_categories(used, model.thresholds)
        positions, category = model.responses.positions[kept], (np.cumsum(kept) - 1)[category]
        responses = replace(model.responses, category=category, positions=positions, labels=())
        return replace(model, responses=responses)


def with_power(effects: Effects) -> Effects:
    """The effects with their table of power, if their settings ask for one."""
    settings = effects.settings
    asked = settings.power or settings.power_raters or settings.power_items
    return replace(effects, power=simulate_power(effects, settings)) if asked else effects


def simulate_power(effects: Effects, settings: EffectsSettings) -> pd.DataFrame:
    """A row for each size of study and each term. A study that can't be fitted finds nothing."""
    repeats, rows = settings.power or DEFAULT_REPEATS, []
    ratings = effects.ratings
    raters = sorted({int(n) for n in settings.power_raters}) or [len(set(ratings.participant))]
    items = sorted({int(n) for n in settings.power_items}) or [len(set(ratings.item))]
    sizes = list(product(raters, items))
    truths = [
        Truth.of(effects.fit, resized(effects, *size), settings.power_share) for size in sizes
    ]
    batches = [range(start, min(start + BATCH, repeats)) for start in range(0, repeats, BATCH)]
    jobs = [partial(_p_values, truth, batch, settings) for truth in truths for batch in batches]
    cost = 1 + sum(map(len, truths[0].covariances))  # in fits of the default norms, roughly
    workers = workers_for(cost * repeats * len(sizes), max(len(x.mean) for x in truths))
    results = np.vstack(list(run_each(jobs, "Simulating studies", workers)))
    tail = (1 - settings.level) / 2
    for size, p in zip(sizes, np.split(results, len(sizes)), strict=True):
        failed = int(np.isnan(p[:, 0]).sum())
        for term, found in zip(effects.tests["term"], np.sum(p < 2 * tail, axis=0), strict=True):
            # Clopper and Pearson's interval
            lower = special.betaincinv(found, repeats - found + 1, tail) if found else 0.0
            upper = special.betaincinv(found + 1, repeats - found, 1 - tail)
            upper = 1.0 if found == repeats else upper
            rows.append((*size, term, found / repeats, lower, upper, repeats, failed))
    columns = ["raters", "items", "term", "power", "power_lower", "power_upper"]
    return pd.DataFrame(rows, columns=[*columns, "studies", "failed"])


def _p_values(truth: Truth, seeds: range, settings: EffectsSettings) -> Floats:
    p = np.full((len(seeds), len(truth.model.fixed)), np.nan)
    for row, seed in enumerate(seeds):
        try:
            model = truth.drawn(np.random.default_rng(seed))
            check_extremes(model, settings)
            solution = solve(model.design, model.spec)
        except UserError:
            continue
        p[row] = FittedModel.of(model, solution, settings).tests["p"]
    return p


def resized(effects: Effects, n_raters: int, n_items: int) -> CodedModel:
    """The same design with other numbers of raters and items, each a copy of a real one."""
    ratings, model = effects.ratings, effects.fit.model
    raters, items = pd.factorize(ratings.participant)[0], pd.factorize(ratings.item)[0]
    if items.max() == 0 and n_items > 1:
        template = "This study has no items, so {option.power_items} doesn't apply."
        raise InputError("no_items", template, asks="power_items")
    growth = n_raters / (raters.max() + 1) * n_items / (items.max() + 1)
    limits.SIMULATED_RATINGS.check(int(len(raters) * growth))
    rows = pd.DataFrame({"row": np.arange(len(raters)), "rater": raters, "item": items})
    for name, own, other, n in ("rater", raters, items, n_raters), ("item", items, raters, n_items):
        copies = np.resize(_interleaved(model, own, other), n)
        rows = rows.merge(pd.DataFrame({name: copies, f"new_{name}": np.arange(n)}))
    row, rater, item = (rows[name].to_numpy() for name in ("row", "new_rater", "new_item"))
    # Of several columns that name an item, such as a verb and a frame, the first gets new levels.
    item_name = ratings.items.columns[0]
    old_names = pd.factorize(model.variables.frame[item_name])[0][row]
    names = {
        ratings.participants.columns[0]: rater,
        item_name: combinations([old_names, item // (items.max() + 1)]),
    }
    variables = model.variables.copied(row, names)
    responses = replace(
        model.responses,
        item=item,
        participant=rater,
        category=model.responses.category[row],
        n_items=n_items,
        n_participants=n_raters,
    )
    bigger = replace(model, variables=variables, responses=responses)
    try:
        check_fixed(bigger, effects.settings)
        check_random(bigger)
    except InputError as error:
        raise InputError(
            "design_too_small",
            "A study of {raters:count rater} and {items:count item} couldn't fit this model. "
            "{cause}",
            raters=n_raters,
            items=n_items,
            cause=error.finding,
        ) from error
    return bigger


def _interleaved(model: CodedModel, own: Ints, other: Ints) -> Ints:
    """Raters or items in an order that keeps groups and lists in proportion wherever it is cut."""
    cells, first = model.variables.cells(model.categories), first_rows(own)
    marks = np.random.default_rng(0).integers(2**30, size=len(own))
    lists = np.bincount(own, marks[combinations([other, cells])]).astype(np.int64)
    constant = [
        values[first]
        for values in (model.variables.values[x] for x in model.categories)
        if np.array_equal(values, values[first][own])
    ]
    order = np.arange(len(first))
    for stratum in lists, combinations([np.zeros_like(first), *constant]):
        groups = pd.Series(stratum[order]).groupby(stratum[order])
        share = (groups.cumcount() + 0.5) / groups.transform("size")
        order = order[np.argsort(share.to_numpy(), kind="stable")]
    return order
