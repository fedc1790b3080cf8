"""From the page's one value to its results, by jobs that each see only their own settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from likertnorms.core.analysis.questionnaire.checks import held_out_check, recovery_check
from likertnorms.core.analysis.questionnaire.item_tables import with_item_tables
from likertnorms.core.analysis.questionnaire.result import Scores, compute_scores
from likertnorms.core.analysis.questionnaire.screening import Screened, screened
from likertnorms.core.data.earlier import read_earlier
from likertnorms.core.data.questionnaire.anchored import earlier_key
from likertnorms.core.data.questionnaire.columns import Columns, survey_columns
from likertnorms.core.data.questionnaire.key import Key
from likertnorms.core.data.questionnaire.responses import Responses, read_responses
from likertnorms.core.data.read.files import File
from likertnorms.core.data.table import Table
from likertnorms.core.findings import UserError
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.questionnaire import KEY_FILE
from likertnorms.core.settings.reading import Reading
from likertnorms.core.settings.screening import Exclusion

from ..background import Job, JobCache
from ..job_card import job_server
from ..keeping.analysis import Analysis, names_of
from ..wiring import Switch, ready
from .draft import Draft

READING = names_of(Reading) | {
    *("reverse_scored", "shared_ids", "group_value", "predictor", "carry", "check_item", "anchor")
}
SCORING = names_of(Exclusion) - READING | {"plain", "level", "item_table"}
REPEATS = 3  # of the recovery simulation


class State:
    def __init__(
        self, analysis: Analysis[ScoreSettings], table: Callable[[], Table | None]
    ) -> None:
        self.analysis, self._table = analysis, table
        self._reading, self._scoring = analysis.only(READING), analysis.only(SCORING)
        job = partial(job_server, questions_elsewhere=True)
        self.columns: Job[Columns] = job("columns", self._survey)
        self.draft = Draft(analysis.only(["key", "key_row"]), self.columns.value)
        self.earlier_key: Job[Key | None] = Job(self._read_earlier_key)
        self.reading: Job[Responses] = job("reading", self._read)
        self.screening: Job[Screened] = job("screening", self._screen)
        self.fit: Job[Scores] = job("fit", self._fit, JobCache(keep=3), analysis.change)
        self.extras = JobCache(keep=4)
        self.switches = {
            "held_out": Switch(analysis.only(["held_out"]), "held_out"),
            "recovery": Switch(analysis.only(["recovery"]), "recovery", REPEATS),
        }

    def scores(self) -> Scores:
        return self.fit.result()

    def problem(self) -> UserError | None:
        jobs = (self.columns, self.reading, self.screening, self.fit)
        return next((error for job in jobs if (error := job.error())), None)

    def settled(self) -> ScoreSettings:
        """With what was guessed from the data, as the command would save them."""
        now, read = self.analysis(), self.reading.value()
        guessed = {name: getattr(read.settings, name) for name in READING} if read else {}
        return now.changed(**guessed, key=now.key, key_row=self.draft.lines())

    def check(self, name: str) -> partial[Any] | None:
        """One of the checks that are run on request."""
        if name == "held_out":
            return partial(held_out_check, self.scores()) if self.scores().scales[1:] else None
        return partial(
            recovery_check, self.scores(), self.switches[name].settings().recovery or REPEATS
        )

    def _survey(self) -> partial[Columns] | None:
        return None if (table := self._table()) is None else partial(survey_columns, table)

    def _read_earlier_key(self) -> partial[Key | None] | None:
        files = self.analysis.attached("anchor", self._reading())
        return partial(_earlier_key, files) if files else None

    def _read(self) -> partial[Responses] | None:
        if not (self.columns.value() and self.draft.key().items):
            return None
        settings = self._reading().changed(key=KEY_FILE, key_row=self.draft.lines())
        return partial(
            _responses, ready(self._table()), settings, self.analysis.attached("anchor", settings)
        )

    def _screen(self) -> partial[Screened] | None:
        accepted = self.draft.is_accepted()
        return partial(_screened, self.reading.result(), self._scoring()) if accepted else None

    def _fit(self) -> partial[Scores]:
        tables = self.analysis.attached("item_table", self._scoring())
        return partial(_scores, self.screening.result(), tables)


def _earlier_key(anchor: Sequence[File]) -> Key | None:
    return earlier_key(read_earlier(anchor))


def _responses(table: Table, settings: ScoreSettings, anchor: Sequence[File]) -> Responses:
    return read_responses(table, None, settings, read_earlier(anchor) if anchor else None)


def _screened(responses: Responses, scoring: ScoreSettings) -> Screened:
    settings = responses.settings.changed(**{name: getattr(scoring, name) for name in SCORING})
    return screened(replace(responses, settings=settings))


def _scores(responses: Screened, tables: Sequence[File]) -> Scores:
    """With the tables that are made on demand, since the server itself must not wait for them."""
    scores = with_item_tables(compute_scores(responses, anchor=responses.anchor), tables)
    _ = scores.items, scores.scale_table
    return scores
