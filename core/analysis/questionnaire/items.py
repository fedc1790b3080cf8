"""The tables of items and of scales: classical statistics, beside the model's estimates."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...data.questionnaire.keying import item_counts
from ...data.questionnaire.responses import Responses
from ...data.values import written
from ...findings import Finding, caution, note, phrase
from ..screening.exclusion import flag_text

WEAK, MIS_KEYED, PERHAPS_MIS_KEYED = "weak", "mis-keyed", "perhaps mis-keyed"
GROUPS_DIFFER = "groups answer differently"
LEAST_ITEM_REST = 0.2
USUAL_ITEM_REST = 0.3  # a weak item is at least a standard error below this too
LEAST_LEAD = 0.1  # of another scale's correlation over the item's own, both free of unreliability
CLEAR_Z = 3
MOST_CORRELATED = 200_000  # people, among whom a correlation's standard error is about 0.002
MOST_COMPARED = 20_000  # people, in comparing every item with every scale


def item_table(
    responses: Responses,
    parameters: pd.DataFrame | None = None,
    differences: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row per item. The model's `parameters` and groups' `differences` have the same rows."""
    key = responses.key
    table = key.to_frame()[["item", "scale", "reversed"]].join(_answers(responses))
    r, n = np.full((2, len(table)), np.nan)
    for j in range(len(key.scales)):
        r[key.scale == j], n[key.scale == j] = _item_rest(_keyed(responses, j))
    keying = responses.keying
    tied = table["item"].isin([item for items in keying.undecided for item in items]).to_numpy()
    wrong = table["item"].isin(keying.doubtful).to_numpy() & ~tied
    low = (r < LEAST_ITEM_REST) & (r + 1 / np.sqrt(n.clip(1)) < USUAL_ITEM_REST)
    # A mis-keyed item also drags down the others' correlations, so those aren't judged beside it.
    spoilt = np.isin(key.scale, key.scale[wrong | tied])
    flags = {MIS_KEYED: wrong, PERHAPS_MIS_KEYED: tied, WEAK: low & ~spoilt}
    if differences is not None:
        flags[GROUPS_DIFFER] = differences["differs"].to_numpy(bool)
    better = _better_scale(responses).mask(spoilt & ~wrong, "")
    text = flag_text(flags) + ("; fits " + better + " better").where(better != "", "")
    estimates = table[[]] if parameters is None else parameters.filter(regex="^(diffic|loading)")
    counts = table.filter(regex="^n_")
    parts = [table.drop(columns=counts.columns).assign(item_rest_r=r), estimates]
    return pd.concat([*parts, text.str.removeprefix("; ").rename("flags"), counts], axis=1)


def scale_table(responses: Responses, reliability: pd.Series) -> pd.DataFrame:
    """A row per scale. Alpha and omega are those of its sums, and `reliability` its scores'."""
    key, rows = responses.key, []
    for j, name in enumerate(key.scales):
        keyed, own = _keyed(responses, j), np.flatnonzero(key.scale == j)
        ends = np.sum([np.array(responses.scale_of(i).values)[[0, -1]] for i in own], axis=0)
        answered = np.count_nonzero(responses.category[:, own] >= 0, axis=1)
        # Where people got different forms, the typical sum has fewer items than the scale.
        length, covariance = np.median(answered[answered > 0]), _covariance(keyed)
        rows.append(
            {
                "scale": name,
                "items": len(own),
                "reversed": int(key.reverse[own].sum()),
                "N": int(np.count_nonzero(answered)),
                "lowest_sum": ends[0],
                "highest_sum": ends[1],
                "alpha": alpha(covariance, length),
                "omega": omega(covariance, length),
                "reliability": reliability[name],
            }
        )
    return pd.DataFrame(rows)


def item_notes(items: pd.DataFrame) -> Iterator[Finding]:
    """Keying and groups' differences have notes of their own."""
    if weak := list(items["item"][items["flags"].str.match(WEAK)]):
        text = "{items:list} {n:goes/go} only weakly with the rest of the scale (r under {least})."
        yield note("weak_items", text, items=weak, n=len(weak), least=LEAST_ITEM_REST)
    if len(other := items["flags"].str.extract("fits (.*) better$")[0].dropna()):
        cases = [phrase("{a} with {b}", a=items["item"][row], b=x) for row, x in other.items()]
        text = "{n:count item} {n:goes/go} more closely with another scale: {cases:list}."
        yield caution("item_fits_another_scale", text, n=len(cases), cases=cases)


def alpha(covariance: Floats, length: float) -> float:
    """Cronbach's alpha for a sum of `length` of these items."""
    between = covariance[np.isfinite(covariance) & ~np.eye(len(covariance), dtype=bool)]
    if not between.any():
        return np.nan
    common = between.mean()
    return _reliability(common, np.nanmean(covariance.diagonal()) - common, length)


