import os
from pathlib import Path

import pytest
from hypothesis import settings

from likertnorms.core import score_questionnaire
from likertnorms.core.analysis.norms.review import reviewed_norms
from likertnorms.core.data.study import read_study
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.example_questionnaire import example_answers, example_key

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which isn't part of the project."""
    default = Path(__file__).resolve().parents[2] / "shared"
    folder = Path(os.environ.get("LIKERTNORMS_SHARED", default))
    if not (folder / "data").is_dir():
        pytest.skip("no folder of real data; name one in LIKERTNORMS_SHARED")
    return folder


@pytest.fixture(scope="session")
def review():
    def review(frame, **options):
        options = {"scale": f"1..{max(frame['rating'].max(), 2)}", "duplicates": "keep"} | options
        study = read_study(frame, Settings(**options))
        return reviewed_norms(study.dimensions[0], study.settings)

    return review


@pytest.fixture
def answers():
    return example_answers()


@pytest.fixture
def key():
    return example_key()


@pytest.fixture(scope="session")
def scores():
    return score_questionnaire(example_answers(), example_key(), group="site")
