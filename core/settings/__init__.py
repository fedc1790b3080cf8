"""The frozen settings that serve the app, the command and the library alike."""

from dataclasses import dataclass

from .extending import Extending
from .model import Model
from .questionnaire import Questionnaire
from .reading import Layout, Reading
from .results import Results, Showing
from .screening import Exclusion, Screening
from .simulation import SimulationSettings

__all__ = ["RunSettings", "ScoreSettings", "Settings", "SimulationSettings"]


@dataclass(frozen=True, kw_only=True)
class RunSettings(Results, Reading):
    """What every analysis of a file has."""


@dataclass(frozen=True, kw_only=True)
class Settings(Showing, Layout, RunSettings, Extending, Screening, Model):
    """Everything that decides a set of norms."""

    command = "norms"


@dataclass(frozen=True, kw_only=True)
class ScoreSettings(RunSettings, Extending, Exclusion, Questionnaire):
    """Everything that decides a questionnaire's scores."""

    command = "score"
