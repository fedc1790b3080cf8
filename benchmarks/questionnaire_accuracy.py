"""Check the questionnaire model against MCMC on real answers, and against known truth."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import SHARED, print_table
from questionnaire_study import asked, population

from likertnorms.core import held_out_check, score_questionnaire
from likertnorms.core.analysis.questionnaire.checks import recover
from likertnorms.core.analysis.questionnaire.population import correlation, pairs, population_tables
from likertnorms.core.models.questionnaire.fit import estimate_population

VALUES = np.array([[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]])


def against_mcmc() -> None:
    folder = SHARED / "reference"
    scores = score_questionnaire(folder / "ipip_1000.csv", SHARED / "data/ipip_key.csv")
    persons = pd.read_csv(folder / "ipip_1000_mcmc_persons.csv")
    theirs = json.loads((folder / "ipip_1000_mcmc_population.json").read_text())
    ours, hidden = scores.summary(), held_out_check(scores).table.set_index("scale")
    sds = np.divide(ours["sd"], theirs["sd"])
    rows = []
    for j, scale in enumerate(scores.scales):
        r = scores.persons[f"{scale}_latent"].corr(persons[scale])
        ratio = scores.persons[f"{scale}_latent_se"] / persons[f"{scale}_sd"]
        close, logs = ratio.between(0.9, 1.1).mean(), hidden.loc[scale].iloc[:3]
        figures = [f"{r:.4f}", f"{ratio.mean():.3f}", f"{close:.1%}", f"{sds[j]:.3f}"]
        rows.append([scale, *figures, *(f"{x:.2f}" for x in logs)])
    header = ["Trait", "r", "SE ratio", "SEs within 10%", "SD ratio"]
    print_table([*header, "Conditional", "Marginal", "Model-free"], rows)
    apart = np.abs(np.subtract(ours["correlation"], theirs["correlation"])).max()
    rho = scores.correlations[["spearman_sum", "spearman_scores"]].abs().mean()
    print(
        f"\nAll {len(sds)} SDs within {np.abs(sds - 1).max():.1%}; correlations within {apart:.3f}."
    )
    print(f"Spearman gain {scores.spearman_gain:+.1%}; mean |ρ| {rho.round(3).tolist()}.")
    print(scores.persons["style"].value_counts(normalize=True).to_dict(), "\n")


def recovery() -> Iterator[list[str]]:
    """The paper's simulation: 1,000 people, at each true correlation."""
    for seed, true in enumerate(np.arange(10) / 10):
        scales, between = recover(population(true), asked(1000), VALUES, 0.95, seed)
        means = pd.concat([between.mean(), scales.mean()])
        figures = (f"{means[x]:z.2f}" for x in ("latent", "sum", "r_latent", "r_sum"))
        yield [f"{true:.1f}", *figures, f"{means['coverage']:.1%}"]


def population_coverage(n_categories: int, n_items: int, repeats: int = 100) -> list[str]:
    """How often the traits' 95% intervals hold the truth, with 400 people."""
    truth, hits, steps = population(0.4, n_categories), [], []
    true = {"mean": truth.mean[:5], "sd": 1, "r": pairs(correlation(truth.covariance[:5, :5]))}
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        counts = truth.model.simulate(truth.sample(rng, 400), asked(400, n_items), rng)
        estimate = estimate_population(truth.model, counts)
        singles, doubles = (
            table[table["trait"] & (table["unit"] == "latent")]
            for table in population_tables(estimate, list("abcde"), 0.95)
        )
        tables = {"mean": singles, "sd": singles, "r": doubles}
        inside = [
            (t[f"{x}_lower"] < true[x]) & (true[x] < t[f"{x}_upper"]) for x, t in tables.items()
        ]
        hits.append([one.mean() for one in inside])
        steps.append(estimate.passes)
    shares = (f"{share:.1%}" for share in np.mean(hits, axis=0))
    return [f"{n_items} items a scale, {n_categories} points", *shares, str(max(steps))]


def main() -> None:
    if SHARED.is_dir():
        against_mcmc()
    header = ["True correlation", "Model", "Sum scores", "Latent scores' r", "Sum scores' r"]
    print_table([*header, "Coverage"], recovery())
    small = [recover(population(0.4), asked(100), VALUES, 0.95, seed)[0] for seed in range(20)]
    print(f"\nWith 100 people, the coverage is {pd.concat(small)['coverage'].mean():.1%}.\n")
    designs = (population_coverage(*design) for design in ((5, 10), (6, 5)))
    print_table(["Design", "Means", "SDs", "Correlations", "Most steps"], designs)


if __name__ == "__main__":
    main()
