"""How often the model expects people to choose each response: its posterior predictions."""

import numpy as np

from ...arrays import Floats, Ints
from ...models.questionnaire.fit import draws_for, sample_rows
from ...models.questionnaire.posterior import Draws, Population, summarise, summarise_all

MOST_PREDICTED = 1_000


def predicted_counts(population: Population, counts: Ints) -> tuple[Ints, Floats]:
    """Persons × categories, observed and expected, for everyone or a random sample."""
    counts = counts[sample_rows(counts, MOST_PREDICTED)]
    model = population.model

    def summary(draws: Draws) -> Floats:
        return draws.mean(model.probabilities(draws.theta))

    shares = summarise_all(population, counts, summary, draws_for(model) // 2)
    return counts.sum(axis=(1, 2)), np.einsum("pjs,pjsk->pk", counts.sum(axis=3), shares)


def predicted_for(population: Population, counts: Ints, level: float) -> Floats:
    """The mean, lower and upper end of how often one person would choose each category again."""
    model = population.model
    tail = (1 - level) / 2

    def summary(draws: Draws) -> Floats:
        rng = np.random.default_rng(0)
        theta = rng.choice(draws.theta[0], 2000, p=draws.weights[0])
        again = model.simulate(theta, counts.sum(axis=3), rng).sum(axis=(1, 2))
        return np.vstack([again.mean(axis=0), np.quantile(again, [tail, 1 - tail], axis=0)])[None]

    return summarise(population, counts, summary, 4 * draws_for(model))[0]
