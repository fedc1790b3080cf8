"""From ratings to norms, for the library and for the command."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Unpack

from ..analysis.norms.checks import Checks, check_model
from ..analysis.norms.compare import Comparison, compare_models
from ..analysis.norms.consistency import Consistency, split_consistency
from ..analysis.norms.dimension import Dimension
from ..analysis.norms.item_tables import named_tables, with_item_tables
from ..analysis.norms.result import Norms, compute_norms
from ..analysis.norms.review import (
    ReviewedNorms,
    fit_screened,
    latent_sds,
    screen_study,
    with_failures,
)
from ..data.earlier import Earlier, read_earlier
from ..data.ratings import Study
from ..data.study import Source, read_study
from ..export.norms.publication import NormsPublication
from ..export.outputs import Outputs, outputs_of
from ..export.report import report_zip
from ..findings import InputError, UserError
from ..settings import Settings
from ..settings.screening import Screening
from .keywords import NormsOptions
from .library import documenting, library_settings


@documenting(Settings)
def fit_norms(source: Source, *, review: bool = False, **options: Unpack[NormsOptions]) -> Norms:
    """Fit an ordinal mixed model to ratings, and give each item's and rater's norms.

    Parameters
    ----------
    source : data frame, path or list of paths
        The ratings, long or wide. Columns are guessed only where their headers make them plain.
    review : bool, default False
        Whether to add the raters' flags and the reliability, as the command does. Any screening
        option also adds them.
    **options
        The command's options, with underscores for dashes. They are listed below.

    Returns
    -------
    Norms
        With the tables `items`, `participants` and `parameters`, its `notes` and a `summary()`.

    Raises
    ------
    InputError
        If the data are ambiguous or unusable. Its remedies are keywords to call again with.
    FitError
        If the model doesn't converge.

    Examples
    --------
    >>> from likertnorms.core import fit_norms
    >>> norms = fit_norms("ratings.csv", participant="participant", item="item", rating="rating")
    >>> norms.items[["item", "M", "latent_M"]].shape
    (300, 3)
    """
    study, earlier = _library_study(source, options)
    if len(study.dimensions) > 1:
        raise InputError(
            "several_dimensions",
            "There are several dimensions ({names:list}); use fit_dimensions for them.",
            names=[ratings.name for ratings in study.dimensions],
        )
    return _fit_each(study, earlier, review)[0]


@documenting(Settings)
def fit_dimensions(
    source: Source, *, review: bool = False, **options: Unpack[NormsOptions]
) -> dict[str, Norms]:
    """Fit each of a study's dimensions, such as valence and arousal.

    Parameters
    ----------
    source, review, **options
        As for `fit_norms`.

    Returns
    -------
    dict
        Each dimension's `Norms`, by its name.

    Examples
    --------
    >>> from likertnorms.core import fit_dimensions
    >>> list(fit_dimensions("ratings.csv"))
    ['rating']
    """
    study, earlier = _library_study(source, options)
    return {norms.ratings.name: norms for norms in _fit_each(study, earlier, review)}


def _library_study(source: Source, options: Mapping[str, Any]) -> tuple[Study, Earlier | None]:
    options, tables = named_tables(options)
    return _study(source, library_settings(Settings, options), tables)


def _study(
    source: Source, settings: Settings, tables: Sequence[Source] = ()
) -> tuple[Study, Earlier | None]:
    """The study with its item tables joined, and the results that it is anchored to."""
    earlier = read_earlier(settings.anchor) if settings.anchor else None
    study = read_study(source, settings)
    dimensions = with_item_tables(study.dimensions, tables or settings.item_table)
    return replace(study, dimensions=tuple(dimensions)), earlier


def _fit_each(study: Study, earlier: Earlier | None, review: bool) -> Sequence[Norms]:
    settings = study.settings
    if review or earlier or any(getattr(settings, x.name) != x.default for x in fields(Screening)):
        return _reviewed(study, earlier)
    return [compute_norms(ratings, settings) for ratings in study.dimensions]


def _reviewed(study: Study, earlier: Earlier | None) -> list[ReviewedNorms]:
    screened = screen_study(study.dimensions, study.settings, earlier)
    results, failures = [], {}
    for one in screened:
        try:
            results.append(fit_screened(one, study.settings, earlier))
        except UserError as error:
            failures[one.kept.name] = error
    return with_failures(results, failures)


def norms_report(
    results: ReviewedNorms | Sequence[ReviewedNorms],
    files: Sequence[str] = (),
    compared: Sequence[Consistency] = (),
    checked: Sequence[Checks] = (),
    *,
    comparisons: Sequence[Comparison | None] = (),
    spreads: Sequence[Norms | None] = (),
    keep_ids: bool | None = None,
    splits: int | None = None,
    figures: Sequence[str] | None = None,
) -> bytes:
    """Make report.zip: the tables and their codebook, the figures and a methods paragraph.

    Parameters
    ----------
    results : Norms or list of Norms
        One dimension or all of a study's, fitted with `review=True`.
    files : list of str, optional
        The names of the files that were read, for the reproducing command.
    compared, checked : list, optional
        Each dimension's `split_consistency` and `check_model`, where those are already done.
    comparisons, spreads : list, optional
        Each dimension's `compare_models`, and its fit by the unequal-variance model.
    keep_ids : bool, optional
        Whether the report holds participants' real IDs. By default they are replaced.
    splits : int, optional
        How often to repeat the split-sample comparison. By default it is left out.
    figures : list of {"svg", "pdf"}, optional
        Formats for the figures, besides PNG.

    Returns
    -------
    bytes
        The zip file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from likertnorms.core import fit_norms, norms_report
    >>> norms = fit_norms("ratings.csv", review=True)
    >>> size = Path("report.zip").write_bytes(norms_report(norms, ["ratings.csv"]))
    """
    results = results if isinstance(results, Sequence) else [results]
    if not all(isinstance(norms, ReviewedNorms) for norms in results):
        raise InputError("not_reviewed", "A report needs norms that were fitted with review=True.")
    options = {"keep_ids": keep_ids, "splits": splits, "figures": figures}
    # So that the report's command makes everything that the report holds.
    options |= {"compare": any(comparisons) or None, "latent_sds": any(spreads) or None}
    if splits is None and compared:
        options["splits"] = len(compared[0].correlations) + compared[0].failed
    settings = results[0].settings.changed(**{k: x for k, x in options.items() if x is not None})
    dimensions = [
        Dimension(
            replace(norms, settings=settings),
            checked[n] if checked else None,
            compared[n] if compared else None,
            comparisons[n] if comparisons else None,
            spreads[n] if spreads else None,
        )
        for n, norms in enumerate(results)
    ]
    return report_zip(NormsPublication.of([_checked(one, True) for one in dimensions], files))


def _checked(one: Dimension, for_report: bool) -> Dimension:
    """The dimension with the checks that its settings ask for. A report has the model checks."""
    norms, settings = one.norms, one.norms.settings
    if not one.checks and (settings.check_model or for_report):
        one = replace(one, checks=check_model(norms))
    if not one.split and settings.splits:
        one = replace(one, split=split_consistency(norms, settings.splits))
    if not one.comparison and settings.compare:
        one = replace(one, comparison=compare_models(norms.ratings, settings))
    if not one.spreads and settings.latent_sds:
        one = replace(one, spreads=latent_sds(norms))
    return one


def run(paths: Sequence[Path], settings: Settings) -> Outputs:
    study, earlier = _study(paths, settings)
    dimensions = [_checked(Dimension(x), settings.report) for x in _reviewed(study, earlier)]
    return outputs_of(NormsPublication.of(dimensions, study.files, study.columns))
