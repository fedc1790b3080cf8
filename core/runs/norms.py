"""From ratings to norms, for the library and for the command."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..analysis.norms.checks import Checks, check_model
from ..analysis.norms.compare import compare_models
from ..analysis.norms.consistency import Consistency, split_consistency
from ..analysis.norms.design_notes import scale_note
from ..analysis.norms.result import Norms, compute_norms
from ..analysis.norms.review import ReviewedNorms, reviewed_norms
from ..data.ratings import Study
from ..data.study import Source, read_study
from ..export.norms.files import WORKBOOK, file_names, named_notes, norms_outputs, workbook
from ..export.norms.review import check_outputs, screening_outputs, split_outputs
from ..export.outputs import REPORT, Outputs
from ..export.tables import csv_bytes
from ..findings import InputError, uncoded
from ..settings import Settings
from ..settings.screening import Screening
from ..words import listed
from .library import library_settings


def fit_norms(source: Source, *, review: bool = False, **options: Any) -> Norms:
    """Norms from a data frame, a file or a list of files.

    The options are the command's, with underscores for dashes: `participant`, `item`, `rating`,
    `scale`, `missing`, `model`, `link` and so on. `review=True`, or any screening option, adds the
    raters' flags and the reliability, as the command does. Raises InputError or FitError.
    """
    study = read_study(source, library_settings(Settings, options))
    if len(study.dimensions) > 1:
        names = listed([ratings.name for ratings in study.dimensions])
        raise InputError(f"There are several dimensions ({names}); use fit_dimensions for them.")
    return _fit_each(study, review)[0]


def fit_dimensions(source: Source, *, review: bool = False, **options: Any) -> dict[str, Norms]:
    """As fit_norms, for any number of dimensions: each one's norms, by its name."""
    study = read_study(source, library_settings(Settings, options))
    return {norms.ratings.name: norms for norms in _fit_each(study, review)}


def _fit_each(study: Study, review: bool) -> list[Norms]:
    settings = study.settings
    review |= any(getattr(settings, spec.name) != spec.default for spec in fields(Screening))
    compute = reviewed_norms if review else compute_norms
    return [compute(ratings, settings) for ratings in study.dimensions]


def run(paths: Sequence[Path], settings: Settings) -> Outputs:
    study = read_study(paths, settings)
    settings = study.settings
    results = [reviewed_norms(ratings, settings) for ratings in study.dimensions]
    parts = [_scale(norms, results) for norms in results] + [norms_outputs(results)]
    checked, compared = [], []
    for norms, names in zip(results, file_names(study.dimensions), strict=True):
        checks = check_model(norms) if settings.check_model else None
        split = split_consistency(norms, settings.splits) if settings.splits else None
        checked += [checks] if checks else []
        compared += [split] if split else []
        for one in _extras(norms, checks, split, names.stem):
            parts.append(Outputs(one.files, named_notes(norms, results, one.notes)))
    if settings.xlsx:
        parts.append(Outputs({WORKBOOK: workbook(results)}))
    if settings.report:
        from ..export.norms.report import norms_report  # matplotlib is slow to import

        parts.append(Outputs({REPORT: norms_report(results, study.files, compared, checked)}))
    return Outputs.joined(parts)


def _scale(norms: Norms, results: Sequence[Norms]) -> Outputs:
    note = scale_note(norms.ratings.scale, norms.ratings.category)
    return Outputs({}, named_notes(norms, results, [note]))


def _extras(
    norms: ReviewedNorms, checks: Checks | None, split: Consistency | None, stem: str
) -> Iterator[Outputs]:
    """What one dimension gets beside its norms."""
    settings = norms.settings
    yield screening_outputs(norms, stem)
    if checks:
        yield check_outputs(checks, stem)
    if split:
        yield split_outputs(split, stem)
    if settings.compare:
        comparison = compare_models(norms.ratings, settings)
        table = {f"comparison_{stem}.csv": csv_bytes(comparison.table)}
        yield Outputs(table, (uncoded(comparison.verdict),))
    if formats := settings.figures:
        from ..export.figures import figure_outputs  # matplotlib is slow to import
        from ..plots.norms.catalogue import NORMS_PLOTS, view_of
        from ..plots.norms.review import CHECK_PLOTS, SPLIT_PLOTS

        view = view_of(norms, settings.show_item, settings.show_participant)
        yield figure_outputs(NORMS_PLOTS.values(), norms, formats, stem, view)
        if checks:
            yield figure_outputs(CHECK_PLOTS, checks, formats, stem)
        if split:
            yield figure_outputs(SPLIT_PLOTS, split, formats, stem)
