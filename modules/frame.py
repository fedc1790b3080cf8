"""What surrounds every page: the name, the list of pages, the theme, and the files in www/."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from htmltools import HTMLDependency, Tag, TagChild, tags
from shiny import ui

from .widgets import message

WWW = Path(__file__).resolve().parents[1] / "www"


def when_opened(title: str, page: TagChild) -> Any:
    """A page that joins the document only when it is opened (www/app.js), for a quicker start."""
    return ui.nav_panel(title, tags.template(page))


def frame(*pages: Any) -> Tag:
    assets = HTMLDependency(
        "likertnorms",
        version("likertnorms"),
        source={"subdir": str(WWW)},
        script=[{"src": path.name} for path in sorted(WWW.glob("*.js"))],
        stylesheet=[{"href": path.name} for path in sorted(WWW.glob("*.css"))],
    )
    logo = f"{assets.source_path_map()['href']}/logo.svg"
    lost = message(
        "The connection to likertnorms was lost.",
        tags.p("This page comes back with your analysis once it answers again.", data_kept="true"),
        tags.p("This browser couldn't keep your data, so load them again.", data_kept="false"),
        tags.a("Reload the page", href="", class_="btn btn-primary"),
        kind="caution",
    )
    return ui.page_bootstrap(
        ui.head_content(tags.link(rel="icon", href=logo)),
        ui.busy_indicators.use(spinners=False, pulse=False, fade=False),
        tags.main(
            tags.div(
                tags.img(src=logo, alt="", width=26), tags.span("likertnorms"), class_="brand"
            ),
            ui.navset_underline(*pages, id="page"),
            ui.input_dark_mode(),
            class_="shell",
        ),
        tags.div(lost, id="disconnected", hidden=True),
        assets,
        title="likertnorms",
        lang="en",
    )
