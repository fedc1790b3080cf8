"""The tabs that show an analysis of effects: its findings, conditions, model and raters."""

from functools import partial

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.effects.verdicts import effect_verdicts, model_verdicts
from likertnorms.core.analysis.verdict import Verdict
from likertnorms.core.export.effects.r_script import r_script
from likertnorms.core.export.publication import ResultFile, meaning
from likertnorms.core.export.screening import flow_file
from likertnorms.core.plots.effects.catalogue import EFFECTS_PLOTS
from likertnorms.core.settings.model import LINKS, STRUCTURES
from likertnorms.core.words import signed

from ..download import download_ui, serve_file
from ..figure import figure_ui, figures_server
from ..form import Form, render_form
from ..review.check_items import check_items_server, check_items_ui
from ..review.screening import Screening, chosen_server, chosen_ui, screening_server, screening_ui
from ..selection import Selection, selection_server, selection_ui
from ..table import table_server, table_ui
from ..widgets import SMALL, actions, advanced, aside, card, grid, small_table, stat, stats, verdict
from .results import Results

# A setting's label, its explanation, and its values with their names.
SWITCHES: dict[str, tuple[str, str, dict]] = {
    "link": (
        "Link",
        "The shape of the latent noise. Under logit, effects are log odds ratios.",
        {name: name for name in LINKS},
    ),
    "thresholds": (
        "Thresholds",
        "Flexible assumes nothing about the steps between responses.",
        {name: name for name in STRUCTURES},
    ),
    "spread": (
        "Spread",
        "Whether raters disagree more in some conditions than in others.",
        {"auto": "check", "equal": "equal", "unequal": "unequal"},
    ),
    "plain": (
        "Tests",
        "Wald's tests are those of R's clmm, and find too much in small studies.",
        {False: "small-sample", True: "Wald's"},
    ),
    "level": (
        "Intervals",
        "The tests' level follows: 95% goes with p < .05.",
        {0.9: "90%", 0.95: "95%", 0.99: "99%"},
    ),
}
UNREMARKABLE = ("equal_spread", "spread_unchecked")  # told in the Model tab only
# What a table's file has, and the screen leaves out
IN_FILE_ONLY = ["first", "second", "se_adjusted", "t", "latent_M_se", "typical_rating"]


def figure(name: str) -> Tag:
    return figure_ui(name, EFFECTS_PLOTS[name])


def serve_figures(results: Results, *names: str, selection: Selection | None = None) -> None:
    plots = (EFFECTS_PLOTS[name] for name in names)
    figures_server(plots, results.effects, results.stem, selection)


def table_card(label: str, about: str, title: str | None = None) -> Tag:
    """The card of the result file with this label."""
    id, name = label.lower().replace(" ", "_"), (title or label).lower()
    download = download_ui(f"{id}_file", f"Download the {name}", SMALL)
    return card(title or label, table_ui(id, name), explanation=about, corner=download)


def serve_table(results: Results, label: str, selection: Selection | None = None) -> None:
    id, file = label.lower().replace(" ", "_"), reactive.calc(lambda: results.file(label))

    @reactive.calc
    def frame() -> pd.DataFrame:
        shares = [f"p_{name}" for name in results.effects().ratings.scale.labels]
        table = file().made().drop(columns=[*IN_FILE_ONLY, *shares], errors="ignore")
        return table.dropna(axis=1, how="all")

    def explanations() -> dict[str, str]:
        return {name: meaning(name, file().meanings) for name in frame()}

    table_server(id, frame, explanations, selection)
    serve_file(f"{id}_file", file)


@module.ui
def findings_ui(predictors: TagChild) -> TagList:
    findings = card("What moves the ratings", ui.output_ui("verdicts")).add_class("findings")
    return TagList(
        tags.div(predictors, findings, class_="choosing mends"),
        figure("interaction"),
        figure("main_effects"),
        table_card("Tests", "Each term is tested given all the others."),
    )


@module.server
def findings_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    serve_figures(results, "interaction", "main_effects")
    serve_table(results, "Tests")

    @render_form
    def verdicts(form: Form) -> TagChild:
        if not results.has_predictors():
            return aside(
                "Tick what may move the ratings: the conditions, features of the items or the "
                "raters, or the trials' order. The random effects follow from your design."
            )
        if results.failed():
            return aside("There are no results. The message above says why, and what to do next.")
        effects = results.effects()
        weighty = [x for x in model_verdicts(effects) if x.code not in UNREMARKABLE]
        return _verdicts(form, results, [*effect_verdicts(effects), *weighty])


