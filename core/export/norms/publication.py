"""What a set of norms publishes: its files, notes, figures and the chapters of its report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...analysis.norms.checks import Checks
from ...analysis.norms.compare import Comparison
from ...analysis.norms.consistency import Consistency
from ...analysis.norms.design_notes import scale_note
from ...analysis.norms.review import ReviewedNorms
from ...analysis.norms.verdicts import coefficient, screening_verdict, study_verdicts
from ...findings import Finding, note
from ...plots.registry import Plot
from ...plots.view import WHOLE, View
from ..figures import Drawing
from ..publication import Chapter, Publication, ResultFile
from ..references import RATING_NORMS
from .files import combined_file, dimension_files, file_stems
from .methods import methods_paragraph


@dataclass(frozen=True)
class Dimension:
    """One dimension's norms, with whichever checks were run on them."""

    norms: ReviewedNorms
    checks: Checks | None = None
    split: Consistency | None = None
    comparison: Comparison | None = None


@dataclass(frozen=True, kw_only=True)
class NormsPublication(Publication):
    command = "norms"
    title = "Rating norms"
    workbook_name = "norms.xlsx"
    references = (RATING_NORMS,)

    dimensions: Sequence[Dimension]

    @classmethod
    def of(cls, dimensions: Sequence[Dimension], sources: Sequence[str] = ()) -> Self:
        first = dimensions[0].norms
        return cls(
            dimensions=dimensions,
            settings=first.settings,
            sources=tuple(sources),
            personal_rules=first.ratings.personal_rules,
        )

    def _with_stems(self) -> Iterator[tuple[Dimension, str]]:
        stems = file_stems(one.norms.ratings for one in self.dimensions)
        return zip(self.dimensions, stems, strict=True)

    def files(self) -> list[ResultFile]:
        results = [one.norms for one in self.dimensions]
        files = [combined_file(results)] if len(results) > 1 else []
        for one, stem in self._with_stems():
            files += dimension_files(one.norms, stem, one.checks, one.split, one.comparison)
        return files

    def notes(self) -> list[Finding]:
        """Among several dimensions, each note says which it is about."""
        several = len(self.dimensions) > 1
        return [
            finding.about(one.norms.ratings.name) if several else finding
            for one in self.dimensions
            for finding in _notes(one)
        ]

    def drawings(self) -> list[Drawing]:
        from ...plots.norms.catalogue import NORMS_PLOTS, view_of  # matplotlib is slow to import

        drawings = []
        for one, stem in self._with_stems():
            given = one.norms.settings
            view = view_of(one.norms, given.show_item, given.show_participant)
            asked = one if given.check_model else replace(one, checks=None)
            drawings += _drawings(asked, stem, list(NORMS_PLOTS.values()), view)
        return drawings

    def methods(self) -> dict[str, str]:
        return {x.norms.ratings.name: methods_paragraph(x.norms, x.split) for x in self.dimensions}

    def chapters(self) -> list[Chapter]:
        return [_chapter(one, stem) for one, stem in self._with_stems()]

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
        return replace(self, dimensions=dimensions)


def _notes(one: Dimension) -> Iterator[Finding]:
    norms, reliable = one.norms, one.norms.reliability
    yield scale_note(norms.ratings.scale, norms.ratings.category)
    yield from norms.notes
    figures = {"split-half": reliable.split_half, "the model's own": reliable.model}
    known = ", ".join(f"{name} {coefficient(r)}" for name, r in figures.items() if r is not None)
    text = "Reliability of the latent means: {known}." + (" {reason}" if reliable.reason else "")
    yield note("reliability", text, known=known or "unknown", reason=reliable.reason)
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
    ratings = norms.ratings
    names = [new_ids[name] for name in ratings.participant_names()]
    listing, table = ratings.participants.copy(), norms.participants.copy()
    listing[listing.columns[0]] = table[table.columns[0]] = names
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
        ratings=replace(ratings, participants=listing, item_details=details),
        items=norms.items.rename(columns=carried),
        participants=table,
        notes=notes,
    )


def _drawings(
    one: Dimension, stem: str, plots: Sequence[Plot[Any]], view: View = WHOLE
) -> list[Drawing]:
    """These figures of the norms, and those of the checks that were run."""
    from ...plots.norms.review import CHECK_PLOTS, SPLIT_PLOTS

    drawings = [Drawing(f"{plot.name}_{stem}", plot, one.norms, view) for plot in plots]
    for own, check in (CHECK_PLOTS, one.checks), (SPLIT_PLOTS, one.split):
        drawings += [Drawing(f"{plot.name}_{stem}", plot, check) for plot in own if check]
    return drawings


def _chapter(one: Dimension, stem: str) -> Chapter:
    from ...plots.norms.catalogue import NORMS_PLOTS
    from ...plots.norms.review import AGREEMENT, PLANNING

    norms, summary = one.norms, one.norms.summary()
    counted = {"Items": "n_items", "Ratings": "n_ratings", "Raters": "n_participants"}
    facts = {label: f"{summary[key]:,}" for label, key in counted.items()}
    if (r := norms.reliability.split_half) is not None:
        facts["Split-half reliability"] = coefficient(r)
    tables = {
        "Thresholds and effects' SDs": norms.parameters,
        "Exclusion log": norms.screened.ledger.drop(columns="meaning"),
    }
    verdicts = [screening_verdict(norms), *study_verdicts(norms)]
    if checks := one.checks:
        tables["Items that fit worst"] = checks.worst_items(5)
        tables["Raters who fit worst"] = checks.worst_participants(5)
        verdicts += checks.verdicts
    if one.split:
        tables["Split-sample consistency"] = one.split.table.iloc[:, :6]
        verdicts.append(one.split.verdict)
    # The report leaves out close-ups of one item or rater, and the halves of another figure.
    halves = ("raw_mean_sd", "latent_mean_sd") if NORMS_PLOTS["mean_sd"].applies(norms) else ()
    plots = [x for x in NORMS_PLOTS.values() if x.name not in halves and "_detail" not in x.name]
    return Chapter(
        title=f"Norms for '{norms.ratings.name}'",
        methods=methods_paragraph(norms, one.split),
        facts=facts,
        notes=norms.notes,
        verdicts=verdicts,
        tables=tables,
        figures=_drawings(one, stem, [*plots, AGREEMENT, PLANNING]),
    )
