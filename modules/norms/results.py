"""The fits and checks that follow from the Norms page's study and settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from shiny import reactive, req
from shiny.types import SilentException

from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.analysis.norms.compare import compare_models
from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS, split_consistency
from likertnorms.core.analysis.norms.review import ReviewedNorms, reviewed_norms
from likertnorms.core.data.ratings import Ratings, Study
from likertnorms.core.export.norms.files import dimension_files, file_stems
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.settings import Settings
from likertnorms.core.settings.model import Model
from likertnorms.core.settings.reading import Layout, Reading
from likertnorms.core.settings.results import Results as Output
from likertnorms.core.settings.results import Showing

from ..background import Job, JobCache
from ..job_card import job_server
from ..keeping.analysis import Analysis, names_of
from ..wiring import Switch
from ..wording import worded

SDS_MODEL = "unequal-variance"
READING = names_of(Reading, Layout)
# What is run on request, by its name in a publication: the setting that asks for it, and its value.
EXTRAS = {
    "checks": ("check_model", True),
    "split": ("splits", PAPER_SPLITS),
    "comparison": ("compare", True),
}
AFTER_FIT = names_of(Output, Showing) - {"level"} | {name for name, _ in EXTRAS.values()}
# Earlier fits are kept for switching back, as many as this many ratings allow.
KEPT_RATINGS = 6_000_000


class Results:
    """Everything here is reactive. What isn't ready yet leaves its readers empty, never stale.

    Make it in the page's server, whose UI has `job_ui("fit")` and `job_ui("sds")`.
    """

    def __init__(self, analysis: Analysis[Settings], study: Callable[[], Study | None]) -> None:
        self.analysis, self.change, self._study = analysis, analysis.change, study
        self._dimension = reactive.value("", name="dimension")
        self._cache, self.extras = JobCache(), JobCache()
        self.switches = {
            extra: Switch(analysis.only([name]), name, on) for extra, (name, on) in EXTRAS.items()
        }
        for_fit = analysis.without(READING | AFTER_FIT)
        self.settings = reactive.calc(lambda: self._settled(for_fit()))  # those of the fit
        self.fit = job_server("fit", self._shown_call, self._cache, self.change)
        self.sds_fit = job_server("sds", self._sds_call, self._cache)
        self._other_fits = Job(self._next_call, self._cache)
        self._cache_sizer = reactive.effect(priority=2)(self._drop_old_fits)

    def study(self) -> Study:
        if (study := self._study()) is None:
            raise SilentException
        return study

    def all_settings(self) -> Settings:
        """Those that give the same files through the command."""
        return self._settled(self.analysis())

    def model_choices(self) -> dict[str, Any]:
        """The defaults of the model's settings that the user has changed."""
        now, defaults = self.settings(), self.analysis.defaults
        pairs = ((name, getattr(defaults, name)) for name in names_of(Model) - AFTER_FIT)
        return {name: default for name, default in pairs if getattr(now, name) != default}

    def show(self, dimension: str) -> None:
        self._dimension.set(dimension)

    def dimension(self) -> str:
        return self._dimension()

    def position(self) -> int:
        """Of the dimension on show."""
        names = [ratings.name for ratings in self.study().dimensions]
        return names.index(self._dimension()) if self._dimension() in names else 0

    def ratings(self) -> Ratings:
        return self.study().dimensions[self.position()]

    def stem(self) -> str:
        return file_stems(self.study().dimensions)[self.position()]

    def file(self, label: str, **checks: Any) -> ResultFile:
        """One of the files of the dimension on show; `checks` as for `dimension_files`."""
        files = dimension_files(self.norms(), self.stem(), **checks)
        return next(file for file in files if file.label == label)

    def norms(self) -> ReviewedNorms:
        return self.fit.result()

    def every_fit(self) -> list[ReviewedNorms]:
        """Of all dimensions, once all are fitted."""
        return [req(self._cache.outcome(call).value) for call in self._calls()]

    def published(self, fit: ReviewedNorms) -> ReviewedNorms:
        return replace(fit, settings=self.all_settings())

    def extra_call(self, extra: str, fit: ReviewedNorms | None = None) -> partial[Any]:
        """How to run one of EXTRAS, by default on the dimension on show."""
        fit = fit or self.fit.result()
        if extra == "split":
            splits = self.switches[extra].settings().splits or PAPER_SPLITS
            return partial(split_consistency, fit, splits)
        return partial(check_model if extra == "checks" else _compared, fit)

    def extra_job(self, id: str, extra: str, start: str | None = None) -> Job[Any]:
        """Serve `job_ui(id)`. Without a button labelled `start`, the job runs when it is seen."""
        call, switch = partial(self.extra_call, extra), self.switches[extra]
        return job_server(id, call, self.extras, start=start, when_seen=not start, switch=switch)

    def failures(self) -> dict[str, str]:
        """Why dimensions have no norms, by name."""
        errors = zip(self.study().dimensions, map(self._cache.outcome, self._calls()), strict=True)
        return {ratings.name: worded(one.error) for ratings, one in errors if one.error}

    def sds(self) -> ReviewedNorms | None:
        """The unequal-variance norms, whichever model is chosen. None if there can be none."""
        return None if self.no_sds() else self.sds_fit.result()

    def no_sds(self) -> bool:
        return bool(self.sds_fit.error()) or self.sds_fit.cancelled()

    def _settled(self, given: Settings) -> Settings:
        """With what was guessed in reading. A link that a model doesn't offer is set aside."""
        chosen = given.changed(**{name: getattr(self.study().settings, name) for name in READING})
        return chosen.for_model(chosen.model)

    def _calls(self) -> list[partial[ReviewedNorms]]:
        return [_fitting(ratings, self.settings()) for ratings in self.study().dimensions]

    def _shown_call(self) -> partial[ReviewedNorms]:
        return self._calls()[self.position()]

    # The background fits wait for the one on show, which then has the processor to itself.

    def _sds_call(self) -> partial[ReviewedNorms]:
        self.norms()
        return _fitting(self.ratings(), self.settings().for_model(SDS_MODEL))

    def _next_call(self) -> partial[ReviewedNorms] | None:
        self.norms()
        return next((one for one in self._calls() if not self._cache.outcome(one).call), None)

    def _drop_old_fits(self) -> None:
        self._cache.clear()
        self.extras.clear()
        if study := self._study():
            size = sum(len(ratings.item) for ratings in study.dimensions)
            self._cache.keep = len(study.dimensions) * min(max(KEPT_RATINGS // size, 3), 12)
            self.extras.keep = len(EXTRAS) * (len(study.dimensions) + 1)


def _compared(norms: ReviewedNorms) -> Any:
    return compare_models(norms.ratings, norms.settings)


def _fitting(ratings: Ratings, settings: Settings) -> partial[ReviewedNorms]:
    return partial(reviewed_norms, ratings, settings)