def omega(covariance: Floats, length: float) -> float:
    """McDonald's omega, from one factor fitted by principal axes to the items' correlations."""
    varies = covariance.diagonal() > 0
    sd = np.sqrt(covariance.diagonal()[varies])
    r = covariance[np.ix_(varies, varies)] / np.outer(sd, sd)
    known = np.isfinite(r) & ~np.eye(len(r), dtype=bool)
    if not known.any():
        return np.nan
    loading = np.full(len(r), np.sqrt(np.abs(r[known]).mean()))
    for _ in range(200):
        values, vectors = np.linalg.eigh(np.where(known, r, np.outer(loading, loading)))
        last, loading = loading, (vectors[:, -1] * np.sqrt(max(values[-1], 0))).clip(-1, 1)
        if np.allclose(np.abs(last), np.abs(loading), atol=1e-6):
            break
    return _reliability(np.mean(sd * loading) ** 2, np.mean(sd**2 * (1 - loading**2)), length)


def _reliability(common: float, unique: float, length: float) -> float:
    total = length * common + unique
    return float(length * common / total) if total > 0 else np.nan


def _keyed(responses: Responses, scale: int, most: int = MOST_CORRELATED) -> Floats:
    """Persons × one scale's items, for at most so many people from all over the file."""
    rows = slice(None, None, ceil(len(responses.category) / most))
    own = np.flatnonzero(responses.key.scale == scale)
    return np.array([responses.values(item, keyed=True)[rows].copy() for item in own]).T


def _answers(responses: Responses) -> pd.DataFrame:
    """N, M, SD and the count of each answer, as people gave them."""
    counts = item_counts(responses.category, max(len(x.values) for x in responses.response_scales))
    rows = [dict(zip(responses.scale_of(i).values, x, strict=False)) for i, x in enumerate(counts)]
    table = pd.DataFrame(rows).sort_index(axis=1)
    values, n = table.columns.to_numpy(float), table.sum(axis=1)
    mean = (table * values).sum(axis=1) / n
    squares = (table * (values - mean.to_numpy()[:, None]) ** 2).sum(axis=1)
    described = {"N": n.astype(int), "M": mean, "SD": np.sqrt(squares / (n - 1).where(n > 1))}
    return pd.DataFrame(described).join(table.astype("Int64").rename(columns=_count_name))


def _count_name(value: float) -> str:
    return f"n_{written(value)}"


def _centred(x: Floats) -> tuple[Floats, Floats]:
    """Deviations from each column's mean, with 0 where missing; and 1 where not."""
    given = np.isfinite(x)
    mean = np.sum(x, axis=0, where=given) / given.sum(axis=0).clip(1)
    return np.where(given, x - mean, 0), given.astype(float)


def _covariance(keyed: Floats) -> Floats:
    """Between items, over the people who answered both."""
    x, given = _centred(keyed)
    n, sums = given.T @ given, x.T @ given
    return (x.T @ x - sums * sums.T / n.clip(1)) / np.where(n > 1, n - 1, np.nan)


def _correlated(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Column with column, over the people who have both; and how many those are."""
    both = np.isfinite(first + second)
    x, y = (_centred(np.where(both, one, np.nan))[0] for one in (first, second))
    size = np.sqrt(np.sum(x**2, axis=0) * np.sum(y**2, axis=0))
    return np.sum(x * y, axis=0) / np.where(size > 1e-9, size, np.nan), both.sum(axis=0)


def _item_rest(keyed: Floats) -> tuple[Floats, Floats]:
    """The rest is the mean of the person's other answers, each from its own item's mean."""
    x, given = _centred(keyed)
    others = given.sum(axis=1, keepdims=True) - given
    rest = (x.sum(axis=1, keepdims=True) - x) / np.where(others > 0, others, np.nan)
    return _correlated(keyed, rest)


def _better_scale(responses: Responses) -> pd.Series:
    """For each item, another scale that it clearly goes with more closely than its own, or ''."""
    key = responses.key
    keyed = [_keyed(responses, j, MOST_COMPARED) for j in range(len(key.scales))]
    covariances = [_covariance(x) for x in keyed]
    parts = [_centred(x) for x in keyed]
    means = np.array([x.sum(1) / np.where(g.any(1), g.sum(1), np.nan) for x, g in parts]).T
    # A longer scale correlates more with anything, so each mean's unreliability is taken out.
    whole = np.sqrt(np.fmax([alpha(c, len(c)) for c in covariances], 0.5))
    better = [""] * len(key.items)
    for j, (answers, covariance) in enumerate(zip(keyed, covariances, strict=True)):
        own_r = np.abs(_item_rest(answers)[0])
        for place, item in enumerate(np.flatnonzero(key.scale == j)):
            rest = np.delete(np.delete(covariance, place, 0), place, 1)
            own = own_r[place] / np.sqrt(np.fmax(alpha(rest, len(rest)), 0.5))
            r, n = _correlated(answers[:, [place]], means)
            needed = np.maximum(LEAST_LEAD, CLEAR_Z / np.sqrt(n.clip(1)))
            lead = np.where(np.abs(r) > USUAL_ITEM_REST, np.abs(r) / whole - own - needed, -1)
            lead[j] = -1
            if np.any(lead > 0):
                better[item] = key.scales[int(np.nanargmax(lead))]
    return pd.Series(better, dtype="str")
