import os
from pathlib import Path

import pytest
from hypothesis import settings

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
