"""New norms on the scale of earlier ones, through the items that both studies rated.

The new ratings are fitted by themselves, so new raters may be harsher, noisier or use the responses
otherwise. equating.py then finds the line from that fit's scale to the published one.
"""

import re
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...findings import InputError, Remedy
from ...models.estimate import Estimate
from ...models.links import LINKS
from ..verdict import Verdict, verdict
from .equating import FEWEST_TO_JUDGE, Anchors, Line, equate
from .published import SCALE_KEYS, Published, is_estimate
from .reliability import item_errors
from .result import Norms

UNIT_SD = 0.1  # of the log ratio of two studies' units, where their thresholds are spaced alike
LOOSE = 0.3  # a placement's standard error, or a general drift, that deserves a caution


@dataclass(frozen=True, kw_only=True, repr=False)
class Anchoring:
    published: Published
    line: Line
    rows: Ints  # the anchors' rows among the new items
    old_rows: Ints  # and among the published ones
    drifted: Bools
    anchors: pd.DataFrame
    participant_shift: float  # the new raters' mean, among the earlier raters
    shift_se: float  # of the average new item's place

    @property
    def verdict(self) -> Verdict:
        names = self.anchors.iloc[self.drifted, : self.published.n_names]
        n, drifted = len(self.rows), [" · ".join(row) for row in names.to_numpy().tolist()]
        doubts = {
            "{k:count anchor} drifted, and took no part in the placing: {drifted:names}.": drifted,
            "With so few anchors, one that drifted can't be noticed.": n < FEWEST_TO_JUDGE,
            "The anchors differ between the studies by more than their errors explain (SD "
            "{drift:.2f}): check that the question was the same.": self.line.drift > LOOSE,
            "More anchors would place them better.": self.shift_se > LOOSE,
        }
        return verdict(
            "Anchoring",
            "anchored",
            "caution" if any(doubts.values()) else "good",
            "These norms are on the earlier scale, through {n:count anchor item}.",
            "The anchors keep their published values. The new items' place on that scale has a "
            "standard error of {se:.2f}, which their intervals include. The new raters rate "
            "{gap:.2f} {higher:higher/lower} than the earlier ones.",
            *(sentence for sentence, applies in doubts.items() if applies),
            n=n,
            k=len(drifted),
            drifted=drifted,
            drift=self.line.drift,
            se=self.shift_se,
            gap=abs(self.participant_shift),
            higher=self.participant_shift > 0,
        )

    def merged(self, items: pd.DataFrame) -> pd.DataFrame:
        """Every published item as it was, and then the new ones among these."""
        old, n_names = self.published.items, self.published.n_names
        names = old.columns[:n_names].tolist()
        new = items.set_axis([*names, *items.columns[n_names:]], axis=1)
        new = new[new["latent_M"].notna() & (new["anchor"] == 0)]
        columns = [*names, *(c for c in old.columns[n_names:] if is_estimate(c))]
        wave = (
            pd.to_numeric(old["wave"], errors="coerce")
            if "anchor" in self.published.model and "wave" in old
            else 1
        )
        old = old[columns].assign(wave=wave)
        new = new.reindex(columns=columns).assign(wave=old["wave"].max() + 1)
        return pd.concat([old, new], ignore_index=True).astype({"N": "Int64", "wave": "Int64"})

    def summary(self, own: dict[str, Any]) -> dict[str, Any]:
        """The model's file, with the earlier scale's thresholds and SDs in place of the fit's."""
        shared = self.published.shared_variance + self.shift_se**2
        return (
            own
            | {key: self.published.model.get(key) for key in SCALE_KEYS}
            | {"latent_M_shared_se": float(np.sqrt(shared))}
            | {
                "anchor": {
                    "n_anchors": len(self.rows),
                    "n_drifted": int(self.drifted.sum()),
                    "shift": float(self.line.shift),
                    "shift_se": self.shift_se,
                    "slope": float(self.line.slope),
                    "slope_se": float(np.sqrt(self.line.covariance[1, 1])),
                    "drift_sd": self.line.drift,
                    "participant_shift": self.participant_shift,
                    "own_fit": {key: own[key] for key in SCALE_KEYS if key in own},
                }
            }
        )


