"""What one cell's text means: a number, a numbered label, or no answer."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Floats
from .grid import TEXT

NO_ANSWER = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "#null!", "<na>", "undefined"})
# Among numbers these mean no answer too; among labels they may be points of the scale.
NO_NUMBER = frozenset({"none", ".", "-", "–", "—", "[]"})
# In the same order of languages, as spreadsheets write them
FALSE = ("false", "falsch", "faux", "falso", "falso", "onwaar")
TRUE = ("true", "wahr", "vrai", "verdadero", "vero", "waar")
# Numbers that are often codes for something other than a rating
CODES = frozenset({-9999, -999, -99, -98, -88, -77, -66, -9, -8, -7, -1, 9, 99, 999, 9999})
OFF_SCALE = re.compile(
    r".*\b(do ?n[o']?t know|not applicable|n/a|no answer|prefer not|no opinion|refused|missing"
    r"|can[' ]?(no)?t (say|rate|judge)|does ?n[o']?t apply|not answered|never heard"
    r"|wei(ss|ß) nicht|keine angabe|nicht beantwortet|ne sais pas|no sabe|weet (ik )?niet)\b.*"
)

LONGEST_NUMBER = 80  # characters
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,2})?"
# '5 and ="5" from spreadsheets, 50%, and {"Q0":5} from jsPsych's surveys
_WRAPPED = re.compile(rf"""(?:'|="|\{{"[^"]*": ?"?)?({_NUMBER})(?: ?%|"?\}}|")?""")
_WHOLE = r"[-+]?\d{1,3}"
# "1 - very abstract", "very concrete (5)", "very concrete = 5"
_ANCHORS = (
    re.compile(rf"[(\[]?(?P<number>{_WHOLE})%?\s*[-–—=:.,)\](\[]+\s*(?P<words>[^\W\d]\D*?)[)\]]?"),
    re.compile(rf"(?P<words>[^\W\d]\D*?)\s*(?:[(\[=:]|[-–—] )\s*(?P<number>{_WHOLE})%?[)\]]?"),
)
# "1 Never" and "Always 5", but also "2 weeks" and "under 5"
_LOOSE_ANCHORS = (
    re.compile(rf"(?P<number>{_WHOLE})%?\s+(?P<words>[^\W\d]\D*)"),
    re.compile(rf"(?P<words>[^\W\d]\D*?)\s+(?P<number>{_WHOLE})%?"),
)


def fold(text: str) -> str:
    """An answer without its case, spacing and typography."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(text.replace("’", "'").replace("−", "-").split())


def number(text: str) -> float | None:
    """A number with either decimal mark, as typed or as software wraps it."""
    if len(text) > LONGEST_NUMBER or not (
        found := _WRAPPED.fullmatch(fold(text).replace("–", "-"))
    ):
        return None
    return round(float(found[1].replace(",", ".")), 10) + 0.0


def numbers(texts: Sequence[str] | pa.Array) -> Floats:
    """A column's distinct texts as numbers, or NaN. Beside 980, both 4,250 and 4.250 are 4250."""
    texts = pa.array(texts, TEXT)
    values = _many_numbers(texts) if len(texts) > 30 else _each_number(texts)
    is_whole = values == values.round()
    if np.count_nonzero(is_whole & (values > 100) & (values < 999)) > 1:
        grouped = _like(texts, "^[1-9][0-9]{0,2}([,. '’\u00a0\u202f][0-9]{3})+$")
        if grouped.any() and np.all(grouped | is_whole | np.isnan(values)):
            digits = pc.replace_substring_regex(texts.filter(grouped), "[^0-9]", "")
            values[grouped] = digits.cast(pa.float64())
    return values


def _each_number(texts: pa.Array) -> Floats:
    return np.array([number(text) for text in texts.to_pylist()], float)


def _many_numbers(texts: pa.Array) -> Floats:
    """The same, but quick for millions of response times or sentences."""
    values = np.full(len(texts), np.nan)
    is_short = pc.utf8_length(texts).to_numpy() <= LONGEST_NUMBER
    is_plain = is_short & _like(texts, "^-?[0-9]+([.,][0-9]+)?$")
    plain = pc.replace_substring(texts.filter(is_plain), ",", ".").cast(pa.float64())
    values[is_plain] = plain.to_numpy().round(10) + 0.0
    if (rest := is_short & ~is_plain).any():
        rest[rest] = _like(texts.filter(rest), r"\pN")  # those with any digit
        values[rest] = _each_number(texts.filter(rest))
    return values


def _like(texts: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def anchor(text: str, among_numbers: bool) -> tuple[float, str] | None:
    """The number and the words of a numbered label."""
    text = " ".join(text.replace("−", "-").split())
    if len(text) > 200:
        return None
    for pattern in _ANCHORS + _LOOSE_ANCHORS:
        found = pattern.fullmatch(text)
        if found and (pattern in _ANCHORS or among_numbers or found["words"][0].isupper()):
            return float(found["number"]), found["words"]
    return None


def written(value: float) -> str:
    return f"{value + 0.0:.10g}"


def matches(texts: Sequence[str], codes: Sequence[str]) -> Bools:
    """Which texts are one of these codes, in any case or as a number. An empty code is also NA."""
    if not codes:
        return np.zeros(len(texts), bool)
    words = {fold(code) for code in codes}
    words |= NO_ANSWER if "" in words else set()
    found = np.array([fold(text) in words for text in texts], bool)
    as_numbers = [value for code in codes if (value := number(code)) is not None]
    return found | np.isin(numbers(texts), as_numbers) if as_numbers else found
