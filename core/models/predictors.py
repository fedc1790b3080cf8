"""The columns that norms borrow strength from, or are adjusted for, as factors and predictors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.ratings import Ratings
from ..findings import InputError, Remedy
from ..settings import Settings
from .design import Design, Factor, Predictor

MOST_FIXED_LEVELS = 12  # an adjustment for more categories than this is a random effect


def design_for(ratings: Ratings, settings: Settings) -> Design:
    """A column becomes the factor or predictor "borrow_<column>" or "adjust_<column>"."""
    design = Design.of(ratings, settings.thresholds)
    factors, predictors = {}, {}
    for role in ("borrow", "adjust"):
        for name in getattr(settings, role):
            column = _per_rating(ratings, name, role, settings)
            level, levels = pd.factorize(column, sort=True, use_na_sentinel=False)
            _check(design, level, len(levels), name, role, settings)
            # A number that is part of the item's name, such as a verb's, is a label.
            if pd.api.types.is_numeric_dtype(column) and name not in ratings.items:
                predictors[f"{role}_{name}"] = _number(column, name)
            elif role == "adjust" and len(levels) <= MOST_FIXED_LEVELS:
                names = tuple(f"{name}: {one}" for one in levels[:-1])
                sum_coding = np.vstack([np.eye(len(names)), -np.ones(len(names))])
                predictors[f"{role}_{name}"] = Predictor(sum_coding[level], names)
            else:
                factors[f"{role}_{name}"] = Factor(level, len(levels))
    return replace(design, factors=factors, predictors=predictors)


def _per_rating(ratings: Ratings, name: str, role: str, settings: Settings) -> pd.Series:
    if ratings.columns is not None and name in ratings.columns:
        return ratings.columns[name]
    if name in ratings.item_details:
        return ratings.item_details[name].iloc[ratings.item]
    text = "There is no column {name:name} in the ratings or in an item table."
    raise InputError("no_such_column", text, remedies=[_without(name, role, settings)], name=name)


def _number(column: pd.Series, name: str) -> Predictor:
    """Centred, with a second column that marks the ratings that lack the number, if any do."""
    absent = column.isna().to_numpy()
    columns = {name: (column - column.mean()).fillna(0).to_numpy(float)}
    if absent.any():
        columns[f"{name}: missing"] = absent - absent.mean()
    return Predictor(np.column_stack(list(columns.values())), tuple(columns))


def _check(
    design: Design, level: np.ndarray, n_levels: int, name: str, role: str, settings: Settings
) -> None:
    of_items = design.factor("item").is_constant(level)
    if n_levels < 2:
        code, text = "constant_column", "{name:name} has one value throughout."
    elif role == "borrow" and not of_items:
        code = "borrow_varies_within_items"
        text = "Items can borrow only along a property of their own, but {name:name} differs "
        text += "between ratings of one item. To take its effect out, use {option.adjust}."
    elif role == "adjust" and of_items:
        code = "adjust_constant_within_items"
        text = "{name:name} is the same for all of an item's ratings, so its effect can't be told "
        text += "from the items' own means."
    else:
        return
    raise InputError(code, text, remedies=[_without(name, role, settings)], name=name)


def _without(name: str, role: str, settings: Settings) -> Remedy:
    return Remedy("Do without it", {role: tuple(x for x in getattr(settings, role) if x != name)})