def anchored(norms: Norms, published: Published) -> tuple[Norms, Anchoring]:
    """The norms with their tables on the earlier scale. Their `fit` stays on its own."""
    rows, old_rows = _shared_items(norms, published)
    rated = norms.fit.design.item_counts > 0
    mean, error = norms.items["latent_M"].to_numpy(), item_errors(norms.fit)
    # The fit drew each item towards this study's mean, which would pass for a gap between studies.
    centre, variance = mean[rated].mean(), mean[rated].var() + error[rated].mean()
    reliability = np.maximum(1 - error[rows] / variance, 0.02)
    old_mean, old_se = published.items[["latent_M", "latent_M_se"]].to_numpy(float)[old_rows].T
    old_error = np.maximum(old_se**2 - published.shared_variance, old_se**2 / 100) + 1e-8
    anchors = Anchors(
        old_mean, old_error, centre + (mean[rows] - centre) / reliability, error[rows] / reliability
    )
    _check_direction(anchors, norms)

    old_cuts, new_cuts, weight = _shared_thresholds(norms, published)
    # Thresholds that lie closer mean noisier raters (another unit), or bolder ones (the same unit).
    spreads = (
        [np.cov(x, aweights=weight) for x in (old_cuts, new_cuts)] if len(weight) > 1 else [1, 1]
    )
    half = float(np.log(spreads[0] / spreads[1]) / 4)
    line, drifted = equate(anchors, half, float(np.hypot(half, UNIT_SD)))

    new = line(anchors.z)
    gap_se = np.sqrt(line.slope**2 * anchors.new + anchors.old + drifted * line.variance(anchors.z))
    table = norms.items.iloc[rows, : published.n_names].reset_index(drop=True)
    table = table.assign(published_latent_M=old_mean, new_latent_M=new)
    table = table.assign(
        **Estimate.normal(new - old_mean, gap_se, norms.settings.level).columns("drift")
    )
    is_new = rated & ~np.isin(np.arange(len(mean)), rows)
    anchoring = Anchoring(
        published=published,
        line=line,
        rows=rows,
        old_rows=old_rows,
        drifted=drifted,
        anchors=table.assign(drifted=drifted.astype(int)),
        participant_shift=float(np.average(old_cuts - line(new_cuts), weights=weight)),
        shift_se=float(np.sqrt(line.variance(mean[is_new if is_new.any() else rated].mean()))),
    )
    items, participants = _items(norms, anchoring, error), _participants(norms, anchoring)
    notes = (*norms.notes, anchoring.verdict)
    return replace(norms, items=items, participants=participants, notes=notes), anchoring


def _shared_items(norms: Norms, published: Published) -> tuple[Ints, Ints]:
    if norms.fit.items is None or np.ptp(norms.fit.items.value) < 1e-6:
        template = (
            "These ratings can't tell their items apart, so they can't be anchored. That needs "
            "item effects, and items with two raters or more."
        )
        raise InputError("cannot_anchor", template)
    old = [
        " · ".join(row) for row in published.items.iloc[:, : published.n_names].to_numpy().tolist()
    ]
    new = norms.ratings.item_names()
    place = {normalize("NFC", name): row for row, name in enumerate(old)}
    found = np.array([place.get(normalize("NFC", name), -1) for name in new])
    rows = np.flatnonzero((found >= 0) & (norms.fit.design.item_counts > 0))
    if not len(rows) or published.n_names != norms.ratings.items.shape[1]:
        raise InputError(
            "no_anchors",
            "No item that was rated here is among the earlier norms, so nothing links the two. "
            "These items are called {new:names 3}, and those with earlier norms {old:names 3}.",
            remedies=[Remedy("Fit these ratings by themselves", {"anchor": None})],
            new=new,
            old=old,
        )
    return rows, found[rows]


def _check_direction(anchors: Anchors, norms: Norms) -> None:
    n = len(anchors.z)
    if n < FEWEST_TO_JUDGE or min(np.ptp(anchors.z), np.ptp(anchors.published)) < 1e-9:
        return
    r = np.corrcoef(anchors.z, anchors.published)[0, 1]
    if np.arctanh(max(r, -0.999)) * np.sqrt(n - 3) < -2.5:
        reverse = tuple(sorted(set(norms.settings.reverse) ^ {norms.ratings.name}))
        raise InputError(
            "anchors_reversed",
            "The anchors' new ratings run against their published norms (r = {r:signed}). The "
            "scale may be the other way round, or the question another.",
            remedies=[Remedy("Turn this scale round", {"reverse": reverse})],
            r=r,
        )


