import pytest
from hypothesis import given
from hypothesis import strategies as st

from likertnorms.core.findings import InputError
from likertnorms.core.settings.effects_formula import label, parse_formula


@pytest.mark.parametrize(
    ("right", "terms"),
    [  # as R's terms() gives them
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        ("a*b*c - a:b:c - c:a", "a b c a:b b:c"),
        ("a/b/c", "a a:b a:b:c"),
        ("(a + b)/c", "a b a:b:c"),
        ("1 + a:b + b + a + a", "b a a:b"),
        ("log(x) + as.factor(`my column`) + scale( z )", "log(x) my column scale(z)"),
    ],
)
def test_operators_mean_what_they_do_in_r(right, terms):
    assert " ".join(map(label, parse_formula(f"y ~ {right}").fixed)) == terms


def test_random_parts():
    formula = parse_formula("y~a+(a*b||p)+(0+a|school/class)+(a-1|`item id`)+(1|p:i)")
    assert str(formula) == (
        "y ~ a + (1 + a*b || p) + (0 + a | school) + (0 + a | school:class) + (0 + a | `item id`) "
        "+ (1 | p:i)"
    )


@pytest.mark.parametrize(
    "text",
    [
        "a + b",
        "y ~",
        "y ~ a b",
        "y ~ 0 + a",
        "y ~ a + 1 | p",
        "y ~ a + (1 | p",
        "y ~ `a",
        "y ~ a*(1 | p)",
        "y ~ a + (0 | p)",
        "y ~ a + I(a^2)",
        "y ~ a + {1 + 1}",
        "y ~ a + log(a + 1)",
        "y ~ a ~ b",
        "y ~ a^b",
        "y ~ a + 2",
        "y ~ a %in% b",
        "y ~ " + "*".join("abcdefghijklmnopqrstuvwx"),
        "y ~ " + ":".join("a" * 990),
        "y ~ " + "+".join(["a"] * 5000),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="The formula can't be read"):
        parse_formula(text)


def test_a_formula_is_never_run(tmp_path):
    mark = tmp_path / "mark"
    for call in (f"open({str(mark)!r}, 'w')", f"log(open({str(mark)!r}, 'w'))"):
        with pytest.raises(InputError):
            parse_formula(f"y ~ a + {call}")
    assert not mark.exists()


_sums = st.recursive(
    st.sampled_from(["a", "b", "log(c)", "`d e`"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*:/"), inner),
    max_leaves=6,
)


@given(_sums, _sums)
def test_the_formula_that_we_show_is_the_one_that_was_read(fixed, slopes):
    def sets(formula):
        parts = [formula.fixed, *(part.terms for part in formula.random)]
        return [{frozenset(term) for term in terms} for terms in parts]

    formula = parse_formula(f"y ~ {fixed} + ({slopes} | p)")
    assert sets(parse_formula(str(formula))) == sets(formula)


@given(st.text("ab~+-*:/^|() `01{}[]%'.,\\", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        assert parse_formula(f"y ~ {text}").response == "y"
    except InputError as error:
        assert error.finding.text.startswith("The formula can't be read")  # noqa: PT017
