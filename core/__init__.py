"""The library. It loads no user interface, and each name is imported only when it is first used."""

from importlib import import_module
from typing import Any

_HOMES = {
    "fit_norms": "runs.norms",
    "fit_dimensions": "runs.norms",
    "score_questionnaire": "runs.scores",
    "compare_models": "analysis.norms.compare",
    "norms_report": "export.norms.report",
    "scores_report": "export.questionnaire.report",
    "check_model": "analysis.norms.checks",
    "split_consistency": "analysis.norms.consistency",
    "held_out_check": "analysis.questionnaire.checks",
    "recovery_check": "analysis.questionnaire.checks",
    "plot_scores": "plots.questionnaire.catalogue",
    "simulate": "analysis.simulation.repeated",
    "SimulationSettings": "settings",
    "plot_norms": "plots.norms.catalogue",
    "FitError": "findings",
    "InputError": "findings",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
