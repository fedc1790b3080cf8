"""The fits that follow from the Effects page's file and settings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from shiny import reactive

from likertnorms.core.analysis.effects.power import DEFAULT_REPEATS, simulate_power
from likertnorms.core.analysis.effects.result import Effects, compute_effects, screen_experiment
from likertnorms.core.analysis.norms.item_tables import with_item_tables
from likertnorms.core.analysis.norms.screening import Screened
from likertnorms.core.data.effects import possible_predictors
from likertnorms.core.data.ratings import Ratings, Study
from likertnorms.core.data.read.files import File
from likertnorms.core.data.table import Table
from likertnorms.core.export.effects.files import dimension_files
from likertnorms.core.export.effects.publication import EffectsPublication
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.export.tables import distinct_names
from likertnorms.core.runs.effects import joined_study
from likertnorms.core.settings.effects import EffectsSettings, Power
from likertnorms.core.settings.extending import Extending
from likertnorms.core.settings.reading import Layout, Reading
from likertnorms.core.settings.results import Results as Output
from likertnorms.core.settings.screening import Exclusion

from ..background import Job, JobCache
from ..job_card import job_server
from ..keeping.analysis import Analysis, names_of
from ..loading.card import Loading
from ..wiring import Switch, ready

READING = names_of(Reading, Layout)
SCREENING = names_of(Exclusion, Extending) | {"predictor", "cluster", "formula"}
AFTER_FIT = names_of(Output, Power) - {"level"}


class Results:
    """Everything here is reactive. What isn't ready yet leaves its readers empty, never stale.

    Make it in the page's server, whose UI has `job_ui` for "columns", "screening" and "fit".
    """

    def __init__(self, analysis: Analysis[EffectsSettings], loading: Loading) -> None:
        self.analysis, self.change, self._loading = analysis, analysis.change, loading
        self.dimension = reactive.value("", name="dimension")
        self._for_tables = analysis.only(["item_table"])
        self._for_screening = analysis.only(SCREENING)
        self._for_fit = analysis.without(AFTER_FIT)
        self.for_power = analysis.only(names_of(Power))
        self.power = Switch(self.for_power, "power", DEFAULT_REPEATS)
        self.columns = job_server("columns", self._listing, JobCache(), self.change)
        self.screening = job_server("screening", self._screening, JobCache(keep=3), self.change)
        self.fit = job_server("fit", self._fitting, JobCache(keep=3), self.change)
        self.powers = JobCache(keep=3)
        self._simulated = Job(self.simulating, self.powers, automatic=False)
        self.effects = reactive.calc(lambda: self.fit.result()[self.position()])

    def study(self) -> Study:
        return ready(self._loading.study())

    def has_predictors(self) -> bool:
        return bool(self._for_screening().predictor or self._for_screening().formula)

    def all_settings(self) -> EffectsSettings:
        """Those that give the same files through the command."""
        settings = self._as_read(self.analysis())
        return settings if settings.power else settings.changed(power_raters=(), power_items=())

    def position(self) -> int:
        """Of the dimension on show."""
        names = [ratings.name for ratings in self.study().dimensions]
        return names.index(self.dimension()) if self.dimension() in names else 0

    def ratings(self) -> Ratings:
        return self.study().dimensions[self.position()]

    def screened(self) -> Screened:
        return self.screening.result()[self.position()]

    def stem(self) -> str:
        return distinct_names(one.name for one in self.study().dimensions)[self.position()]

    def file(self, label: str, effects: Effects | None = None) -> ResultFile:
        files = dimension_files(effects or self.effects(), self.stem())
        return ready(next((file for file in files if file.label == label), None))

    def failed(self) -> bool:
        return any(job.error() or job.cancelled() for job in (self.screening, self.fit))

    def simulating(self) -> partial[list[pd.DataFrame]]:
        return partial(_powers, self.fit.result(), self.for_power())

    def publication(self) -> EffectsPublication:
        """It waits for the power analysis, if that is switched on."""
        settings, fits = self.all_settings(), self.fit.result()
        tables = self._simulated.result() if settings.power else [None] * len(fits)
        pairs = zip(fits, tables, strict=True)
        every = [replace(fit, settings=settings, power=table) for fit, table in pairs]
        return EffectsPublication.of(every, self.study().files)

    def _as_read(self, given: EffectsSettings) -> EffectsSettings:
        """With the reader's guesses."""
        return given.changed(**{name: getattr(self.study().settings, name) for name in READING})

    def _tables(self) -> tuple[File, ...]:
        return self.analysis.attached("item_table", self._for_tables())

    def _listing(self) -> partial[dict[str, pd.Series]]:
        return partial(_columns, ready(self._loading.table()), self.study(), self._tables())

    def _screening(self) -> partial[list[Screened]]:
        settings = self._as_read(self._for_screening())
        return partial(_screened, ready(self._loading.table()), settings, self._tables())

    def _fitting(self) -> partial[list[Effects]] | None:
        if not self.has_predictors():
            return None
        return partial(_fitted, self.screening.result(), self._as_read(self._for_fit()))


def _columns(table: Table, study: Study, tables: Sequence[File]) -> dict[str, pd.Series]:
    joined = replace(study, dimensions=tuple(with_item_tables(study.dimensions, tables)))
    return possible_predictors(table, joined)


def _screened(table: Table, settings: EffectsSettings, tables: Sequence[File]) -> list[Screened]:
    return screen_experiment(joined_study(table, settings, tables))


def _fitted(screened: Sequence[Screened], settings: EffectsSettings) -> list[Effects]:
    return [compute_effects(one, settings) for one in screened]


def _powers(fits: Sequence[Effects], plan: EffectsSettings) -> list[pd.DataFrame]:
    power = {name: getattr(plan, name) for name in names_of(Power)}
    return [simulate_power(fit, fit.settings.changed(**power)) for fit in fits]
