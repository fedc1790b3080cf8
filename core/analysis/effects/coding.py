"""From a formula and a table to the engine's design and list of terms.

Categories are sum-coded, as by R's contr.sum. R's rule holds for a term whose margin the model
lacks, such as b within a in a + a:b: the category that the margin lacks gets an indicator a level.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.table import combinations, count_levels
from ...findings import InputError
from ...models.design import Design, Factor, Predictor
from ...models.spec import INTERCEPT, Effect, ModelSpec, Term
from ...settings.effects_formula import Formula, Product, RandomPart, Variable, label

# Each variable's values: floats for a number, and the level's place for a category.
Values = dict[Variable, np.ndarray]


@dataclass(frozen=True)
class Block:
    """One term's columns."""

    term: Product
    indicators: frozenset[Variable] = frozenset()  # its categories that are not sum-coded

    @property
    def key(self) -> str:
        """Its name among the design's predictors, which no other block and no built-in one has."""
        return repr([(*variable, variable in self.indicators) for variable in self.term])

    def effect(self) -> Effect:
        return Effect(self.key) if self.term else INTERCEPT


@dataclass(frozen=True)
class RandomBlocks:
    """One term of the engine's: effects that may all correlate."""

    name: str
    part: RandomPart
    blocks: tuple[Block, ...]


class Variables:
    """The predictors' values, and the groupings' levels, for each rating."""

    def __init__(self, frame: pd.DataFrame, variables: Sequence[Variable]):
        self.frame = frame
        self.values: Values = {}
        self.levels: dict[Variable, tuple[str, ...]] = {}  # of the categories only
        for variable in variables:
            column = frame[variable.column]
            if variable.function == "factor" or isinstance(column.dtype, pd.CategoricalDtype):
                self._add_category(variable, column)
            else:
                self.values[variable] = _transformed(variable, column.to_numpy(float))
        self._factors: dict[tuple[str, ...], Factor] = {}

    def _add_category(self, variable: Variable, column: pd.Series) -> None:
        if variable.function not in ("", "factor"):
            template = "{function}() needs numbers, but the column {column:name} holds categories."
            raise InputError("not_numbers", template, **variable._asdict())
        codes, levels = pd.factorize(column, sort=True)
        self.values[variable] = codes
        self.levels[variable] = tuple(x if isinstance(x, str) else f"{x:.10g}" for x in levels)

    def copied(self, rows: Ints, groupings: Mapping[str, Ints]) -> "Variables":
        """These rows, coded as they are here, with new levels for some groupings."""
        result = Variables(self.frame.iloc[rows].reset_index(drop=True).assign(**groupings), ())
        result.values = {variable: values[rows] for variable, values in self.values.items()}
        result.levels = self.levels
        return result

    def factor(self, columns: tuple[str, ...]) -> Factor:
        if columns not in self._factors:
            level = combinations([pd.factorize(self.frame[name])[0] for name in columns])
            self._factors[columns] = Factor(level, count_levels(level))
        return self._factors[columns]

    def categories(self, term: Sequence[Variable]) -> Product:
        return tuple(variable for variable in term if variable in self.levels)

    def shape(self, categories: Product) -> tuple[int, ...]:
        return tuple(len(self.levels[variable]) for variable in categories)

    def cells(self, categories: Product) -> Ints:
        """Each rating's combination of these categories. The last varies fastest."""
        if not categories:
            return np.zeros(len(self.frame), np.intp)
        return np.ravel_multi_index([self.values[x] for x in categories], self.shape(categories))

    def cell_name(self, categories: Product, cell: int) -> str:
        places = np.unravel_index(cell, self.shape(categories))
        pairs = zip(categories, places, strict=True)
        return ", ".join(f"{x.label} = {self.levels[x][place]}" for x, place in pairs)

    def blocks(self, terms: Sequence[Product]) -> tuple[Block, ...]:
        """These terms, coded for a model that has no others. An intercept must be among them."""
        blocks: list[Block] = []
        for term in terms:
            earlier = [set(block.term) for block in blocks]
            if any(len(b.term) == 1 and b.indicators for b in blocks):
                earlier.append(set())  # a full set of indicators makes an intercept
            margins = {x: set(term) - {x} for x in self.categories(term)}
            lacking = (
                x
                for x, margin in margins.items()
                if not any(margin <= other if margin else not other for other in earlier)
            )
            blocks.append(Block(term, frozenset(lacking)))
        return tuple(blocks)

    def width(self, block: Block) -> int:
        categories = self.categories(block.term)
        return prod(len(self.levels[x]) - (x not in block.indicators) for x in categories)

    def columns(self, blocks: Sequence[Block], values: Values | None = None) -> Floats:
        """The blocks' columns side by side, for the ratings or for other values."""
        n = len(self.frame) if values is None else len(next(iter(values.values()), [0]))
        values, parts = self.values if values is None else values, [np.zeros((n, 0))]
        for block in blocks:
            columns = np.ones((n, 1))
            for variable in block.term:
                own = values[variable][:, None]
                if variable in self.levels:
                    own = self._codes(variable, block)[values[variable]]
                # The first variable's columns vary fastest, as in R.
                columns = (own[:, :, None] * columns[:, None, :]).reshape(n, -1)
            parts.append(columns)
        return np.hstack(parts)

    def _codes(self, variable: Variable, block: Block) -> Floats:
        identity = np.eye(len(self.levels[variable]))
        return identity if variable in block.indicators else identity[:, :-1] - identity[:, -1:]

    def names(self, block: Block) -> list[tuple[str, str]]:
        """Each column's name, as R gives it, and its meaning."""
        each = [list(self._names(variable, block)) for variable in block.term]
        joined = [pairs[::-1] for pairs in product(*each[::-1])]
        return [
            (":".join(x for x, _ in pairs) or label(()), " × ".join(x for _, x in pairs))
            for pairs in joined
        ]

    def _names(self, variable: Variable, block: Block) -> Iterator[tuple[str, str]]:
        name = variable.label
        if variable not in self.levels:
            yield name, f"per unit of {name}"
        elif variable in block.indicators:
            yield from ((name + level, f"{name} ({level})") for level in self.levels[variable])
        else:
            for n, level in enumerate(self.levels[variable][:-1], start=1):
                yield f"{name}{n}", f"{name} ({level} − mean)"