def _verdicts(form: Form, results: Results, found: list[Verdict]) -> TagList:
    def remedies(one: Verdict) -> Tag | None:
        buttons = [form.button(x.label, partial(results.change, **x.change)) for x in one.remedies]
        return actions(*buttons).add_class("mb-3") if buttons else None

    return TagList(*((verdict(one), remedies(one)) for one in found))


@module.ui
def conditions_ui() -> TagList:
    return TagList(
        table_card(
            "Conditions", "Raw means, latent means, and the ratings that the model expects."
        ),
        figure("responses"),
        table_card("Contrasts", "Differences on the latent scale, overall and as simple effects."),
    )


@module.server
def conditions_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    serve_table(results, "Conditions")
    serve_table(results, "Contrasts")
    serve_figures(results, "responses")


@module.ui
def model_ui() -> TagList:
    about = "It reads the file of trials, which is in the Publish tab and in the report."
    return TagList(
        card("Model", ui.output_ui("switches")).add_class("mends"),
        card(
            "Summary of the fit",
            ui.output_ui("numbers"),
            ui.output_ui("checks"),
            advanced("Thresholds", ui.output_ui("thresholds")),
        ),
        table_card("Coefficients", "Categories are sum-coded, as by R's contr.sum."),
        grid(
            card("Random effects", ui.output_ui("random")),
            card(
                "The same model in R",
                ui.output_ui("script"),
                explanation=about,
                corner=download_ui("script_file", "Download the script", SMALL),
            ),
        ),
    )


@module.server
def model_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    serve_table(results, "Coefficients")
    serve_file("script_file", partial(results.file, "Script"))
    chosen = results.analysis.only(list(SWITCHES))

    @render_form
    def switches(form: Form) -> Tag:
        def switch(name: str) -> Tag:
            now = getattr(chosen(), name)
            return form.segments(*SWITCHES[name], now, lambda x: results.change(**{name: x}))

        return tags.div(*map(switch, SWITCHES), class_="switches")

    @render.ui
    def numbers() -> Tag:
        summary = results.effects().summary()
        return stats(
            stat(signed(summary["log_likelihood"], 1), "Log-likelihood", "Higher is better."),
            stat(f"{summary['aic']:,.1f}", "AIC", "Lower is better, on the same ratings."),
            stat(f"{summary['n_parameters']:,}", "Parameters"),
        )

    @render_form
    def checks(form: Form) -> TagList:
        return _verdicts(form, results, list(model_verdicts(results.effects())))

    @render.ui
    def thresholds() -> Tag:
        return small_table(results.effects().thresholds, "Thresholds")

    @render.ui
    def random() -> TagChild:
        table = results.effects().random_effects
        if not len(table):
            return aside("This model has none.")
        sds = table[table["parameter"] == "sd"][["factor", "term", "estimate"]]
        pairs = table[table["parameter"] != "sd"].drop(columns="parameter")
        return TagList(
            aside("How much each effect differs between raters or items, on the latent scale."),
            small_table(sds.set_axis(["Among", "Effect", "SD"], axis=1), "Random effects"),
            advanced("Their correlations", small_table(pairs, "Correlations"))
            if len(pairs)
            else "",
        )

    @render.ui
    def script() -> Tag:
        text = r_script(results.effects(), f"trials_{results.stem()}.csv")
        return tags.pre(tags.code(text), class_="script")


@module.ui
def raters_ui() -> TagList:
    checks = advanced("Check items with known answers", check_items_ui("checks"))
    finder = selection_ui("selection", "rater", chosen_ui("chosen"))
    return TagList(
        tags.div(finder, class_="mends"),
        figure("participant_effects"),
        tags.div(screening_ui("screening", checks), class_="mends"),
        table_card("Raters", "Each rater's own effects, and what screening found."),
    )


@module.server
def raters_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    def log() -> ResultFile:
        return flow_file(
            results.screened(), f"exclusions_{results.stem()}.csv", "raters", "ratings"
        )

    selection = selection_server("selection", "participants", lambda: results.screened().ids)
    screening = Screening(
        settings=results.analysis, study=results.screening.result, shown=results.screened, log=log
    )
    screening_server("screening", screening)
    chosen_server("chosen", screening, selection)
    check_items_server("checks", results.analysis, results.ratings)
    serve_table(results, "Raters", selection)
    serve_figures(results, "participant_effects", selection=selection)


@module.ui
def items_ui() -> TagList:
    about = "Each item's raw statistics, and any effects of its own."
    return TagList(
        selection_ui("selection", "item"), figure("item_effects"), table_card("Items", about)
    )


@module.server
def items_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    selection = selection_server("selection", "items", lambda: results.ratings().item_names())
    serve_table(results, "Items", selection)
    serve_figures(results, "item_effects", selection=selection)
