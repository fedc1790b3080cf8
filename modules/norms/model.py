"""The Model tab: which model, what it found, and how it compares with the others."""

from htmltools import TagChild, TagList
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.words import counted, signed

from ..widgets import advanced, aside, card, grid, small_table, stat, stats
from .choices import choices_server, choices_ui
from .comparison import comparison_server, comparison_ui
from .results import Results
from .views import figure, serve_figures

SPREADS = {
    "item_sd": ("Spread of items", "The SD of the items’ latent means."),
    "participant_sd": ("Spread of raters", "The SD of how high each rater rates."),
}


@module.ui
def model_ui() -> TagList:
    return TagList(
        choices_ui("choices"),
        card(
            "Summary of the fit",
            ui.output_ui("numbers"),
            advanced("Thresholds and effect SDs, with intervals", ui.output_ui("parameters")),
        ),
        grid(figure("thresholds"), figure("effects")),
        figure("group_thresholds"),
        comparison_ui("comparison"),
    )


@module.server
def model_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    choices_server("choices", results)
    comparison_server("comparison", results)
    serve_figures(
        "thresholds", "effects", "group_thresholds", result=results.norms, suffix=results.stem
    )

    @render.ui
    def numbers() -> TagChild:
        fit = results.norms().fit
        steps = counted(fit.convergence.iterations, "step")
        decimals = counted(fit.convergence.correct_decimals, "decimal")
        return stats(
            *(stat(f"{fit.sd(sd):.2f}", *words) for sd, words in SPREADS.items() if sd in fit.sds),
            stat(
                signed(fit.log_likelihood, 1),
                "Log-likelihood",
                "How well the model fits these ratings. Higher is better.",
            ),
            stat(
                f"{fit.aic:,.1f}",
                "AIC",
                "Lower is better, among this model’s links and thresholds.",
            )
            if results.settings().model == "equal-variance"
            else None,
            stat(
                "Converged",
                "Fit",
                f"By {fit.method}, in {steps}, to {decimals}.",
            ),
        )

    @render.ui
    def parameters() -> TagChild:
        norms = results.norms()
        level = f"{100 * norms.settings.level:g}%"
        names = ["Parameter", "Estimate", "Standard error", f"{level} from", "to"]
        return TagList(
            aside(
                "A threshold such as 3|4 is where, on the latent scale, one response gives way to "
                "the next. The rest say how much items or raters differ: item_sd in their latent "
                "means, item_scale_sd in the logs of their latent SDs, and so on."
            ),
            small_table(norms.parameters.set_axis(names, axis=1), "The model’s parameters"),
        )
