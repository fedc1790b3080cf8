import importlib
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def benchmark():
    """Imports one of the questionnaire's benchmarks, whose designs the tests share."""

    def imported(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
            return importlib.import_module(f"questionnaire_{name}")

    return imported


@pytest.fixture(scope="session")
def designs(benchmark):
    return benchmark("designs")
