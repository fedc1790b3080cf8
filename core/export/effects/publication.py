"""What an analysis of effects publishes: its files, notes, figures and its report's chapters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...analysis.effects.result import Effects
from ...analysis.norms.design_notes import scale_note
from ...findings import Finding, note
from ..figures import Drawing
from ..privacy import with_new_ids
from ..publication import Chapter, Publication, ResultFile
from ..references import RATING_NORMS
from ..tables import distinct_names
from .files import dimension_files
from .r_script import r_script
from .text import methods_paragraph, results_paragraph

MOST_ROWS = 60  # of a table in the report's page; its file has them all
REFERENCES = (
    "Barr, D. J., Levy, R., Scheepers, C., & Tily, H. J. (2013). Random effects structure for "
    "confirmatory hypothesis testing: Keep it maximal. Journal of Memory and Language, 68, "
    "255–278.",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6, 65–70.",
    "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance "
    "components. Biometrics Bulletin, 2, 110–114.",
)


@dataclass(frozen=True, kw_only=True)
class EffectsPublication(Publication):
    command = "effects"
    title = "What moves the ratings"
    workbook_name = "effects.xlsx"
    references = (RATING_NORMS, *REFERENCES)

    dimensions: Sequence[Effects]

    @classmethod
    def of(cls, dimensions: Sequence[Effects], sources: Sequence[str] = ()) -> Self:
        return cls(
            dimensions=dimensions,
            settings=dimensions[0].settings,
            sources=tuple(sources),
            personal_rules=dimensions[0].ratings.personal_rules,
        )

    def _with_stems(self) -> Iterator[tuple[Effects, str]]:
        stems = distinct_names(one.ratings.name for one in self.dimensions)
        return zip(self.dimensions, stems, strict=True)

    def files(self) -> list[ResultFile]:
        return [file for one, stem in self._with_stems() for file in dimension_files(one, stem)]

    def notes(self) -> list[Finding]:
        """Among several dimensions, each note says which it is about."""
        return [
            finding.about(one.ratings.name) if len(self.dimensions) > 1 else finding
            for one in self.dimensions
            for finding in (
                scale_note(one.ratings.scale, one.ratings.category),
                *one.notes,
                note("formula", "The model is {formula}.", formula=one.formula),
                *one.verdicts,
            )
        ]

    def drawings(self) -> list[Drawing]:
        return [drawing for one, stem in self._with_stems() for drawing in _drawings(one, stem)]

    def methods(self) -> dict[str, str]:
        return {
            one.ratings.name: f"{methods_paragraph(one)}\n\n{results_paragraph(one)}"
            for one in self.dimensions
        }

    def chapters(self) -> list[Chapter]:
        return [_chapter(one, stem) for one, stem in self._with_stems()]

    def participants(self) -> tuple[list[str], bytes]:
        every = [one.ratings for one in self.dimensions]
        ids = [name for one in every for name in (*one.participant_names(), *one.unused_raters)]
        responses = np.hstack([[one.participant, one.category] for one in every])
        return ids, responses.astype(np.int64).tobytes()

    def renamed(self, new_ids: Mapping[str, str], hide: Callable[[Finding], Finding]) -> Self:
        return replace(self, dimensions=[_renamed(one, new_ids, hide) for one in self.dimensions])


def _renamed(
    effects: Effects, new_ids: Mapping[str, str], hide: Callable[[Finding], Finding]
) -> Effects:
    """Further groupings are numbered too, since a school or a second ID can identify someone."""
    ratings, formula = with_new_ids(effects.ratings, new_ids), effects.fit.model.formula
    if ratings.columns is not None:
        public = {*ratings.items, *(variable.column for variable in formula.variables)}
        order = np.argsort(
            np.array(ratings.participant_names())[ratings.participant], kind="stable"
        )
        numbered = {
            name: pd.factorize(column.iloc[order])[0][np.argsort(order)] + 1
            for name, column in ratings.columns.items()
            if name not in public
        }
        ratings = replace(ratings, columns=ratings.columns.assign(**numbered))
    screened = replace(effects.screened, kept=ratings)
    return replace(effects, screened=screened, notes=tuple(map(hide, effects.notes)))


def _drawings(effects: Effects, stem: str) -> list[Drawing]:
    from ...plots.effects.catalogue import EFFECTS_PLOTS  # matplotlib is slow to import

    return [Drawing(f"{name}_{stem}", plot, effects) for name, plot in EFFECTS_PLOTS.items()]


def _chapter(effects: Effects, stem: str) -> Chapter:
    summary, shown = effects.summary(), ["estimate", "lower", "upper"]
    counted = {"Ratings": "n_ratings", "Raters": "n_participants", "Items": "n_items"}
    tables = {
        "Tests": effects.tests.drop(columns="raw_p"),
        "Conditions": effects.conditions.loc[:, :"expected_rating"],
        "Contrasts": effects.contrasts[["term", "within", "contrast", *shown, "p", "p_adjusted"]],
        "Coefficients": effects.coefficients[["term", "meaning", "se", *shown, "df", "p"]],
        "Random effects": effects.random_effects,
        "Thresholds": effects.thresholds,
        "Power": effects.power,
        "From the file to the fit": effects.screened.flow.shown("Raters", "Ratings"),
    }
    return Chapter(
        title=f"Effects on '{effects.ratings.name}'",
        methods=methods_paragraph(effects),
        results=results_paragraph(effects),
        code={"The same model in R": r_script(effects, f"trials_{stem}.csv")},
        facts={title: f"{summary[key]:,}" for title, key in counted.items() if summary[key] > 1},
        notes=effects.notes,
        verdicts=effects.verdicts,
        tables={
            caption + (f" (the first {MOST_ROWS} rows)" * (len(x) > MOST_ROWS)): x[:MOST_ROWS]
            for caption, x in tables.items()
            if x is not None and len(x)
        },
        figures=_drawings(effects, stem),
    )
