import pytest

from likertnorms.core import score_questionnaire
from likertnorms.core.data.example_questionnaire import example_answers, example_key


@pytest.fixture
def answers():
    return example_answers()


@pytest.fixture
def key():
    return example_key()


@pytest.fixture(scope="session")
def scores():
    return score_questionnaire(example_answers(), example_key(), group="site")
