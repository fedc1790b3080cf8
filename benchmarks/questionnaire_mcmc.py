"""Check the questionnaire's scores against MCMC, on real answers with one response scale.

python benchmarks/questionnaire_mcmc.py [SWEEPS [ANSWERS.csv KEY.csv]]; the default is the IPIP.
Answers count from 1. The sampler is Metropolis within Gibbs, written from docs/questionnaires.md.
It shares no code with the product, and estimates everything itself.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED, print_table
from scipy import special, stats

from likertnorms.core import score_questionnaire


@dataclass
class Chain:
    category: np.ndarray  # people × items, from 0, or −1
    scale: np.ndarray
    sign: np.ndarray
    plain: bool

    def __post_init__(self) -> None:
        self.rng, n_items = np.random.default_rng(0), len(self.scale)
        self.n, self.n_scales = len(self.category), self.scale.max() + 1
        self.n_categories = self.category.max() + 1
        size = self.n_scales + self.n_categories - 1
        self.theta = self.rng.normal(0, 0.1, (self.n, size))
        self.theta[:, self.n_scales + 1] -= 0.5
        self.mean, self.covariance = self.theta.mean(axis=0), 0.3 * np.eye(size)
        self.items = np.array([np.zeros(n_items), np.ones(n_items)])  # δ and a
        self.item_sds = np.array([0.3, 0.2])
        self.exponents = np.full(2, 0.0 if self.plain else 0.5)  # γ and κ
        self.logs = self.log_likelihood(self.theta, self.items, self.exponents)
        self.roots = np.tile(0.1 * np.eye(size), (self.n, 1, 1))  # of each person's proposal

    def log_likelihood(
        self, theta: np.ndarray, items: np.ndarray, exponents: np.ndarray
    ) -> np.ndarray:
        """People × items, with σ₀ = 1."""
        traits, log_sigma, location, gaps = np.split(theta, self.n_scales + np.arange(3), axis=1)
        central = (self.n_categories - 1) // 2 - 1
        cuts = np.pad(np.insert(np.exp(gaps), central, 1, axis=1).cumsum(axis=1), [(0, 0), (1, 0)])
        cuts = (cuts - cuts[:, [central]] + location) * np.exp(-log_sigma)
        edges = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        of_item, of_trait = np.exp((exponents[:, None, None] - 1) * log_sigma)
        eta = self.sign * (items[1] * (traits * of_trait)[:, self.scale] - items[0] * of_item)
        lower, upper = (
            np.take_along_axis(edges, self.category.clip(0) + k, 1) - eta for k in (0, 1)
        )
        mass = special.ndtr(np.minimum(upper, -lower)) - special.ndtr(np.minimum(lower, -upper))
        return np.log(mass.clip(1e-300)) * (self.category >= 0)

    def accepted(self, log_ratio: np.ndarray) -> np.ndarray:
        return np.log(self.rng.random(np.shape(log_ratio))) < log_ratio

    def step_people(self, mean: np.ndarray, covariance: np.ndarray) -> None:
        proposed = self.theta + (self.roots @ self.rng.normal(size=(*self.theta.shape, 1)))[..., 0]
        logs = self.log_likelihood(proposed, self.items, self.exponents)
        prior = stats.multivariate_normal(mean, covariance).logpdf
        taken = self.accepted((logs - self.logs).sum(axis=1) + prior(proposed) - prior(self.theta))
        self.theta[taken], self.logs[taken] = proposed[taken], logs[taken]

    def step_population(self) -> None:
        size, centred = len(self.mean), self.theta - self.mean
        scatter = centred.T @ centred + 0.2 * np.eye(size)
        self.covariance = stats.invwishart.rvs(self.n + size + 1, scatter, random_state=self.rng)
        self.mean = self.rng.multivariate_normal(self.theta.mean(axis=0), self.covariance / self.n)

    def step_items(self) -> None:
        """The priors alone fix each scale's origin and size, which no correlation depends on."""
        proposed = self.items + self.rng.normal(0, 1.6 / np.sqrt(self.n), self.items.shape)
        logs, centre = self.log_likelihood(self.theta, proposed, self.exponents), [[0], [1]]
        squares = ((proposed - centre) ** 2 - (self.items - centre) ** 2) / self.item_sds[
            :, None
        ] ** 2
        taken = self.accepted((logs - self.logs).sum(axis=0) - squares.sum(axis=0) / 2)
        self.items[:, taken], self.logs[:, taken] = proposed[:, taken], logs[:, taken]
        squares = ((self.items - centre) ** 2).sum(axis=1) + 0.1
        self.item_sds = np.sqrt(squares / self.rng.chisquare(len(self.scale) + 1, 2))

    def step_exponents(self) -> None:
        """The traits move with κ so that each μ stays as it is, or the chain would hardly move."""
        step = self.rng.normal(0, 1.2 / np.sqrt(self.n), 2)
        proposed, theta = self.exponents + step, self.theta.copy()
        log_factor = -step[1] * theta[:, [self.n_scales]]
        theta[:, : self.n_scales] *= np.exp(log_factor)
        logs = self.log_likelihood(theta, self.items, proposed)

        def log_prior(theta: np.ndarray, exponents: np.ndarray) -> float:
            """With the population's mean and covariance integrated out."""
            size = theta.shape[1]
            scatter = (self.n - 1) * np.cov(theta.T) + 0.2 * np.eye(size)
            of_exponents = (np.diff(exponents)[0] / 0.3) ** 2 + (exponents[1] - 0.5) ** 2
            return -((self.n + size) * np.linalg.slogdet(scatter)[1] + of_exponents) / 2

        ratio = log_prior(theta, proposed) - log_prior(self.theta, self.exponents)
        if self.accepted((logs - self.logs).sum() + ratio + self.n_scales * log_factor.sum()):
            self.theta, self.exponents, self.logs = theta, proposed, logs
            self.mean = theta.mean(axis=0)

    def traits(self) -> np.ndarray:
        unit, shape = self.exponents
        factor = np.exp((shape - unit) * self.theta[:, [self.n_scales]])
        return self.theta[:, : self.n_scales] * factor

    def run(self, sweeps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Draws of the standardised traits, the items' parameters and γ, after a tuning third."""
        recent, kept = [], []
        for sweep in range(sweeps):
            self.step_people(self.mean, self.covariance)
            if not self.plain and sweep % 3 == 0:
                self.step_items()
                self.step_exponents()
            self.step_population()
            if sweep < sweeps // 3:
                recent.append(self.theta.copy())
                if len(recent) == 500:
                    spread = np.moveaxis(recent - np.mean(recent, axis=0), 0, 2)
                    own = spread @ spread.mT / 500
                    self.roots = 0.65 * np.linalg.cholesky(own + own.mean(axis=0) / 5)
                    recent = []
            elif sweep % 10 == 0:
                kept.append((stats.zscore(self.traits()), self.items.copy(), self.exponents[0]))
        return tuple(map(np.array, zip(*kept, strict=True)))


def compare(answers: pd.DataFrame, key: pd.DataFrame, sweeps: int, plain: bool) -> None:
    scores = score_questionnaire(answers, key, plain=plain)
    scale, sign = pd.factorize(key["scale"])[0], 1 - 2 * key["reversed"].to_numpy()
    category = answers[key["item"]].fillna(0).to_numpy(int) - 1
    traits, items, exponent = Chain(category, scale, sign, plain).run(sweeps)
    mean, sd, rows = traits.mean(axis=0), traits.std(axis=0), []
    for j, name in enumerate(scores.scales):
        pooled, own = (scores.persons[f"{name}_{x}"] for x in ("latent_pooled", "latent"))
        ratio = scores.persons[f"{name}_latent_pooled_se"] / scores.population["sd"][j] / sd[:, j]
        r = (f"{np.corrcoef(x, mean[:, j])[0, 1]:.4f}" for x in (pooled, own))
        rows.append([name, *r, f"{ratio.mean():.3f}"])
    print("\nThe paper's model" if plain else "\nThe default model")
    print_table(["Trait", "r of pooled scores", "r of _latent with them", "SE ratio"], rows)
    theirs = np.mean([np.corrcoef(x.T) for x in traits], axis=0)[np.triu_indices(len(rows), 1)]
    apart = np.abs(theirs - scores.correlations["latent"]).max()
    print(f"The traits' correlations are within {apart:.3f}.")
    if not plain:
        loading = pd.Series(items[:, 1].mean(axis=0))
        loading /= loading.groupby(scale).transform("mean")
        print(
            f"Loadings are within {(loading - scores.item_parameters['loading']).abs().max():.3f}."
        )
        ours = f"{scores.unit_exponent:.2f} ± {scores.unit_exponent_se:.2f}"
        print(f"γ is {ours}, and by MCMC {exponent.mean():.2f} ± {exponent.std():.2f}.")
    sizes = scores.correlations[["sum", "latent", "spearman_sum", "spearman_scores"]].abs().mean()
    print(f"Spearman gain {scores.spearman_gain:+.0%}; mean sizes {sizes.round(3).to_dict()}.")


def main() -> None:
    sweeps = int(sys.argv[1]) if sys.argv[1:] else 18_000
    files = sys.argv[2:] or [SHARED / "reference/ipip_1000.csv", SHARED / "data/ipip_key.csv"]
    for plain in False, True:
        compare(*(pd.read_csv(Path(file)) for file in files), sweeps, plain)


if __name__ == "__main__":
    main()
