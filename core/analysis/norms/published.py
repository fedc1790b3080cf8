"""Norms that an earlier run wrote, as far as anchoring needs them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...data.earlier import Earlier
from ...data.ratings import Ratings
from ...findings import InputError, Remedy
from ...models.likelihood import between
from ...models.links import LINKS
from ...models.normal import normal_nodes
from ...settings import Settings

FORMAT_VERSION = 2  # of model_<rating>.json
_SUFFIXES = ("", "_se", "_lower", "_upper")
# The keys that define the latent scale, which anchored results take over from the earlier ones.
SCALE_KEYS = (
    "scale",
    "threshold_names",
    *(name + end for name in ("thresholds", "item_sd", "participant_sd") for end in _SUFFIXES),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Published:
    earlier: Earlier
    model: dict[str, Any]
    items: pd.DataFrame  # those with a latent mean; the first `n_names` columns name them
    n_names: int
    values: Floats  # of the responses, which are `model["scale"]`
    thresholds: pd.Series  # by name, such as "1|2"
    participant_sd: float
    shared_variance: float  # the error that all its latent means have in common

    def predictions(self, mean: Floats, sd: Floats | float) -> dict[str, Floats]:
        """The expected rating and each response's probability, from the earlier study's raters."""
        cdf, labels = LINKS[self.model["link"]].cdf, self.model["scale"]
        bounds, sd = self.thresholds.to_numpy() - mean[:, None], np.reshape(sd, (-1, 1))
        nodes = zip(*normal_nodes(31), strict=True)
        below = sum(w * cdf((bounds - self.participant_sd * z) / sd) for z, w in nodes)
        p = np.zeros((len(labels), len(mean)))
        p[_modelled(labels, self.thresholds.index.tolist())] = between(np.asarray(below)).T
        shares = {f"p_{label}": row for label, row in zip(labels, p, strict=True)}
        return {"expected_rating": self.values @ p, **shares}


def read_published(earlier: Earlier, ratings: Ratings, settings: Settings) -> Published:
    """The earlier norms of this dimension, if they can share a scale with these ratings."""
    name, model = _model_of(earlier, ratings)
    stem = name.removeprefix("model_").removesuffix(".json")
    file = f"merged_item_norms_{stem}.csv"  # a folder may also hold one that an older run left
    if not (model.get("anchor") and file in earlier.names):
        file = f"item_norms_{stem}.csv"
    with earlier.parsing(name):
        _check_alike(model, ratings, settings)
        thresholds = pd.Series(model["thresholds"], model["threshold_names"], dtype=float)
        _modelled(model["scale"], model["threshold_names"])
        participant_sd, shared = float(model["participant_sd"] or 0), _shared_variance(model)
        if not (thresholds.is_monotonic_increasing and np.isfinite(participant_sd + shared)):
            raise ValueError(name)
        same = list(ratings.scale.labels) == model["scale"]
        values = np.array(ratings.scale.values if same else model["scale"], float)
    with earlier.parsing(file):
        items = earlier.table(file)
        n_names = items.columns.get_loc("N")
        for column in [c for c in items.columns[n_names:] if is_estimate(c)]:
            items[column] = earlier.numbers(items, column)
        items = items[np.isfinite(items["latent_M"] + items["latent_M_se"])].reset_index(drop=True)
        if not n_names or items.iloc[:, :n_names].duplicated().any():
            raise ValueError(file)
    return Published(
        earlier=earlier,
        model=model,
        items=items,
        n_names=n_names,
        values=values,
        thresholds=thresholds,
        participant_sd=participant_sd,
        shared_variance=shared,
    )


def is_estimate(column: str) -> bool:
    """Whether the column is one of an item's own estimates, or a raw statistic."""
    latent = [name + end for name in ("latent_M", "latent_SD") for end in _SUFFIXES]
    return column in ("N", "M", "SD", "expected_rating", *latent)


def _model_of(earlier: Earlier, ratings: Ratings) -> tuple[str, dict[str, Any]]:
    """By the dimension's name. Where each study has only one, the names may differ."""
    names = [name for name in earlier.names if name.startswith("model_") and name.endswith(".json")]
    models = {name: earlier.document(name, FORMAT_VERSION) for name in names}
    if not models:
        template = "The earlier results are a questionnaire's scores, and not norms."
        raise InputError("not_norms", template, asks="anchor")
    for name, model in models.items():
        if model.get("rating") == ratings.name or not (
            models.keys() - {name} or ratings.other_dimensions
        ):
            return name, model
    raise InputError(
        "no_such_dimension",
        "The earlier results have no norms for {name:name}, only for {names:names}. A dimension "
        "must have the same name in both studies.",
        name=ratings.name,
        names=[str(model.get("rating")) for model in models.values()],
    )


def _check_alike(model: dict[str, Any], ratings: Ratings, settings: Settings) -> None:
    old, new = [str(label) for label in model["scale"]], list(ratings.scale.labels)
    # A small wave may not reach the ends of a numeric scale.
    if old != new and (ratings.scale.worded or [x for x in old if x in new] != new):
        raise InputError(
            "other_response_scale",
            "The earlier ratings were on the scale {old:list 11}, and these are on {new:list 11}. "
            "Anchoring needs the same responses, in the same order.",
            asks="labels" if ratings.scale.worded else "scale",
            old=old,
            new=new,
        )
    given = {"link": LINKS[model["link"]] and model["link"], "level": float(model["level"])}
    if other := {name: x for name, x in given.items() if x != getattr(settings, name)}:
        template = "The earlier norms were made with {other:options}, so these must be too."
        remedy = Remedy("Use the earlier settings", other)
        raise InputError("other_settings", template, remedies=[remedy], other=other)


def _modelled(labels: list[str], threshold_names: list[str]) -> list[int]:
    """The places on the scale of the responses that the thresholds separate."""
    pairs = {f"{a}|{b}": (i, j) for i, a in enumerate(labels) for j, b in enumerate(labels)}
    return [pairs[threshold_names[0]][0], *(pairs[name][1] for name in threshold_names)]


def _shared_variance(model: dict[str, Any]) -> float:
    if "latent_M_shared_se" in model:
        return float(model["latent_M_shared_se"]) ** 2
    item_sd, participant_sd = model["item_sd"], model["participant_sd"]
    if "Laplace" not in model["log_likelihood_approximation"] or not (item_sd and participant_sd):
        return 0.0
    return 1 / (model["n_items"] / item_sd**2 + model["n_participants"] / participant_sd**2)
