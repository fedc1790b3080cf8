"""The fits and checks that follow from the Norms page's study and settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from shiny import reactive, req

from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.analysis.norms.compare import compare_models
from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS, split_consistency
from likertnorms.core.analysis.norms.review import ReviewedNorms, fit_screened, with_failures
from likertnorms.core.analysis.norms.screening import Screened
from likertnorms.core.data.ratings import Ratings, Study
from likertnorms.core.export.norms.files import dimension_files, file_stems
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.findings import UserError
from likertnorms.core.settings import Settings
from likertnorms.core.settings.extending import Extending
from likertnorms.core.settings.model import Model
from likertnorms.core.settings.reading import Layout
from likertnorms.core.settings.results import Results as Output
from likertnorms.core.settings.results import Showing
from likertnorms.core.settings.screening import Exclusion

from ..background import Job, JobCache
from ..job_card import job_server
from ..keeping.analysis import Analysis, names_of
from ..wiring import Switch, ready
from .preparing import Prepared, prepare

SDS_MODEL = "unequal-variance"
READING = names_of(Layout) | {"borrow", "adjust"}  # reading keeps the columns that these name
# What is run on request, by its name in a publication: the setting that asks for it, and its value.
EXTRAS = {
    "checks": ("check_model", True),
    "split": ("splits", PAPER_SPLITS),
    "comparison": ("compare", True),
    "spreads": ("latent_sds", True),
}
AFTER_FIT = names_of(Output, Showing) - {"level"} | {name for name, _ in EXTRAS.values()}
AFTER_FIT.add("target_reliability")
# Earlier fits are kept for switching back, as many as this many ratings allow.
KEPT_RATINGS = 6_000_000


class Results:
    """Everything here is reactive. What isn't ready yet leaves its readers empty, never stale.

    Make it in the page's server, whose UI has `job_ui` for "fit_screening", "fit" and "sds".
    """

    def __init__(self, analysis: Analysis[Settings], study: Callable[[], Study | None]) -> None:
        self.analysis, self.change, self._study = analysis, analysis.change, study
        self._dimension = reactive.value("", name="dimension")
        self.cache, self._screenings = JobCache(), JobCache(keep=3)
        self.switches = {
            extra: Switch(analysis.only([name]), name, on) for extra, (name, on) in EXTRAS.items()
        }
        for_fit = analysis.without(READING | AFTER_FIT)
        self.settings = reactive.calc(lambda: self._settled(for_fit()))  # those of the fit
        self._for_screening = analysis.only(names_of(Exclusion, Extending))
        self._target = analysis.only(["target_reliability"])
        self.screening = job_server("fit_screening", self._preparing, self._screenings, self.change)
        self.norms = reactive.calc(self._norms)
        self.every_fit = reactive.calc(self._every_fit)
        self.fit = job_server("fit", self._shown_call, self.cache, self.change)
        self.sds_fit = job_server(
            "sds", self._sds_call, self.cache, switch=self.switches["spreads"]
        )
        self._other_fits = Job(self._next_call, self.cache)
        self._cache_sizer = reactive.effect(priority=2)(self._drop_old_fits)

    def study(self) -> Study:
        return ready(self._study())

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

    def every_screened(self) -> list[Screened]:
        return self.screening.result().screened

    def screened(self) -> Screened:
        return self.every_screened()[self.position()]

    def failed(self) -> bool:
        return any(job.error() or job.cancelled() for job in (self.screening, self.fit))

    def fits(self) -> dict[int, ReviewedNorms]:
        """By position, once all dimensions have been tried. One may have failed."""
        outcomes = [self.cache.outcome(call) for call in self._calls()]
        req(all(one.call for one in outcomes))
        return {position: one.value for position, one in enumerate(outcomes) if one.value}

    def published(self, fit: ReviewedNorms) -> ReviewedNorms:
        return fit.with_settings(self.all_settings())

    def extra_call(self, extra: str, position: int | None = None) -> partial[Any]:
        """How to run one of EXTRAS, by default on the dimension on show."""
        position = self.position() if position is None else position
        fit = req(self.cache.outcome(self._calls()[position]).value)
        if extra == "spreads":  # on their own scale, whatever the norms are anchored to
            settings = self.settings().for_model(SDS_MODEL).changed(anchor=None)
            return partial(fit_screened, self.every_screened()[position], settings, None)
        if extra == "split":
            splits = self.switches[extra].settings().splits or PAPER_SPLITS
            return partial(split_consistency, fit, splits)
        return partial(check_model if extra == "checks" else _compared, fit)

    def extra_job(self, id: str, extra: str, start: str | None = None) -> Job[Any]:
        """Serve `job_ui(id)`. Without a button labelled `start`, the job runs when it is seen."""
        call, switch = partial(self.extra_call, extra), self.switches[extra]
        return job_server(id, call, self.cache, start=start, when_seen=not start, switch=switch)

    def failures(self) -> dict[str, UserError]:
        """Why dimensions have no norms, by name."""
        errors = zip(self.study().dimensions, map(self.cache.outcome, self._calls()), strict=True)
        return {ratings.name: one.error for ratings, one in errors if one.error}

    def sds(self) -> ReviewedNorms | None:
        """The unequal-variance norms, whichever model is chosen. None if there can be none."""
        if self.settings().model == SDS_MODEL:
            return self.norms()
        return None if self.no_sds() else self.sds_fit.result()

    def no_sds(self) -> bool:
        lacking = bool(self.sds_fit.error()) or self.sds_fit.switched_off()
        return lacking and self.settings().model != SDS_MODEL

    def _every_fit(self) -> list[ReviewedNorms]:
        """Anchored norms need every dimension, since the earlier results may be the wrong ones."""
        fits = list(self.fits().values())
        req(fits and not (self.failures() and fits[0].anchoring))
        return with_failures(fits, self.failures())

    def _norms(self) -> ReviewedNorms:
        fit, target = self.fit.result(), self._target().target_reliability
        aimed = fit.settings.changed(target_reliability=target)
        return fit if aimed == fit.settings else fit.with_settings(aimed)

    def _settled(self, given: Settings) -> Settings:
        """A link that a model doesn't offer is set aside, and comes back with one that does."""
        chosen = _read_as(given, self.study())
        return chosen.for_model(chosen.model)

    def _preparing(self) -> partial[Prepared]:
        """Only a rule can name a column of the fit, so without one every model shares this."""
        given = self._for_screening()
        settings = (
            self.settings()
            if given.exclude_if or given.drop_item_if
            else _read_as(given, self.study())
        )
        files = (self.analysis.attached(name, given) for name in ("item_table", "anchor"))
        return partial(prepare, self.study().dimensions, settings, *files)

    def _calls(self) -> list[partial[ReviewedNorms]]:
        study = self.screening.result()
        return [partial(fit_screened, x, self.settings(), study.earlier) for x in study.screened]

    def _shown_call(self) -> partial[ReviewedNorms]:
        return self._calls()[self.position()]

    # The background fits wait for the one on show, which then has the processor to itself.

    def _sds_call(self) -> partial[ReviewedNorms] | None:
        return None if self.settings().model == SDS_MODEL else self.extra_call("spreads")

    def _next_call(self) -> partial[ReviewedNorms] | None:
        self.fit.result()
        return next((one for one in self._calls() if not self.cache.outcome(one).call), None)

    def _drop_old_fits(self) -> None:
        self.cache.clear()
        self._screenings.clear()
        if study := self._study():
            size = sum(len(ratings.item) for ratings in study.dimensions)
            fits = min(max(KEPT_RATINGS // size, 2), 12)
            self.cache.keep = len(study.dimensions) * (fits + len(EXTRAS))


def _compared(norms: ReviewedNorms) -> Any:
    return compare_models(norms.ratings, norms.settings)


def _read_as(given: Settings, study: Study) -> Settings:
    """With what was guessed in reading the study."""
    return given.changed(**{name: getattr(study.settings, name) for name in READING})
