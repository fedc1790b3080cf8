"""Correlations over the items, among a study's dimensions and the columns joined to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ...findings import Finding, note
from ...models.normal import critical_value
from .result import Norms

FEWEST_PAIRS = 4  # Fisher's interval needs them


@dataclass(frozen=True, kw_only=True, repr=False)
class Pair:
    """Two columns, in the rows of one dimension's items."""

    norms: Norms
    latent: pd.DataFrame
    raw: pd.DataFrame
    dimensions: tuple[str, ...]  # which columns are this study's norms
    row: pd.Series  # of the table of correlations


@dataclass(frozen=True, kw_only=True, repr=False)
class Correlations:
    table: pd.DataFrame
    latent: pd.DataFrame  # a row per item of the study; a dimension's column has its latent means
    raw: pd.DataFrame  # the same, with raw means
    dimensions: tuple[str, ...]

    def __repr__(self) -> str:
        return repr(self.table[["first", "second", "n", "r", "lower", "upper"]].round(2))

    @property
    def names(self) -> list[str]:
        return self.latent.columns.tolist()

    @property
    def strongest(self) -> pd.DataFrame:
        """The rows that involve a dimension, from the largest correlation down."""
        own = self.table[self.table["first"].isin(self.dimensions)]
        return own.sort_values("r", key=lambda r: -r.abs(), kind="stable")

    def pair(self, first: str, second: str, norms: Norms) -> Pair:
        rows, both = norms.ratings.item_names(), [first, second]
        latent, raw = (
            x[both].reindex(rows).reset_index(drop=True) for x in (self.latent, self.raw)
        )
        found = self.table["first"].isin(both) & self.table["second"].isin(both)
        row = self.table[found].iloc[0] if found.any() else pd.Series({"r": np.nan})
        return Pair(norms=norms, latent=latent, raw=raw, dimensions=self.dimensions, row=row)


def correlate(results: Sequence[Norms]) -> Correlations | None:
    """Pearson's correlations over the items that have both values, with Fisher's intervals.

    Parameters
    ----------
    results : sequence of Norms
        A study's dimensions. The numeric columns of its item tables are correlated too. With one
        dimension and no item table there is nothing to correlate, and the result is None.

    Examples
    --------
    >>> import pandas as pd
    >>> from likertnorms.core import correlate, fit_norms
    >>> words = pd.read_csv("ratings.csv")[["item"]].drop_duplicates()
    >>> words["letters"] = words["item"].astype(str).str.len()
    >>> correlate([fit_norms("ratings.csv", item_table=words)]).table["second"].tolist()
    ['letters']
    """
    names = tuple(norms.ratings.name for norms in results)
    if len(names) + _joined_columns(results[0]).shape[1] < 2:
        return None
    details = pd.concat(_by_item(norms, _joined_columns(norms)) for norms in results)
    details = details[~details.index.duplicated()]
    details = details.rename(columns={name: f"{name}_input" for name in names})
    latent, raw = (
        pd.concat(
            [*(_by_item(x, x.items[column].rename(x.ratings.name)) for x in results), details],
            axis=1,
            sort=False,
        )
        for column in ("latent_M", "M")
    )
    first, second = np.array(list(combinations(range(latent.shape[1]), 2))).T
    table = {"first": latent.columns[first], "second": latent.columns[second]}
    for prefix, frame in (("", latent), ("raw_", raw)):
        known = frame.notna().to_numpy(float)
        n = (known.T @ known)[first, second].astype(int)
        r = frame.corr(min_periods=FEWEST_PAIRS).to_numpy()[first, second].clip(-1, 1)
        z = np.arctanh(r.clip(-1 + 1e-15, 1 - 1e-15))
        half = critical_value(results[0].settings.level) / np.sqrt(np.maximum(n - 3, 1))
        columns = {"n": n, "r": r, "lower": np.tanh(z - half), "upper": np.tanh(z + half)}
        table |= {prefix + name: values for name, values in columns.items()}
    return Correlations(table=pd.DataFrame(table), latent=latent, raw=raw, dimensions=names)


def comparable_notes(results: Sequence[Norms]) -> list[Finding]:
    """Which columns can be compared across several dimensions."""
    if len(results) < 2:
        return []
    template = (
        "Each dimension's latent_M has its own zero and unit, so an item's values can't be "
        "compared across dimensions."
    )
    scales: dict[tuple[str, ...], list[str]] = {}
    for norms in results:
        scales.setdefault(norms.ratings.scale.labels, []).append(norms.ratings.name)
    if len(alike := max(scales.values(), key=len)) > 1:
        template += (
            " {alike:names 10} share a response scale: to ask on which of them an item is rated "
            "highest, compare expected_rating."
        )
    return [note("comparable_columns", template, alike=alike)]


def _joined_columns(norms: Norms) -> pd.DataFrame:
    details = norms.ratings.item_details.drop(columns="share_known", errors="ignore")
    return details.select_dtypes("float")


def _by_item(norms: Norms, values: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    return values.set_axis(norms.ratings.item_names())
