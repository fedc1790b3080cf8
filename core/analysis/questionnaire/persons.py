"""The table of people's scores."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.layout.headings import rename_clashes
from ...data.questionnaire.responses import Responses
from ...models.normal import critical_value
from ...models.questionnaire.fit import QuestionnaireFit, one_answer
from ..screening.exclusion import flag_text
from .population import set_suffix
from .styles import name_styles, response_shares

DECIMALS = 4  # the integration is good to about two
EXCLUDED = "excluded"
NO_ANSWERS = "no answers"
ONE_ANSWER = "one answer throughout"
ODD = "odd pattern, so scores are rough"
PREDICTED = "predicted from other scales"
FEWEST_EFFECTIVE_DRAWS = 20


def sum_scores(responses: Responses, category: Ints) -> Floats:
    """People × scales: the sum of the keyed answers.

    Where some are missing, the person's share of the possible points stands in for them.
    """
    key = responses.key
    above, possible = np.zeros((2, len(key.scales), len(category)))
    lowest, full = np.zeros((2, len(key.scales), 1))
    for answers, j, back, n in zip(
        category.T, key.scale, key.reverse, responses.response_scale, strict=True
    ):
        values = np.array(responses.response_scales[n].values, float)
        low, span = values.min(), np.ptp(values)
        above[j] += np.append(values[:: -1 if back else 1] - low, 0)[answers]
        possible[j] += span * (answers >= 0)
        lowest[j] += low
        full[j] += span
    return (lowest + above * full / np.where(possible > 0, possible, np.nan)).T


def persons_table(
    responses: Responses,
    category: Ints,
    fit: QuestionnaireFit,
    sums: Floats,
    positions: list[Ints],
    average_shares: Floats,
) -> pd.DataFrame:
    """A row per person, in the file's order. `category` holds the model's categories."""
    people, answers, key = fit.persons, responses.answers, responses.key
    z, n = critical_value(responses.settings.level), np.count_nonzero(category >= 0, axis=1)
    columns: dict[str, Floats] = {}

    def add(name: str, values: Floats, known: np.ndarray = n > 0) -> None:
        """Without an answer the model has only the population, which would pass for an estimate."""
        columns[name] = np.where(known, values.astype(float).round(DECIMALS), np.nan)

    for j, scale in enumerate(key.scales):
        mean, se = people.means[:, j], people.means_sd[:, j]
        own = np.isfinite(sums[:, j]) if fit.own_prior else n > 0
        add(f"{scale}_sum", sums[:, j])
        add(f"{scale}_latent", mean, own)
        add(f"{scale}_latent_se", se, own)
        add(f"{scale}_latent_lower", mean - z * se, own)
        add(f"{scale}_latent_upper", mean + z * se, own)
        add(f"{scale}_latent_sigma", people.ratios[:, j], own)
        add(f"{scale}_latent_sigma_se", people.ratios_sd[:, j], own)
        add(f"{scale}_latent_pooled", people.pooled[:, j])
        add(f"{scale}_latent_pooled_se", people.pooled_sd[:, j])
        add(f"{scale}_mean", sums[:, j] / key.item_scales.count(scale))
    thresholds = iter(people.thresholds.T)
    for place, kept in enumerate(positions):
        add(f"sigma{set_suffix(place)}", people.sigma[:, place])
        # Named for the response below, so that pooling a rare one leaves the other names alone
        for below in (kept[:-1] + kept[1:]) // 2 + 1:
            add(f"threshold_{below}{set_suffix(place)}", next(thresholds))
    spread = np.eye(len(responses.response_scales[0].labels))[positions[0]]
    shares = response_shares(fit.population, people.thresholds, people.sigma)
    style = pd.Series(name_styles(shares @ spread, average_shares @ spread)).where(n > 0)
    flags = {
        EXCLUDED: responses.excluded,
        NO_ANSWERS: (n == 0) & ~responses.excluded,
        ONE_ANSWER: (n > 1) & one_answer(fit.layout, category),
        ODD: people.effective_draws < FEWEST_EFFECTIVE_DRAWS,
    }
    for scale, total in zip(key.scales, sums.T, strict=True):
        flags[f"{scale} {PREDICTED}"] = np.isnan(total) & (n > 0)
    table = pd.DataFrame(columns | {"style": style, "N": n, "flags": flag_text(flags)}, copy=False)
    group = [] if answers.group is None else [answers.group.to_frame()]
    theirs = [
        rename_clashes(x, table.columns) for x in (answers.participants, responses.carried, *group)
    ]
    return pd.concat([theirs[0], table, *theirs[1:]], axis=1)
