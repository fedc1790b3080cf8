"""From the settings to the model that they name."""

from ..settings import Settings
from .design import Design
from .fit import Fit
from .laplace import fit_equal_variance


def fit_model(design: Design, settings: Settings) -> Fit:
    return fit_equal_variance(design, settings)
