"""Groups and predictors as columns of a regression, and the contrasts that are reported."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats
from ...data.questionnaire.responses import Responses
from ...findings import InputError

FEWEST = 5  # people in a group, for it to be compared


@dataclass(frozen=True, eq=False)
class Covariates:
    """People who lack a group or a predictor get a mean of their own, and enter no contrast."""

    columns: Floats  # each group but the first, each predictor's, and whether anything is lacking
    answered: Bools
    group: pd.Series | None  # categorical; NaN for people who aren't compared
    complete: Bools
    terms: list[str]  # the predictors' columns
    term_sds: Floats  # 1 for a category
    names: list[str]  # of the file's columns

    @classmethod
    def of(cls, responses: Responses) -> Self:
        answered = np.count_nonzero(responses.category >= 0, axis=1) > 0
        group = responses.answers.group
        complete = answered & responses.predictors.notna().all(axis=1).to_numpy()
        if group is not None:
            sizes = group[complete].value_counts(sort=False)
            large = sizes.index[sizes >= FEWEST].tolist()
            group = group.cat.set_categories(large).where(complete) if len(large) > 1 else None
        complete &= True if group is None else group.notna().to_numpy()
        columns = [] if group is None else [group == name for name in group.cat.categories[1:]]
        terms, sds = [], []
        for name, values in responses.predictors.items():
            values = values.where(complete)
            if values.nunique() < 2:
                template = "{column:name} doesn't vary among the people who have every predictor."
                raise InputError("constant_predictor", template, asks="predictor", column=name)
            if values.dtype == "category":
                first, *others = values.cat.remove_unused_categories().cat.categories
                columns += [values == other for other in others]
                terms += [f"{name}: {other} − {first}" for other in others]
                sds += [1.0] * len(others)
            else:
                columns.append((values - values.mean()).fillna(0))
                terms.append(str(name))
                sds.append(values.std())
        if columns and (answered & ~complete).any():
            columns.append(~complete)
        matrix = np.array(columns, float).reshape(-1, len(answered)).T
        names = [*([] if group is None else [group.name]), *responses.predictors]
        return cls(matrix, answered, group, complete, terms, np.array(sds), names)

    @property
    def groups(self) -> list[str]:
        return [] if self.group is None else self.group.cat.categories.tolist()

    @cached_property
    def whitener(self) -> Floats:
        """T: the centred columns times T are uncorrelated, and T·slopes are the columns' slopes."""
        if not self.names:
            return np.empty((0, 0))
        used = self.columns[self.answered]
        sd = used.std(axis=0)
        values, vectors = np.linalg.eigh(np.atleast_2d(np.corrcoef(used.T)))
        if values.min() < 1e-8 or self.complete.sum() < len(sd) + 4:
            raise InputError(
                "confounded_predictors",
                "The effects of {columns:names} can't be told apart among the {n:count "
                "person/people} who have them all. One follows from the others, or the people "
                "are too few. Leave one out.",
                asks="predictor",
                columns=self.names,
                n=int(self.complete.sum()),
            )
        return (vectors / np.sqrt(values)) @ vectors.T / sd[:, None]

    def whitened(self) -> Floats:
        return (self.columns - self.columns[self.answered].mean(axis=0)) @ self.whitener

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.groups)), 2))

    @cached_property
    def contrasts(self) -> Floats:
        """A row for each pair of groups, second less first, and then one for each term."""
        identity, n = np.eye(self.columns.shape[1]), max(len(self.groups) - 1, 0)
        means = np.vstack([np.zeros(len(identity)), identity[:n]])
        differences = [means[second] - means[first] for first, second in self.pairs]
        return np.array([*differences, *identity[n : n + len(self.terms)]])

    @cached_property
    def between_groups(self) -> Floats:
        """An orthonormal basis, in whitened terms, of what group membership accounts for."""
        n = max(len(self.groups) - 1, 0)
        of_groups = np.r_[:n, n + len(self.terms) : self.columns.shape[1]]
        return np.linalg.qr(np.linalg.inv(self.whitener)[:, of_groups])[0]
