"""What the Norms page knows: the study, the user's choices, and the fits that follow from them."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from shiny import reactive, req
from shiny.types import SilentException

from likertnorms.core.analysis.norms.checks import Checks, check_model
from likertnorms.core.analysis.norms.consistency import Consistency, split_consistency
from likertnorms.core.analysis.norms.review import ReviewedNorms, reviewed_norms
from likertnorms.core.data.ratings import Ratings, Study
from likertnorms.core.export.norms.files import dimension_files, file_stems
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.settings import Settings
from likertnorms.core.settings.reading import Layout, Reading

from ..background import Job, JobCache
from ..job_card import job_server
from ..wiring import Change
from ..wording import worded

SDS_MODEL = "unequal-variance"
READING = {field.name for part in (Reading, Layout) for field in fields(part)}
# Earlier fits are kept for switching back, as many as this many ratings allow.
KEPT_RATINGS = 6_000_000


class Results:
    """Everything here is reactive. What isn't ready yet leaves its readers empty, never stale.

    Make it in the page's server, whose UI has `job_ui("fit")` and `job_ui("sds")`.
    """

    def __init__(self, study: Callable[[], Study | None], reread: Change) -> None:
        self._study, self._reread = study, reread
        self._choices = reactive.value[dict[str, Any]]({}, name="choices")
        self._dimension = reactive.value("", name="dimension")
        self._cache = JobCache()
        # Run on the Quality tab, and reused by the report
        self.splits, self.checks = JobCache(keep=3), JobCache(keep=3)
        self.settings = reactive.calc(self._settings)
        self.fit = job_server("fit", self._shown_call, self._cache, self.change)
        self.sds_fit = job_server("sds", self._sds_call, self._cache)
        self._other_fits = Job(self._next_call, self._cache)
        self._cache_sizer = reactive.effect(priority=2)(self._drop_old_fits)

    def study(self) -> Study:
        if (study := self._study()) is None:
            raise SilentException
        return study

    def change(self, **changes: Any) -> None:
        """Change any settings. Those of the reading go back to the loading card."""
        if reading := {name: value for name, value in changes.items() if name in READING}:
            self._reread(**reading)
        if own := {name: value for name, value in changes.items() if name not in READING}:
            self._choices.set(self._choices() | own)

    def has_choices(self) -> bool:
        return self.settings() != self.study().settings

    def reset(self) -> None:
        self._choices.set({})

    def show(self, dimension: str) -> None:
        self._dimension.set(dimension)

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

    def every_norms(self) -> list[ReviewedNorms]:
        """Of all dimensions, once all are fitted."""
        return [req(self._cache.outcome(call).value) for call in self._calls()]

    def splits_done(self) -> list[Consistency]:
        """Every dimension's split-sample comparison, or none if any is yet to be run."""
        return self._done(self.splits, splitting)

    def checks_done(self) -> list[Checks]:
        """Likewise. The report is the same either way, so it isn't made again when they end."""
        self.every_norms()
        with reactive.isolate():
            return self._done(self.checks, checking)

    def _done(self, cache: JobCache, call: Callable[[ReviewedNorms], object]) -> list[Any]:
        done = [cache.outcome(call(norms)).value for norms in self.every_norms()]
        return done if all(done) else []

    def failures(self) -> dict[str, str]:
        """Why dimensions have no norms, by name."""
        outcomes = {call.args[0].name: self._cache.outcome(call) for call in self._calls()}
        return {
            name: worded(outcome.error or "Its fit was cancelled.")
            for name, outcome in outcomes.items()
            if outcome.error or outcome.cancelled
        }

    def sds(self) -> ReviewedNorms | None:
        """The unequal-variance norms, whichever model is chosen. None if there can be none."""
        return None if self.no_sds() else self.sds_fit.result()

    def no_sds(self) -> bool:
        return bool(self.sds_fit.error()) or self.sds_fit.cancelled()

    def _settings(self) -> Settings:
        """A link chosen under equal variance is set aside under other models, and comes back."""
        chosen = self.study().settings.changed(**self._choices())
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
        if study := self._study():
            size = sum(len(ratings.item) for ratings in study.dimensions)
            self._cache.keep = len(study.dimensions) * min(max(KEPT_RATINGS // size, 3), 12)


def checking(norms: ReviewedNorms) -> partial[Checks]:
    return partial(check_model, norms)


def splitting(norms: ReviewedNorms) -> partial[Consistency]:
    return partial(split_consistency, norms)


def _fitting(ratings: Ratings, settings: Settings) -> partial[ReviewedNorms]:
    return partial(reviewed_norms, ratings, settings)
