"""A rule on one column of a table, such as `longest_run>=25`. It is never run as code."""

import operator
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...data.values import NO_ANSWER, fold, numbers
from ...findings import InputError, Remedy, phrase

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_EQUALITIES = ("=", "==", "!=")
_SYNTAX = re.compile(rf"\s*(.+?)\s*({'|'.join(_COMPARISONS)})\s*([^<>=\s].*?)\s*")
SHARES = ("completion", "share_unknown", "modal_share", "share_known")


@dataclass(frozen=True)
class Rule:
    text: str
    dimension: str | None  # the only one whose table it reads, if it names one
    column: str
    comparison: str
    value: str
    without: Mapping[str, Any]  # the change of settings that removes this rule

    def applies_to(self, dimension: str) -> bool:
        return self.dimension in (None, dimension)

    def matches(self, column: pd.Series) -> Bools:
        """The rows that meet the rule. An empty cell meets none."""
        column = self._typed(column)
        known = column.notna().to_numpy()
        if not pd.api.types.is_numeric_dtype(column):
            return known & self._matches_text(column.astype("str").fillna(""))
        # Rounded as in the CSV files, so that the rule agrees with the numbers that users see.
        values = column.to_numpy(float, na_value=np.nan).round(8)
        return known & _COMPARISONS[self.comparison](values, self._number())

    def check_usable(self, columns: Sequence[pd.Series], available: Collection[str]) -> None:
        """A rule with nothing to go on would pass for one that found nobody."""
        if not columns:
            like = get_close_matches(self.column, list(available), 1)
            hint = "; {like:names} may be meant" if like else ", only {available:list 30}"
            cause = "there is no column {column:name}" + hint
            raise self.unusable(cause, like=like, available=list(available))
        if all(column.isna().all() for column in columns):
            needs = ", as it needs {option.unknown}" if self.column == "share_unknown" else ""
            raise self.unusable("the column {column:name} is empty" + needs)
        texts = [one for one in map(self._typed, columns) if not pd.api.types.is_numeric_dtype(one)]
        values = list(dict.fromkeys(value for one in texts for value in one.dropna().unique()))
        if (
            texts
            and self.comparison in _EQUALITIES
            and self.column != "flags"
            and self._text not in values
        ):
            cause = "no row has {value:name} under {column:name}, only {values:names 10}"
            raise self.unusable(cause, values=values)

    def unusable(self, cause: str, **fields: Any) -> InputError:
        return _unusable(self.text, self.without, cause, **vars(self) | fields)

    def _typed(self, column: pd.Series) -> pd.Series:
        """Carried columns and items' names are text, even where they hold only numbers."""
        if pd.api.types.is_numeric_dtype(column) or self.comparison in _EQUALITIES:
            return column
        text = column.astype("str").fillna("")
        values = pd.Series(numbers(text.tolist()), column.index)
        return values if (values.notna() | text.map(fold).isin(NO_ANSWER)).all() else column

    @property
    def _text(self) -> str:
        return re.sub(r"""^(['"])(.*)\1$""", r"\2", self.value)

    def _matches_text(self, column: pd.Series) -> Bools:
        if self.comparison not in _EQUALITIES:
            raise self.unusable("{column:name} holds text, which takes only == or !=")
        if self.column == "flags":  # a row may have several
            same = ("; " + column + "; ").str.contains(f"; {self._text}; ", regex=False)
        else:
            same = column == self._text
        return same.to_numpy(bool) != (self.comparison == "!=")

    def _number(self) -> float:
        digits = self.value.removesuffix("%").replace("−", "-")
        number = pd.to_numeric(digits.strip(), errors="coerce")
        if not np.isfinite(number):
            raise self.unusable("{value:name} isn't a number, such as 25 or 0.8")
        number = round(float(number) / (100 if self.value.endswith("%") else 1), 8)
        if self.column in SHARES and not 0 <= number <= 1:
            raise self.unusable("{column:name} is a share from 0 to 1, such as 0.8 or 80%")
        return number


def parse_rules(setting: str, texts: Sequence[str], dimensions: Sequence[str] = ()) -> list[Rule]:
    rules = []
    for text in dict.fromkeys(texts):
        without = {setting: tuple(other for other in texts if other != text)}
        dimension = next((name for name in dimensions if text.startswith(f"{name}:")), None)
        parts = _SYNTAX.fullmatch(text if dimension is None else text[len(dimension) + 1 :])
        if parts is None or parts[1][-1] in "<>=":
            cause = "a rule is a column, a comparison and a value, such as completion<0.8"
            raise _unusable(text, without, cause)
        rules.append(Rule(text, dimension, parts[1], parts[2], parts[3], without))
    return rules


def _unusable(text: str, without: Mapping[str, Any], cause: str, /, **fields: Any) -> InputError:
    used = {name: value for name, value in fields.items() if "{" + name + ":" in cause}
    return InputError(
        "unusable_rule",
        "The rule {rule:name} can't be used: {cause}.",
        remedies=[Remedy("Go on without this rule", without)],
        rule=text,
        cause=phrase(cause, **used),
    )
