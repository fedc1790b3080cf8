"""Model formulas in lme4's syntax. A formula is parsed into terms, and none of it is ever run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ..findings import InputError

FUNCTIONS = ("factor", "center", "scale", "log")
LONGEST, MOST_TOKENS, MOST_TERMS = 5_000, 400, 255
_PRECEDENCE = {"~": 0, "|": 1, "||": 1, "+": 2, "-": 2, "*": 3, "/": 3, ":": 4, "^": 5}
_PLAIN_NAME = r"[^\W\d_][\w.]*"
_CALL = re.compile(rf"(?:as\.)?(\w+)\(\s*(?:({_PLAIN_NAME})|`([^`]+)`)\s*\)")


class Variable(NamedTuple):
    """A column, as it is or under one of `FUNCTIONS`."""

    column: str
    function: str = ""

    @property
    def label(self) -> str:
        """Its name in results, which gives the function only if that changes the unit."""
        return (
            f"{self.function}({self.column})" if self.function in ("scale", "log") else self.column
        )

    def __str__(self) -> str:
        name = backquoted(self.column)
        return f"{self.function}({name})" if self.function else name


Product = tuple[Variable, ...]  # a main effect or an interaction; the empty one is the intercept


@dataclass(frozen=True)
class RandomPart:
    """`(terms | factor)`. With `||`, effects correlate only within a term."""

    factor: tuple[str, ...]  # the columns whose combinations are its levels
    terms: tuple[Product, ...]
    correlated: bool = True

    @property
    def name(self) -> str:
        return ":".join(self.factor)

    def __str__(self) -> str:
        slopes = [term for term in self.terms if term]
        terms = " + ".join(["1" if () in self.terms else "0", *_sum(slopes)])
        factor = ":".join(map(backquoted, self.factor))
        return f"({terms} {'|' if self.correlated else '||'} {factor})"


@dataclass(frozen=True)
class Formula:
    response: str
    fixed: tuple[Product, ...]  # the thresholds stand in for an intercept
    random: tuple[RandomPart, ...] = ()

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those of the fixed effects, and then any that only the random slopes have."""
        terms = (*self.fixed, *(term for part in self.random for term in part.terms))
        return tuple(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def factors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for part in self.random for column in part.factor))

    def __str__(self) -> str:
        right = " + ".join([*(_sum(self.fixed) or ["1"]), *map(str, self.random)])
        return f"{backquoted(self.response)} ~ {right}"


def label(term: Product) -> str:
    return ":".join(variable.label for variable in term) or "(Intercept)"


def backquoted(name: str) -> str:
    return name if re.fullmatch(_PLAIN_NAME, name) else f"`{name}`"


def ordered(terms: Iterable[Product]) -> tuple[Product, ...]:
    """Each term once, by its number of variables, as R orders them."""
    distinct: dict[frozenset[Variable], Product] = {}
    for term in terms:
        distinct.setdefault(frozenset(term), term)
    return tuple(sorted(distinct.values(), key=len))


@lru_cache(maxsize=32)
def parse_formula(text: str) -> Formula:
    """Raises InputError for anything but columns, `FUNCTIONS` and lme4's operators."""
    tree = _tree(text)
    if _symbol(tree) != "~" or _symbol(tree.args[0]) or tree.args[0].kind.value != "name":
        raise _refusal("it must begin with the column of ratings and ~, as in rating ~ a*b")
    random: list[RandomPart] = []
    if _symbol(tree.args[1]) in ("|", "||"):
        raise _misplaced("|")
    terms = _in_order(_terms(tree.args[1], [()], random), tree.args[1])
    if () not in terms:
        raise _refusal("the thresholds are the model's intercept, so it can't be taken out")
    return Formula(tree.args[0].token, terms[1:], tuple(dict.fromkeys(random)))


def _sum(terms: Iterable[Product]) -> list[str]:
    """Terms as text, with a*b for a + b + a:b."""
    left = {frozenset(term): term for term in terms}
    every, words = set(left), []
    for term in sorted(left.values(), key=len, reverse=True):
        if frozenset(term) in left:
            within = [key for key in every if key <= set(term)]
            crossed = len(within) == 2 ** len(term) - 1
            words.append((term, ("*" if crossed else ":").join(map(str, term))))
            for key in within if crossed else ():
                left.pop(key, None)
    return [text for term, text in sorted(words, key=lambda word: ":" in word[1])]


