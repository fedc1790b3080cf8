import importlib
from pathlib import Path

import pytest

from likertnorms.hosting import jobs

HERE = Path(__file__).parent


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def helper():
    """Imports a module from this folder or from benchmarks/, so that workers can import it too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(HERE)
        patch.syspath_prepend(HERE.parents[1] / "benchmarks")
        jobs.close()  # workers take their path as they start
        yield importlib.import_module
        jobs.close()
