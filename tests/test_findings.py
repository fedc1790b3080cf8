"""Findings are data, and each interface words them in its own way."""

import pickle

import pytest

from likertnorms.core.findings import InputError, Remedy, caution, note, phrase
from likertnorms.core.settings.option import flag


@pytest.mark.parametrize(
    ("template", "value", "words"),
    [
        ("{x:name}", " a\n b ", "'a b'"),
        ("{x:names 2 or}", ["a", "b", "c", "d"], "'a', 'b' or 2 more"),
        ("{x:list}", [phrase("{n:,}", n=1000), "b"], "1,000 and b"),
        ("{x:count person/people} {x:is/are}", 1, "1 person is"),
        ("{x:count rating} {x:is/are}", 2704, "2,704 ratings are"),
        ("{x:signed}", -0.254, "−0.25"),
        ("{x}", "{option.link} {0}", "{option.link} {0}"),
    ],
)
def test_the_formats(template, value, words):
    assert note("code", template, x=value).text == words


def test_each_interface_names_a_setting_in_its_own_way():
    finding = caution("code", "Give {option.header_row}, not {x:options}.", x={"link": "logit"})
    assert finding.text == "Give `header_row`, not `link='logit'`."
    assert finding.worded(flag) == "Give --header-row, not --link=logit."


def test_an_error_crosses_between_processes_whole():
    remedies = [Remedy("Use 'b'", {"rating": "b"})]
    error = InputError("code", "No {x:name}.", remedies=remedies, asks="rating", x="a")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.finding, str(copy)) == (InputError, error.finding, "No 'a'.")
    assert copy.__notes__ == ["Use 'b': rating='b'"]
