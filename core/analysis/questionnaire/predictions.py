"""How often the model expects people to choose each response: its posterior predictions."""

import numpy as np

from ...arrays import Floats, Ints
from ...models.questionnaire.fit import draws_for, sample_rows
from ...models.questionnaire.layout import Layout
from ...models.questionnaire.population import Population, Sample
from ...models.questionnaire.posterior import Draws, summarise, summarise_all
from ...models.questionnaire.probit import probit_mass

MOST_PREDICTED = 1_000


def predicted_counts(population: Population, category: Ints) -> tuple[Ints, Floats]:
    """People × categories of the first response scale, observed and expected, for a sample."""
    model, layout = population.model, population.model.layout
    sample = Sample.of(category[sample_rows(category >= 0, MOST_PREDICTED)])
    places = range(layout.response_scales[0].n_categories)

    def summary(draws: Draws) -> Floats:
        asked = (draws.sample.category >= 0) & (layout.response_scale == 0)
        shares = (probit_mass(model.bounds(k * asked, draws.theta))[0] for k in places)
        return np.column_stack([(draws.mean(share) * asked).sum(axis=1) for share in shares])

    expected = summarise_all(population.marginal, sample, summary, draws_for(layout) // 2)
    return _counts(layout, sample.category), expected


def predicted_for(population: Population, answers: Ints, level: float) -> Floats:
    """The mean, lower and upper end of how often one person would choose each category again."""
    model, tail = population.model, (1 - level) / 2

    def summary(draws: Draws) -> Floats:
        rng, weights = np.random.default_rng(0), draws.weights[0].astype(float)
        theta = rng.choice(draws.theta[0].T, 2000, p=weights / weights.sum())
        again = _counts(model.layout, np.where(answers >= 0, model.simulate(theta, rng), -1))
        return np.vstack([again.mean(axis=0), np.quantile(again, [tail, 1 - tail], axis=0)])[None]

    n_draws = 4 * draws_for(model.layout)
    return summarise(population.marginal, Sample.of(answers[None]), summary, n_draws)[0]


def _counts(layout: Layout, category: Ints) -> Ints:
    return layout.counts_on(0, category).sum(axis=(1, 2))
