"""The library's keywords: their types for editors, their entries in `help`, and their settings."""

from collections.abc import Callable, Mapping
from inspect import cleandoc
from typing import Any, TypeVar

from ..findings import InputError
from ..settings.option import Options
from ..settings.saved import SETTINGS_HELP, settings_from

Kind = TypeVar("Kind", bound=Options)
Function = TypeVar("Function", bound=Callable[..., Any])

# The command's options that only write files, and what the library has for each.
INSTEAD = {
    "compare": "call compare_models",
    "check_model": "call check_model",
    "report": "call norms_report, scores_report or effects_report",
    "show_item": "give `items` to plot_norms",
    "show_participant": "give `participants` to plot_norms",
    "held_out": "call held_out_check",
    "recovery": "call recovery_check",
    "latent_sds": "fit with model='unequal-variance'",
    "xlsx": "save the result's tables with pandas",
}


def library_settings(kind: type[Kind], options: Mapping[str, Any]) -> Kind:
    for name, instead in INSTEAD.items():
        if options.get(name):
            text = "`{name}` is an option of the command alone. In the library, {instead}."
            raise InputError("command_only", text, name=name, instead=instead)
    given = dict(options)
    return settings_from(kind, given.pop("settings", None), given)


def keywords_of(kind: type[Options]) -> dict[str, str]:
    """The settings that the library takes as keywords, each with its help."""
    offered = (spec for spec in kind.offered() if spec.name not in (*INSTEAD, "key"))
    own = {spec.name: spec.metadata["option"].described(spec.default) for spec in offered}
    return {"settings": SETTINGS_HELP} | own


def documenting(kind: type[Options]) -> Callable[[Function], Function]:
    """Add every keyword to a function's docstring, in the words of the command's help."""

    def document(function: Function) -> Function:
        entries = "".join(f"{name}\n    {about}\n" for name, about in keywords_of(kind).items())
        heading = "\n\nOther Parameters\n----------------\n"
        function.__doc__ = cleandoc(function.__doc__ or "") + heading + entries
        return function

    return document
