"""What a questionnaire's scores publish: files, notes, figures and the report's chapter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...analysis.norms.design_notes import scale_note
from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.screening import screened
from ...analysis.screening.exclusion import Exclusions
from ...findings import Finding
from ..figures import Drawing
from ..publication import Chapter, Publication, ResultFile
from ..references import RESPONSE_BIAS
from .codebook import copied_columns
from .files import score_files
from .methods import methods_paragraph
from .overviews import (
    coefficient_overview,
    correlation_overview,
    difference_overview,
    trait_overview,
)

MOST_ROWS = 60  # of a table in the report's page; its file has them all


@dataclass(frozen=True, kw_only=True)
class ScoresPublication(Publication):
    command = "score"
    title = "Questionnaire scores"
    workbook_name = "scores.xlsx"
    references = (RESPONSE_BIAS,)

    scores: Scores
    exclusions: Exclusions
    held_out: HeldOut | None
    recovery: Recovery | None

    @classmethod
    def of(
        cls, scores: Scores, held_out: HeldOut | None = None, recovery: Recovery | None = None
    ) -> Self:
        repeats = recovery.repeats if recovery else 0
        return cls(
            scores=scores,
            exclusions=screened(scores.responses).exclusions,
            held_out=held_out,
            recovery=recovery,
            settings=scores.settings.changed(held_out=held_out is not None, recovery=repeats),
            sources=scores.responses.files,
            personal_rules=scores.responses.answers.personal_rules,
        )

    def files(self) -> list[ResultFile]:
        return list(score_files(self.scores, self.exclusions, self.held_out, self.recovery))

    def notes(self) -> list[Finding]:
        responses = self.scores.responses
        counts = [
            scale_note(scale, responses.category[:, responses.response_scale == place])
            for place, scale in enumerate(responses.response_scales)
        ]
        verdicts = [check.verdict for check in (self.held_out, self.recovery) if check]
        return [*counts, *self.scores.notes, *verdicts]

    def drawings(self) -> list[Drawing]:
        from ...plots.questionnaire.catalogue import score_figures  # matplotlib is slow to import

        return [Drawing(*one) for one in score_figures(self.scores, self.held_out, self.recovery)]

    def methods(self) -> dict[str, str]:
        return {self.title: methods_paragraph(self.scores, self.exclusions)}

    def chapters(self) -> list[Chapter]:
        scores = self.scores
        tables = {
            "From the file to the fit": self.exclusions.flow.shown(),
            "Traits in the population": trait_overview(scores),
            "Correlations between traits": correlation_overview(scores),
            "Differences between groups": difference_overview(scores, MOST_ROWS),
            "Coefficients": coefficient_overview(scores, MOST_ROWS),
            "Flagged items": scores.items.query("flags != ''")[["item", "item_rest_r", "flags"]],
        }
        if self.held_out:
            tables["Log-likelihoods of a held-out scale"] = self.held_out.table
        if self.recovery:
            tables["Recovery of simulated traits"] = self.recovery.scores
        chapter = Chapter(
            title="Scores free of response style",
            methods=methods_paragraph(scores, self.exclusions),
            facts={
                "People": f"{np.count_nonzero(scores.persons['N']):,}",
                "Items": f"{len(scores.responses.key.items):,}",
                "Scales": f"{len(scores.scales):,}",
            },
            notes=[note for note in self.notes() if note.code != "scale_counts"],
            tables={caption: table for caption, table in tables.items() if len(table)},
            figures=[drawing for drawing in self.drawings() if drawing.stem != "person"],
        )
        return [chapter]

    def participants(self) -> tuple[list[str], bytes]:
        return self.scores.names(), self.scores.responses.category.tobytes()

    def renamed(self, new_ids: Mapping[str, str], hide: Callable[[Finding], Finding]) -> Self:
        """A copied column may identify people as well as an ID does, so it is emptied."""
        persons = self.scores.persons.assign(**dict.fromkeys(copied_columns(self.scores), ""))
        persons[persons.columns[0]] = [new_ids[name] for name in self.scores.names()]
        notes = tuple(map(hide, self.scores.notes))
        return replace(self, scores=replace(self.scores, persons=persons, notes=notes))
