"""From ratings to effects, for the library and for the command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..analysis.effects.power import with_power
from ..analysis.effects.result import Effects, compute_effects, screen_experiment
from ..analysis.norms.item_tables import named_tables, with_item_tables
from ..data.effects import read_experiment
from ..data.ratings import Study
from ..data.study import Source
from ..export.effects.publication import EffectsPublication
from ..export.outputs import Outputs, outputs_of
from ..export.report import report_zip
from ..findings import InputError
from ..settings.effects import EffectsSettings
from .keywords import EffectsOptions
from .library import documenting, library_settings


@documenting(EffectsSettings)
def fit_effects(source: Source, **options: Unpack[EffectsOptions]) -> Effects:
    """Estimate and test what moves the ratings, in an ordinal mixed model.

    Parameters
    ----------
    source : data frame, path or list of paths
        The ratings, with the predictors in columns beside them or in an `item_table`.
    **options
        The command's options, with underscores for dashes. They are listed below. Give either
        `predictor`, and the random slopes follow from the design, or a `formula`.

    Returns
    -------
    Effects
        With the tables `tests`, `coefficients`, `conditions`, `contrasts`, `random_effects`,
        `participants`, `items` and `power`, its `formula`, `verdicts` and `notes`, and a
        `summary()`.

    Raises
    ------
    InputError
        If the data are ambiguous, or can't support the model. Its remedies are keywords to call
        again with.
    FitError
        If the model doesn't converge.

    Examples
    --------
    >>> from likertnorms.core import fit_effects
    >>> effects = fit_effects("ratings.csv", predictor="language")
    >>> effects.formula
    'rating ~ language + (1 | participant) + (1 + language | item)'
    >>> effects.tests["term"].tolist()
    ['language']
    """
    named, tables = named_tables(options)
    study = joined_study(source, library_settings(EffectsSettings, named), tables)
    if len(study.dimensions) > 1:
        raise InputError(
            "several_dimensions",
            "There are several dimensions ({names:list}). Choose one, with {option.rating} or "
            "{option.keep}.",
            names=[ratings.name for ratings in study.dimensions],
        )
    return _fit_each(study)[0]


def effects_report(
    results: Effects | Sequence[Effects], files: Sequence[str] = (), *, keep_ids: bool | None = None
) -> bytes:
    """Make report.zip: the tables, the figures, the R call, and methods and results paragraphs.

    Parameters
    ----------
    results : Effects or list of Effects
        What `fit_effects` returned, for one dimension or several.
    files : list of str, optional
        The names of the files that were read, for the reproducing command.
    keep_ids : bool, optional
        Whether the report holds participants' real IDs. By default they are replaced.

    Returns
    -------
    bytes
        The zip file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from likertnorms.core import effects_report, fit_effects
    >>> effects = fit_effects("ratings.csv", predictor="language")
    >>> size = Path("report.zip").write_bytes(effects_report(effects, ["ratings.csv"]))
    """
    publication = EffectsPublication.of(
        [results] if isinstance(results, Effects) else results, files
    )
    if keep_ids is not None:
        publication = replace(publication, settings=publication.settings.changed(keep_ids=keep_ids))
    return report_zip(publication)


def run(paths: Sequence[Path], settings: EffectsSettings) -> Outputs:
    study = joined_study(paths, settings)
    return outputs_of(EffectsPublication.of(_fit_each(study), study.files))


def joined_study(source: Source, settings: EffectsSettings, tables: Sequence[Source] = ()) -> Study:
    """The study with its item tables: these, or else the files that the settings name."""
    study = read_experiment(source, settings)
    dimensions = with_item_tables(study.dimensions, tables or settings.item_table)
    return replace(study, dimensions=tuple(dimensions))


def _fit_each(study: Study) -> list[Effects]:
    settings = study.settings
    assert isinstance(settings, EffectsSettings)
    return [with_power(compute_effects(one, settings)) for one in screen_experiment(study)]