@dataclass(frozen=True)
class CodedModel:
    """A formula on some ratings. `spread` are the terms that also act on the log scale."""

    formula: Formula
    variables: Variables
    responses: Design
    link: str = "probit"
    thresholds: str = "flexible"
    spread: tuple[Product, ...] = ()

    @cached_property
    def fixed(self) -> tuple[Block, ...]:
        return self.variables.blocks([(), *self.formula.fixed])[1:]

    @cached_property
    def scale(self) -> tuple[Block, ...]:
        return self.variables.blocks([(), *self.spread])[1:]

    @cached_property
    def random(self) -> tuple[RandomBlocks, ...]:
        groups: list[tuple[RandomPart, tuple[Block, ...]]] = []
        for part in self.formula.random:
            blocks = self.variables.blocks(part.terms)
            groups += [(part, blocks)] if part.correlated else [(part, (x,)) for x in blocks]
        return tuple(RandomBlocks(f"term {n}", *group) for n, group in enumerate(groups))

    @cached_property
    def predictors(self) -> Product:
        """The variables of the fixed effects."""
        return tuple(dict.fromkeys(variable for term in self.formula.fixed for variable in term))

    @cached_property
    def categories(self) -> Product:
        """Those whose combinations are the conditions."""
        return self.variables.categories(self.predictors)

    @cached_property
    def numbers(self) -> Product:
        return tuple(variable for variable in self.predictors if variable not in self.categories)

    @cached_property
    def design(self) -> Design:
        variables = self.variables
        blocks = {*self.fixed, *self.scale, *(x for group in self.random for x in group.blocks)}
        predictors = {
            x.key: Predictor(variables.columns([x]), tuple(n for n, _ in variables.names(x)))
            for x in blocks
        }
        factors = {_key(x): variables.factor(x.factor) for x in self.formula.random}
        return replace(self.responses, factors=factors, predictors=predictors)

    @cached_property
    def spec(self) -> ModelSpec:
        fixed = [block.effect() for block in self.fixed]
        fixed += [Effect(block.key, "log scale") for block in self.scale]
        random = [
            Term(group.name, _key(group.part), tuple(block.effect() for block in group.blocks))
            for group in self.random
        ]
        return ModelSpec((Term("fixed", None, tuple(fixed)), *random), self.link, self.thresholds)


def _key(part: RandomPart) -> str:
    """A grouping's name in the design, which the names of its columns can't confuse."""
    return repr(sorted(part.factor))


def _transformed(variable: Variable, values: Floats) -> Floats:
    if variable.function == "log":
        if values.min() <= 0:
            template = "log() needs numbers above 0, but the column {column:name} has {least:g}."
            raise InputError("not_positive", template, column=variable.column, least=values.min())
        return np.log(values)
    if variable.function in ("center", "scale"):
        values = values - values.mean()
    return values / values.std(ddof=1) if variable.function == "scale" and values.any() else values
