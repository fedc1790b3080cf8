"""A simulated study, repeated."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class SimulationSettings(Options):
    """The simulated study"""

    repeats: int = option(100, "how often to repeat the study", "N", parse=int)
