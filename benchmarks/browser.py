"""How long a visitor waits, in Chromium: python benchmarks/browser.py

Each time runs from the visitor's action until the page has changed, as measured inside the page.
"""

import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright
from shiny.run import run_shiny_app

from likertnorms.core.data.simulated import simulate_ratings

APP = Path(__file__).resolve().parents[1] / "app.py"
REPEATS = 3
SEVEN_POINTS = (-2, -1.2, -0.4, 0.4, 1.2, 2)
STUDIES = {"81,120 ratings": (2704, 677, 30), "50,000 items": (50_000, 1000, 10)}

RAW, LATENT = "#norms-items-raw_mean_sd-image", "#norms-items-latent_mean_sd-image"
DETAIL, TABLE = "#norms-items-item_detail-image", "#norms-items-table-rows"
# Starts at the visitor's event, and stops in the frame after `done` first holds.
STOPWATCH = """([event, done]) => {
  const $ = (selector) => document.querySelector(selector);
  const marked = (figure) => Number($(figure + " canvas")?.dataset.marked);
  const before = { detail: $("DETAIL img")?.src, table: $("TABLE tbody tr") };
  window.watch = new Promise((started) =>
    document.addEventListener(event, started, { capture: true, once: true })
  ).then(async ({ timeStamp: start }) => {
    do await new Promise(requestAnimationFrame); while (!eval(done));
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
  });
}""".replace("DETAIL", DETAIL).replace("TABLE", TABLE)
FIRST_PLOT = f"$('{RAW} img')?.complete"
RESULTS = f"{FIRST_PLOT} && $('#norms-overview-items-link').href"
LIT = f"marked('{RAW}') > 0 && marked('{LATENT}') > 0 && $('.chip')"
CLOSE_UP = f"$('{DETAIL} img') && $('{DETAIL} img').src !== before.detail"
NEW_ROWS = f"$('{TABLE} tbody tr') !== before.table"


def timed(page: Page, event: str, action: Callable[[], object], done: str) -> float:
    page.evaluate(STOPWATCH, [event, done])
    action()
    return page.evaluate("window.watch")


def visit(page: Page, url: str, file: Path | None) -> dict[str, float]:
    page.goto(url)
    page.wait_for_function("() => window.Shiny?.shinyapp?.config?.sessionId")
    time.sleep(1)
    if file:
        upload = page.locator(".norms .landing input[type=file]")
        loading = {
            "upload to results": timed(
                page, "change", lambda: upload.set_input_files(file), RESULTS
            )
        }
    else:
        button = page.get_by_role("button", name="Try the example")
        loading = {"click to first plot": timed(page, "click", button.click, FIRST_PLOT)}
    page.wait_for_selector(f"{LATENT} canvas")
    return loading | exploring(page, "1234" if file else "spirit")


def exploring(page: Page, name: str) -> dict[str, float]:
    def afresh() -> None:
        page.get_by_label("Find items by name").fill("no such item")
        time.sleep(1)
        page.wait_for_function("() => !document.querySelector('[data-state=drawing]:not(:empty)')")
        page.wait_for_selector(f"{DETAIL} img")
        time.sleep(1)

    def brush() -> None:
        box = page.locator(f"{RAW} canvas").bounding_box()
        page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.1 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 0.6 * box["height"])
        page.mouse.up()

    # Two different rows, since an item's close-up is kept once it has been drawn.
    row, other = (page.locator(f"{TABLE} tbody tr").nth(n) for n in (2, 4))
    cases = {
        "search lights up both plots": (
            "input",
            lambda: page.get_by_label("Find items by name").fill(name),
            LIT,
        ),
        "brush lights up both plots and the table": ("pointerup", brush, f"{LIT} && {NEW_ROWS}"),
        "table row lights up both plots": ("click", row.click, LIT),
        "table row to redrawn close-up": ("click", other.click, CLOSE_UP),
        "sorting the table": (
            "click",
            page.get_by_role("button", name="latent_M", exact=True).click,
            NEW_ROWS,
        ),
    }
    seconds = {}
    for case, (event, action, done) in cases.items():
        afresh()
        seconds[case] = timed(page, event, action, done)
    return seconds


def main() -> None:
    print("| Study | What | Median (s) | Slowest (s) |\n|---|---|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as folder,
        run_shiny_app(APP, timeout_secs=120) as server,
        sync_playwright() as playwright,
    ):
        files: dict[str, Path | None] = {"the example": None}
        for n, (study, size) in enumerate(STUDIES.items()):
            files[study] = Path(folder, f"{n}.csv")
            simulate_ratings(*size, SEVEN_POINTS).frame.to_csv(files[study], index=False)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-gpu"],
        )
        for study, file in files.items():
            seconds = defaultdict(list)
            for _ in range(REPEATS):
                with browser.new_page(viewport={"width": 1366, "height": 1000}) as page:
                    page.set_default_timeout(600_000)
                    for case, took in visit(page, server.url, file).items():
                        seconds[case].append(took)
            for case, times in seconds.items():
                print(f"| {study} | {case} | {median(times):.2f} | {max(times):.2f} |", flush=True)


if __name__ == "__main__":
    main()