def _shared_thresholds(norms: Norms, published: Published) -> tuple[Floats, Floats, Floats]:
    """The old and the new values of the thresholds in both, and how many ratings lie near each."""
    new = pd.Series(norms.fit.thresholds.value, norms.threshold_names)
    old, new = (x.to_numpy() for x in published.thresholds.align(new, join="inner"))
    if not len(old):
        template = "These raters used too few of the responses for their ratings to be anchored."
        raise InputError("cannot_anchor", template)
    log_pdf = LINKS[norms.fit.link].log_pdf
    return old, new, np.sqrt(np.exp(log_pdf(old / 1.5) + log_pdf(new / 1.5))) + 1e-9


def _items(norms: Norms, anchoring: Anchoring, error: Floats) -> pd.DataFrame:
    line, published, items = anchoring.line, anchoring.published, norms.items.copy()
    added = published.shared_variance + line.drift**2
    for name in [c.removesuffix("_se") for c in norms.fit.item_columns() if c.endswith("_se")]:
        value, se = items[name].to_numpy(), items[f"{name}_se"].to_numpy()
        if name.endswith("latent_M"):
            own = error if name == "latent_M" else se**2
            variance = line.slope**2 * own + line.variance(value) + added
            _move(items, name, line(value), variance)
        elif re.match("difference_|slope", name):
            variance = (line.slope * se) ** 2 + line.covariance[1, 1] * value**2
            _move(items, name, line.slope * value, variance)
    _rescale(items, list(norms.fit.item_columns()), line)
    sd = items["latent_SD"].to_numpy() if "latent_SD" in items else 1.0
    predicted = published.predictions(items["latent_M"].to_numpy(), sd)
    stale = [f"p_{label}" for label in norms.ratings.scale.labels]
    at = items.columns.get_loc("expected_rating")
    rest = items.iloc[:, at + 1 :].drop(columns=stale)
    items = pd.concat([items.iloc[:, :at], pd.DataFrame(predicted), rest], axis=1)
    return _with_published(items, anchoring)


def _with_published(items: pd.DataFrame, anchoring: Anchoring) -> pd.DataFrame:
    """The anchors keep their values. A merged table has no probabilities, so those are implied."""
    old = anchoring.published.items.iloc[anchoring.old_rows]
    values = anchoring.published.predictions(old["latent_M"].to_numpy(float), 1.0)
    for column in old:
        if column in values or (column.startswith("latent_") and is_estimate(column)):
            values[column] = pd.to_numeric(old[column], errors="coerce").to_numpy()
    for column in items.columns.intersection(list(values)):
        items.loc[anchoring.rows, column] = values[column]
    return items


def _participants(norms: Norms, anchoring: Anchoring) -> pd.DataFrame:
    line, table = anchoring.line, norms.participants.copy()
    value, se = table["latent_M"].to_numpy(), table["latent_M_se"].to_numpy()
    variance = (line.slope * se) ** 2 + line.variance(0.0) + line.covariance[1, 1] * value**2
    _move(table, "latent_M", anchoring.participant_shift + line.slope * value, variance)
    _rescale(table, list(norms.fit.participant_columns()), line)
    return table


def _rescale(table: pd.DataFrame, columns: list[str], line: Line) -> None:
    """A row's own thresholds and latent SD, which gain no error worth counting."""
    for column in columns:
        is_threshold = column.startswith("threshold_")
        if is_threshold and not column.endswith("_se"):
            table[column] = line(table[column].to_numpy())
        elif is_threshold or re.fullmatch("latent_SD(_lower|_upper)?", column):
            table[column] *= line.slope


def _move(table: pd.DataFrame, name: str, value: Floats, variance: Floats) -> None:
    """Give an estimate a new value and variance. Its interval keeps its shape."""
    se = np.sqrt(variance) + 0 * value  # a row with no value has no error either
    widening = se / np.maximum(table[f"{name}_se"], 1e-12)
    for end in (f"{name}_lower", f"{name}_upper"):
        table[end] = value + (table[end] - table[name]) * widening
    table[name], table[f"{name}_se"] = value, se
