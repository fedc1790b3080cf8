"""Our rule for naming a person's response style. It isn't the paper's, which we haven't seen.

It asks how a person would answer if their traits were like everyone's, so that it depends on their
thresholds and σ alone, and compares that with the average person.
"""

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats
from ...models.likelihood import between
from ...models.normal import critical_value
from ...models.questionnaire.person import PROBIT
from ...models.questionnaire.population import Population
from .groups import KINDS
from .population import interval
from .units import in_sigmas

# The odds ratio, against the average person, from which each style gets its name. People differ
# most in their use of the ends.
MARKED = {"midpoint": 1.5, "extreme": 2.0, "left": 1.5, "right": 1.5}
STYLES = (*MARKED, "other")
FEWEST_FOR_CORRELATION = 10


def response_shares(population: Population, thresholds: Floats, sigma: Floats) -> Floats:
    """People × categories of the first response scale, if their traits were like everyone's."""
    (mean, covariance), model = in_sigmas(population), population.model
    # Of answers to plain and reversed items alike, in units of σ
    spread = np.sqrt(1 + np.mean(mean**2 + covariance.diagonal()) + np.mean(model.difficulty**2))
    cuts = thresholds[:, : model.layout.response_scales[0].n_categories - 1]
    return between(PROBIT.cdf(cuts / (sigma[:, :1].astype(float) * spread)))


def name_styles(shares: Floats, average: Floats) -> pd.Categorical:
    """From persons × categories shares of answers. Of several styles, the most marked wins."""
    offset = np.arange(shares.shape[1]) - (shares.shape[1] - 1) / 2
    middle, ends = np.abs(offset) < 1, np.abs(offset) == offset.max()

    def odds_ratio(these: Bools, those: Bools) -> Floats:
        first, second = shares @ these + 1e-9, shares @ those + 1e-9
        return first / second * (average @ those + 1e-9) / (average @ these + 1e-9)

    right = odds_ratio(offset > 0, offset < 0)
    ratios = [odds_ratio(middle, ~middle), odds_ratio(ends, ~ends), 1 / right, right]
    strengths = np.log(ratios) / np.log(list(MARKED.values()))[:, None]
    codes = np.argmax([*strengths, np.ones(len(shares))], axis=0)
    return pd.Categorical.from_codes(codes, STYLES)


def style_correlations(
    persons: pd.DataFrame, first: str, second: str, level: float
) -> pd.DataFrame:
    """A row per style, and one for everyone: Spearman's ρ of two scales, for each kind of score."""
    people = persons.dropna(subset=[f"{first}_sum", f"{second}_sum"])
    by_style = {str(name): rows for name, rows in people.groupby("style")} | {"everyone": people}
    by_style = {name: x for name, x in by_style.items() if len(x) >= FEWEST_FOR_CORRELATION}
    n = np.array([len(rows) for rows in by_style.values()])
    margin = critical_value(level) * np.sqrt(1.06 / (n - 3))  # Fieller's standard error
    table = pd.DataFrame({"style": list(by_style), "N": n})
    for kind in KINDS:
        columns = [f"{first}_{kind}", f"{second}_{kind}"]
        rho = np.array([rows[columns].rank().corr().iloc[0, 1] for rows in by_style.values()])
        fisher = np.arctanh(rho.clip(-0.9999, 0.9999))
        table = table.assign(**interval(kind, fisher + np.outer([0, -1, 1], margin), np.tanh))
    return table
