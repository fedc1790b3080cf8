"""How well a planned questionnaire would be scored, by sums and by the models."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...data.questionnaire.responses import read_responses
from ...findings import Finding, UserError, caution, note
from ...settings import ScoreSettings, SimulationSettings
from ...simulation.questionnaire import simulate_answers, simulated_key
from ..parallel import run_each
from ..questionnaire.result import Scores, compute_scores

METHODS = {"sum": "Sum scores", "plain": "The paper's model", "default": "likertnorms"}
MEASURES = {
    "r": "r with the truth",
    "correlation": "Traits' correlation",
    "correlation_width": "Its interval's width",
    "correlation_coverage": "Its coverage",
}
LEAST_R = 0.7


@dataclass(frozen=True, repr=False)
class QuestionnaireSimulation:
    settings: SimulationSettings
    scores: pd.DataFrame  # a row per repeat and method, averaged over scales; NaN if it failed

    def __repr__(self) -> str:
        return f"<QuestionnaireSimulation: {self.verdict}>"

    @property
    def summary(self) -> pd.DataFrame:
        """Means over the repeats that could be scored."""
        groups = self.scores.groupby("method", sort=False)
        summary = groups[list(MEASURES)].mean()
        summary.insert(0, "repeats", groups["r"].count())
        summary.insert(1, "failed", groups.size() - summary["repeats"])
        summary.insert(3, "r_se", groups["r"].sem())
        return summary.assign(true_correlation=self.settings.trait_correlation).reset_index()

    @property
    def readable_summary(self) -> pd.DataFrame:
        summary = self.summary.replace({"method": METHODS})
        headings = {"method": "Method", **MEASURES, "repeats": "Repeats"}
        return summary[list(headings)].rename(columns=headings).dropna(axis=1, how="all")

    @property
    def verdict(self) -> Finding:
        mean = self.summary.set_index("method")
        ours, sums = mean.loc["default"], mean.loc["sum"]
        if not ours["repeats"]:
            return caution("design", "The model couldn't score any study of this design.")
        text = (
            "With this design, latent scores correlate {r:.2f} with the true traits, and sum "
            "scores {r_sum:.2f}."
        )
        if self.settings.scales > 1:
            text += (
                " A true correlation of {true:.2f} between traits is estimated as {ours:signed} "
                "± {margin:.2f}, and as {sums:signed} from sums."
            )
        return (caution if ours["r"] < max(LEAST_R, sums["r"] - 0.01) else note)(
            "design",
            text,
            r=ours["r"],
            r_sum=sums["r"],
            true=self.settings.trait_correlation,
            ours=ours["correlation"],
            margin=ours["correlation_width"] / 2,
            sums=sums["correlation"],
        )

    @property
    def notes(self) -> tuple[Finding, ...]:
        text = "{method} couldn't score {n:count study/studies}, which its results leave out. {why}"
        failures = self.scores.groupby("method")["failure"].agg(["count", "first"]).itertuples()
        notes = [
            caution("failed_fits", text, method=METHODS[x], n=n, why=why)
            for x, n, why in failures
            if n
        ]
        if self.settings.reversed_items in (0, self.settings.scale_items):
            text = (
                "Without both plain and reversed items, a lean towards agreeing can't be told from "
                "the traits. It stays in the scores, and raises their correlations."
            )
            notes.append(caution("no_reversed_items", text))
        return tuple(notes)


def simulate_questionnaire(settings: SimulationSettings) -> QuestionnaireSimulation:
    """Simulate a questionnaire before running it, and see how well it would be scored.

    Parameters
    ----------
    settings : SimulationSettings
        With `questionnaire=True`, and the numbers of `participants`, `scales`, `scale_items`,
        `reversed_items` and `categories`.

    Returns
    -------
    QuestionnaireSimulation
        Its `summary` has a row per method, and its `verdict` says the same in words.

    Examples
    --------
    >>> from likertnorms.core import SimulationSettings, simulate_questionnaire
    >>> design = SimulationSettings(questionnaire=True, scales=2, scale_items=6, repeats=1)
    >>> simulate_questionnaire(design).summary["method"].tolist()
    ['sum', 'plain', 'default']
    """
    settings = settings.changed(questionnaire=True)
    jobs = [partial(_one_study, settings, repeat) for repeat in range(settings.repeats)]
    rows = [row for study in run_each(jobs, "Simulating", settings.jobs) for row in study]
    table = pd.DataFrame(rows, columns=["repeat", "method", *MEASURES, "failure"])
    return QuestionnaireSimulation(settings, table.astype(dict.fromkeys(MEASURES, float)))


def _one_study(settings: SimulationSettings, repeat: int) -> list[dict[str, object]]:
    answers, truth = simulate_answers(settings, repeat)
    scale, key = f"1..{settings.categories}", simulated_key(settings)
    rows: dict[str, dict[str, object]] = {method: {} for method in METHODS}
    for method in ("plain", "default"):
        reading = ScoreSettings(scale=(scale,), reverse_scored="no", plain=method == "plain")
        try:
            scores = compute_scores(read_responses(answers, key, reading))
        except UserError as error:
            rows[method] = {"failure": str(error)}
            continue
        rows[method] = _measured(scores, "latent", truth, settings.trait_correlation)
        rows["sum"] = _measured(scores, "sum", truth, settings.trait_correlation)
    return [{"repeat": repeat, "method": method, **row} for method, row in rows.items()]


def _measured(scores: Scores, kind: str, truth: pd.DataFrame, true: float) -> dict[str, object]:
    estimates = pd.DataFrame(scores.columns(kind), columns=truth.columns)
    pairs = scores.correlations
    lower, upper = pairs[f"{kind}_lower"], pairs[f"{kind}_upper"]
    return {
        "r": truth.corrwith(estimates).mean(),
        "correlation": pairs[kind].mean(),
        "correlation_width": (upper - lower).mean(),
        "correlation_coverage": ((lower <= true) & (true <= upper)).mean()
        if len(pairs)
        else np.nan,
    }
