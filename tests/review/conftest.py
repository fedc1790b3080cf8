import pytest

from likertnorms.core.analysis.review import reviewed_norms
from likertnorms.core.data.reading import read_study
from likertnorms.core.settings import Settings


@pytest.fixture(scope="session")
def review():
    def review(frame, **options):
        options = {"scale": f"1..{max(frame['rating'].max(), 2)}", "duplicates": "keep"} | options
        study = read_study(frame, Settings(**options))
        return reviewed_norms(study.dimensions[0], study.settings)

    return review
