"""From ratings to norms, for the library and for the command."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..analysis.design_notes import scale_note
from ..analysis.norms import Norms, compute_norms
from ..analysis.review import ReviewedNorms, reviewed_norms
from ..data.ratings import Study
from ..data.reading import Source, read_study
from ..errors import InputError
from ..export.norms import WORKBOOK, file_names, named_notes, norms_outputs, workbook
from ..export.outputs import Outputs
from ..export.review import review_outputs
from ..export.tables import csv_bytes
from ..notes import Note, listed
from ..settings import Settings
from ..settings.screening import Screening


def fit_norms(source: Source, *, review: bool = False, **options: Any) -> Norms:
    """Norms from a data frame, a file or a list of files.

    The options are the command's, with underscores for dashes: `participant`, `item`, `rating`,
    `scale`, `missing`, `model`, `link` and so on. `review=True`, or any screening option, adds the
    raters' flags and the reliability, as the command does. Raises InputError or FitError.
    """
    study = read_study(source, Settings(**options))
    if len(study.dimensions) > 1:
        names = listed([ratings.name for ratings in study.dimensions])
        raise InputError(f"There are several dimensions ({names}); use fit_dimensions for them.")
    return _fit_each(study, review)[0]


def fit_dimensions(source: Source, *, review: bool = False, **options: Any) -> dict[str, Norms]:
    """As fit_norms, for any number of dimensions: each one's norms, by its name."""
    results = _fit_each(read_study(source, Settings(**options)), review)
    return {norms.ratings.name: norms for norms in results}


def run(paths: Sequence[Path], settings: Settings) -> Outputs:
    study = read_study(paths, settings)
    results = [reviewed_norms(ratings, study.settings) for ratings in study.dimensions]
    return Outputs.joined(_outputs(results, study))


def _fit_each(study: Study, review: bool) -> list[Norms]:
    settings = study.settings
    review |= any(getattr(settings, spec.name) != spec.default for spec in fields(Screening))
    compute = reviewed_norms if review else compute_norms
    return [compute(ratings, settings) for ratings in study.dimensions]


def _outputs(results: list[ReviewedNorms], study: Study) -> Iterator[Outputs]:
    """Whatever the settings ask for. What is slow to import is imported only if it is needed."""
    settings = study.settings
    for norms in results:
        scale = scale_note(norms.ratings.scale, norms.ratings.category)
        yield Outputs({}, named_notes(norms, results, [scale]))
    yield norms_outputs(results)
    yield review_outputs(results, study.files)
    if settings.xlsx:
        yield Outputs({WORKBOOK: workbook(results)})
    for norms, names in zip(results, file_names(results), strict=True):
        if settings.compare:
            from ..analysis.compare import compare_models

            comparison = compare_models(norms.ratings, settings)
            table = {f"comparison_{names.stem}.csv": csv_bytes(comparison.table)}
            yield Outputs(table, named_notes(norms, results, [Note(comparison.verdict)]))
        if settings.figures:
            from ..export.figures import figure_outputs
            from ..plots.catalogue import NORMS_PLOTS, view_of

            view = view_of(norms, settings.show_item, settings.show_participant)
            yield figure_outputs(NORMS_PLOTS.values(), norms, settings.figures, names.stem, view)
