"""Two cards of the Items tab: the items that differ between groups, and rules that drop items."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.group_differences import group_differences
from likertnorms.core.analysis.norms.review import item_rule_columns, preview_item_rule
from likertnorms.core.export.norms.codebook import DIFFERENCE_COLUMNS, item_meanings

from ..download import download_ui, serve_file
from ..form import setting
from ..review.rules import Rules, rules_server, rules_ui
from ..table import table_server, table_ui
from ..widgets import SMALL, advanced, card, verdict
from ..wiring import ready
from .results import Results
from .views import explained


@module.ui
def differences_ui() -> Tag:
    return ui.output_ui("panel")


@module.server
def differences_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    found = reactive.calc(lambda: group_differences(results.norms()))
    table_server("table", lambda: ready(found()).table, lambda: DIFFERENCE_COLUMNS)
    serve_file("file", lambda: results.file("Differing items"))

    @render.ui
    def panel() -> TagChild:
        if (differences := found()) is None:
            return None
        verdicts = [verdict(one) for one in differences.verdicts]
        return card(
            "Items that differ between groups",
            TagList(*verdicts[:6], advanced("More pairs", *verdicts[6:]) if verdicts[6:] else None),
            table_ui("table", "items that differ") if len(differences.table) else None,
            corner=download_ui("file", "Download the differences", SMALL),
        )


def item_rules_ui(id: str) -> Tag:
    about = "An item that meets a rule is left out of the fit, and keeps its row with no norms."
    return advanced(
        "Leave out items by a rule", tags.p(about, class_="explanation"), rules_ui(id, "item")
    )


def serve_item_rules(id: str, results: Results) -> None:
    def counts() -> dict[str, int]:
        return {step.rule: step.items for step in results.screened().flow.of_kind("item rule")}

    rules = Rules(
        noun="item",
        texts=lambda: results.analysis().drop_item_if,
        set=setting(results.change, "drop_item_if"),
        columns=lambda: explained(
            item_rule_columns(results.norms()), item_meanings(results.norms())
        ),
        counts=counts,
        preview=lambda text: partial(preview_item_rule, results.fit.result(), text),
    )
    rules_server(id, rules)
