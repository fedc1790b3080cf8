"""One app server for the whole run, and Chromium from PATH."""

import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from shiny.run import run_shiny_app

APP = Path(__file__).resolve().parents[2] / "app.py"
PATIENCE = 60_000  # ms: timings belong to the benchmarks
BUSY = """() => document.documentElement.classList.contains("shiny-busy") ||
  [...document.querySelectorAll("[data-busy], .figure-output[data-state=drawing]")].some((one) => {
    const { top, bottom, width } = one.getBoundingClientRect();
    return width > 0 && top < innerHeight && bottom > 0;
  })"""

expect.set_options(timeout=PATIENCE)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Browser tests go last: Playwright leaves an event loop running, and others need their own."""
    items.sort(key=lambda item: Path(__file__).parent in item.path.parents)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    return browser_type_launch_args | {"executable_path": path, "args": quiet}


@pytest.fixture(scope="session")
def app_url(browser):
    with run_shiny_app(APP, timeout_secs=120) as server:
        yield server.url


@pytest.fixture
def app(page, app_url):
    """A page with the app open and connected. A script error or an outside request fails it."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    own = (app_url, "data:", "blob:")
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    page.set_default_timeout(PATIENCE)
    page.goto(app_url)
    page.evaluate("Shiny.initializedPromise.then(() => true)")
    yield page
    assert faults == []


@pytest.fixture
def settle():
    """Wait until nothing in view has been running or drawing for a few looks in a row."""

    # Not wait_for_function: in older Playwrights it uses eval, which the app's pages forbid.
    def wait(page):
        assert page.evaluate(f"""async () => {{
          for (let looks = 0, calm = 0; looks < 1500; looks++) {{
            if ((calm = ({BUSY})() ? 0 : calm + 1) > 4) return true;
            await new Promise((next) => setTimeout(next, 80));
          }}
        }}""")

    return wait


@pytest.fixture
def check(settle):
    """No output is in error, the session lives, and axe finds nothing serious."""

    def check(page):
        settle(page)
        broken = ".shiny-output-error, .figure-output[data-state=failed], #disconnected"
        assert page.locator(broken).filter(visible=True).all_inner_texts() == []
        found = Axe().run(page).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], node["html"]) for one in serious for node in one["nodes"]] == []

    return check


@pytest.fixture
def download():
    """Click the link with this name, and give the file's name and bytes."""

    def download(page, name):
        with page.expect_download() as started:
            page.get_by_role("link", name=name, exact=True).click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    return download


@pytest.fixture
def interruptions():
    """Two ways to lose a session: reload the page, and cut its connection."""
    kept = "(async () => { while (unkept.size) await new Promise((on) => setTimeout(on, 20)); })()"

    def reload(page):
        page.evaluate(kept)
        page.reload()

    def cut(page):
        page.evaluate(kept)
        with page.expect_event("load"):
            page.evaluate("Shiny.shinyapp.$socket.close()")

    return reload, cut
