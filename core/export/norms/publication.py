"""What a set of norms publishes: its files, notes, figures and the chapters of its report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...analysis.norms.correlations import Correlations, comparable_notes, correlate
from ...analysis.norms.design_notes import scale_note
from ...analysis.norms.dimension import Dimension
from ...analysis.norms.group_differences import group_differences
from ...analysis.norms.review import ReviewedNorms
from ...analysis.norms.verdicts import coefficient
from ...data.layout.shapes import header_role
from ...data.ratings import ColumnUse
from ...findings import Finding, note
from ..figures import Drawing
from ..privacy import with_new_ids
from ..publication import Chapter, Publication, ResultFile
from ..references import RATING_NORMS
from .files import columns_file, combined_file, correlations_file, dimension_files, file_stems
from .methods import methods_paragraph

MOST_IN_FULL = 2  # dimensions; with more, each gets a brief chapter
MOST_PAIRS = 30  # scatter plots of correlations, as files


@dataclass(frozen=True, kw_only=True)
class NormsPublication(Publication):
    command = "norms"
    title = "Rating norms"
    workbook_name = "norms.xlsx"
    references = (RATING_NORMS,)

    dimensions: Sequence[Dimension]
    columns: Sequence[ColumnUse] = ()

    @classmethod
    def of(
        cls,
        dimensions: Sequence[Dimension],
        sources: Sequence[str] = (),
        columns: Sequence[ColumnUse] = (),
    ) -> Self:
        first = dimensions[0].norms
        return cls(
            dimensions=dimensions,
            columns=columns,
            settings=first.settings,
            sources=tuple(sources),
            personal_rules=first.ratings.personal_rules,
        )

    def _with_stems(self) -> Iterator[tuple[Dimension, str]]:
        stems = file_stems(one.norms.ratings for one in self.dimensions)
        return zip(self.dimensions, stems, strict=True)

    @cached_property
    def correlations(self) -> Correlations | None:
        return correlate(self._results)

    @property
    def _results(self) -> list[ReviewedNorms]:
        return [one.norms for one in self.dimensions]

    def files(self) -> list[ResultFile]:
        files = [combined_file(self._results)] if len(self.dimensions) > 1 else []
        for one, stem in self._with_stems():
            files += dimension_files(
                one.norms, stem, one.checks, one.split, one.comparison, one.spreads
            )
        files += [columns_file(self.columns)] if self.columns else []
        return files + ([correlations_file(self.correlations)] if self.correlations else [])

    def notes(self) -> list[Finding]:
        """Among several dimensions, each note says which it is about."""
        several = len(self.dimensions) > 1
        own = [
            finding.about(one.norms.ratings.name) if several else finding
            for one in self.dimensions
            for finding in _notes(one)
        ]
        return own + comparable_notes(self._results)

    def drawings(self) -> list[Drawing]:
        from .chapters import correlation_drawings, every_drawing  # matplotlib is slow to import

        drawings = [x for one, stem in self._with_stems() for x in every_drawing(one, stem)]
        return drawings + correlation_drawings(self.correlations, self._results, MOST_PAIRS)

    def methods(self) -> dict[str, str]:
        return {
            x.norms.ratings.name: methods_paragraph(x.norms, x.split, x.comparison, x.spreads)
            for x in self.dimensions
        }

    def chapters(self) -> list[Chapter]:
        from .chapters import correlations_chapter, dimension_chapter

        brief = len(self.dimensions) > MOST_IN_FULL
        chapters = [dimension_chapter(one, stem, brief) for one, stem in self._with_stems()]
        if self.correlations:  # with several dimensions, it gives the overview
            place = 0 if len(chapters) > 1 else 1
            chapters.insert(place, correlations_chapter(self.correlations, self._results))
        return chapters

    def participants(self) -> tuple[list[str], bytes]:
        every = [one.norms.ratings for one in self.dimensions]
        ids = [name for one in every for name in (*one.participant_names(), *one.unused_raters)]
        responses = np.hstack([[one.participant, one.category] for one in every])
        return ids, responses.astype(np.int64).tobytes()

    def renamed(self, new_ids: Mapping[str, str], hide: Callable[[Finding], Finding]) -> Self:
        dimensions = []
        for one in self.dimensions:
            norms = _renamed(one.norms, new_ids, hide)
            # The checks name the raters who fit worst, so they too must carry the new IDs.
            checks = one.checks and replace(one.checks, norms=norms)
            dimensions.append(replace(one, norms=norms, checks=checks))
        columns = self.columns
        if (
            header_role(self.dimensions[0].norms.settings) == "participant"
        ):  # any header may hold an ID
            columns = [
                x if x.role in ("item", "dimension") else replace(x, name="[hidden]")
                for x in columns
            ]
        return replace(self, dimensions=dimensions, columns=columns)


def _notes(one: Dimension) -> Iterator[Finding]:
    norms, reliable = one.norms, one.norms.reliability
    yield scale_note(norms.ratings.scale, norms.ratings.category)
    yield from norms.notes
    figures = {"split-half": reliable.split_half, "the model's own": reliable.model}
    known = ", ".join(f"{name} {coefficient(r)}" for name, r in figures.items() if r is not None)
    text = "Reliability of the latent means: {known}." + (" {reason}" if reliable.reason else "")
    yield note("reliability", text, known=known or "unknown", reason=reliable.reason)
    if differences := group_differences(norms):
        yield from differences.verdicts
    if one.checks and norms.settings.check_model:
        yield from one.checks.verdicts
    if one.split:
        yield one.split.verdict
    if one.comparison:
        yield note("model_comparison", "{verdict}", verdict=one.comparison.verdict)


def _renamed(
    norms: ReviewedNorms, new_ids: Mapping[str, str], hide: Callable[[Finding], Finding]
) -> ReviewedNorms:
    """The same result under new IDs, so that nothing made from it can hold an old one."""
    ratings, table = with_new_ids(norms.ratings, new_ids), norms.participants.copy()
    table[table.columns[0]] = ratings.participant_names()
    # A carried column that shares a name with one of ours is already under another.
    carried = {
        name: new_ids[name]
        for name in ratings.unused_raters
        if name in norms.settings.carry and f"{name}_input" not in norms.items
    }
    notes = tuple(map(hide, norms.notes))
    if carried:
        notes += (
            note(
                "carried_column_renamed",
                "In the item norms, a carried column whose header may be a rater's ID has a new "
                "one too: {columns:list}.",
                columns=list(carried.values()),
            ),
        )
    details = ratings.item_details.rename(columns=carried)
    return replace(
        norms,
        ratings=replace(ratings, item_details=details),
        items=norms.items.rename(columns=carried),
        participants=table,
        notes=notes,
    )