def _tree(text: str) -> Any:
    # formulaic is slow to import. Only its tokenizer and its parser are used, and they run nothing.
    from formulaic.errors import FormulaParsingError
    from formulaic.parser.algos import tokenize, tokens_to_ast
    from formulaic.parser.types import Operator, OperatorResolver

    class Operators(OperatorResolver):
        @property
        def operators(self) -> list[Operator]:
            return [
                Operator(symbol, arity=2, precedence=precedence, associativity="left")
                for symbol, precedence in _PRECEDENCE.items()
            ]

    if len(text) > LONGEST:
        raise _refusal("it is longer than {most:,} characters", most=LONGEST)
    try:
        tokens = list(tokenize(text))
        if len(tokens) > MOST_TOKENS:
            raise _refusal("it has more than {most} names and signs", most=MOST_TOKENS)
        if any(token.kind.value == "context" and token.token in "[]" for token in tokens):
            raise _refusal("it has a square bracket")
        return tokens_to_ast(tokens, Operators())
    except FormulaParsingError as error:
        cause = re.sub(r"\x1b\[[\d;]*m|[⧛⧚]", "", str(error)).partition("\n")[0].rstrip(".")
        raise _refusal("{cause}", cause=cause[:1].lower() + cause[1:]) from None


def _symbol(node: Any) -> str | None:
    return node.operator.symbol if hasattr(node, "operator") else None


def _in_order(terms: Iterable[Product], node: Any) -> tuple[Product, ...]:
    """As in R, an interaction's variables stand in the order in which the formula names them."""

    def named(node: Any) -> Iterator[Variable]:
        if _symbol(node) not in (None, "|", "||"):
            yield from (variable for part in node.args for variable in named(part))
        elif not _symbol(node) and node.kind.value != "value":
            yield _variable(node)

    return ordered(tuple(sorted(term, key=list(named(node)).index)) for term in terms)


def _terms(node: Any, start: list[Product], random: list[RandomPart] | None) -> list[Product]:
    """A sum's terms, added to `start`. Its random parts go in `random`, where they are allowed."""
    steps = []
    while _symbol(node) in ("+", "-"):
        steps.append((_symbol(node), node.args[1]))
        node = node.args[0]
    terms = start
    for sign, part in reversed([*steps, ("+", node)]):
        if _symbol(part) in ("|", "||") and random is not None and sign == "+":
            random += _random_parts(part)
            continue
        found: list[Product] = [()]
        if not _symbol(part) and part.token == "0":
            sign = "-" if sign == "+" else "+"
        else:
            found = _terms(part, [], random) if _symbol(part) in ("+", "-") else _product(part)
        gone = {frozenset(term) for term in found}
        terms = [*terms, *found] if sign == "+" else [t for t in terms if frozenset(t) not in gone]
        terms = _limited(terms)
    return terms


def _product(node: Any) -> list[Product]:
    if not (symbol := _symbol(node)):
        return [()] if str(node) == "1" else [(_variable(node),)]
    if symbol in ("~", "|", "||"):
        raise _misplaced(symbol)
    left = _terms(node.args[0], [], None)
    if symbol == "^":
        if not re.fullmatch("[1-9]", str(node.args[1])):
            raise _refusal("^ takes a whole number, as in (a + b + c)^2")
        terms = left
        for _ in range(int(str(node.args[1])) - 1):
            terms = _crossed(terms, left)
        return terms
    right = _terms(node.args[1], [], None)
    if symbol == "/":
        return [*left, *_crossed([sum(left, ())], right)]
    return [*(left + right if symbol == "*" else []), *_crossed(left, right)]


def _crossed(left: list[Product], right: list[Product]) -> list[Product]:
    return _limited(tuple(dict.fromkeys(a + b)) for a in left for b in right)


def _limited(terms: Iterable[Product]) -> list[Product]:
    if len(distinct := ordered(terms)) > MOST_TERMS:
        raise _refusal("it has more than {most} terms", most=MOST_TERMS)
    return list(distinct)


def _random_parts(node: Any) -> Iterator[RandomPart]:
    terms = _in_order(_terms(node.args[0], [()], None), node.args[0])
    for factor in _terms(node.args[1], [], None):
        if not terms or not factor:
            raise _refusal("a random part needs an effect before its | and a column after it")
        columns = tuple(variable.column for variable in factor)
        yield RandomPart(columns, terms, _symbol(node) == "|")


def _variable(token: Any) -> Variable:
    if token.kind.value == "name":
        return Variable(token.token)
    call = _CALL.fullmatch(token.token)
    if not call or call[1] not in FUNCTIONS:
        raise _refusal(
            "{part:name} is not a column, nor {functions:list or} of one. Put anything else in a "
            "column of its own, and a name with spaces or signs between backticks",
            part=token.token,
            functions=[f"{name}()" for name in FUNCTIONS],
        )
    return Variable(call[2] or call[3], call[1])


def _misplaced(symbol: str) -> InputError:
    return _refusal(
        "{symbol} is out of place. Random effects are added in brackets after the predictors, as "
        "in rating ~ a + (1 + a | participant)",
        symbol=symbol,
    )


def _refusal(cause: str, /, **fields: Any) -> InputError:
    template = "The formula can't be read: " + cause + "."
    return InputError("bad_formula", template, asks="formula", **fields)
