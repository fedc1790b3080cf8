"""From ratings to norms, for the library and for the command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..analysis.norms import Norms, compute_norms
from ..data.reading import Source, read_study
from ..errors import InputError
from ..export.norms import WORKBOOK, norms_outputs, workbook
from ..export.outputs import Outputs
from ..notes import listed
from ..settings import Settings


def fit_norms(source: Source, **options: Any) -> Norms:
    """Norms from a data frame, a file or a list of files.

    The options are the command's, with underscores for dashes: `participant`, `item`, `rating`,
    `scale`, `missing`, `model`, `link` and so on. Raises InputError or FitError.
    """
    study = read_study(source, Settings(**options))
    if len(study.dimensions) > 1:
        names = listed([ratings.name for ratings in study.dimensions])
        raise InputError(f"There are several dimensions ({names}); use fit_dimensions for them.")
    return compute_norms(study.dimensions[0], study.settings)


def fit_dimensions(source: Source, **options: Any) -> dict[str, Norms]:
    """As fit_norms, for any number of dimensions: each one's norms, by its name."""
    study = read_study(source, Settings(**options))
    return {one.name: compute_norms(one, study.settings) for one in study.dimensions}


def run(paths: Sequence[Path], settings: Settings) -> Outputs:
    study = read_study(paths, settings)
    results = [compute_norms(ratings, study.settings) for ratings in study.dimensions]
    outputs = norms_outputs(results)
    files = dict(outputs.files)
    if settings.xlsx:
        files[WORKBOOK] = workbook(results)
    return Outputs(files, outputs.notes)
