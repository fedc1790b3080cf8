import pytest


@pytest.fixture(autouse=True)
def own_lock(monkeypatch):
    """Shiny's one lock belongs to the first event loop that waits on it. Each test has its own."""
    monkeypatch.setattr("shiny.reactive._core._reactive_environment._lock", None)
