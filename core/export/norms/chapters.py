"""The report's chapters on a set of norms, and the figures that are written as files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...analysis.norms.correlations import Correlations, comparable_notes
from ...analysis.norms.dimension import Dimension
from ...analysis.norms.group_differences import group_differences
from ...analysis.norms.review import ReviewedNorms
from ...analysis.norms.verdicts import coefficient, screening_verdict, study_verdicts
from ...analysis.verdict import Verdict, verdict
from ...plots.norms.catalogue import NORMS_PLOTS, view_of
from ...plots.norms.extended import ANCHORS, MATRIX, PAIR
from ...plots.norms.review import AGREEMENT, CHECK_PLOTS, PLANNING, SPLIT_PLOTS
from ...plots.registry import Plot
from ...plots.view import WHOLE, View
from ..figures import Drawing
from ..publication import Chapter
from ..tables import distinct_names
from .methods import methods_paragraph

MOST_ROWS = 20  # of a table in the report; its file has them all
MOST_PAIRS = 3  # scatter plots of correlations
BRIEF_PLOTS = ("mean_sd", "item_means", "group_differences", "slopes")


def every_drawing(one: Dimension, stem: str) -> list[Drawing]:
    given = one.norms.settings
    view = view_of(one.norms, given.show_item, given.show_participant)
    asked = one if given.check_model else replace(one, checks=None)
    return _drawings(asked, stem, [*NORMS_PLOTS.values(), ANCHORS], view)


def _drawings(
    one: Dimension, stem: str, plots: Sequence[Plot[Any]], view: View = WHOLE
) -> list[Drawing]:
    """These figures of the norms, and those of whatever else was run."""
    drawings = [Drawing(f"{plot.name}_{stem}", plot, one.norms, view) for plot in plots]
    if one.spreads:
        drawings.insert(0, Drawing(f"mean_sd_{stem}", NORMS_PLOTS["mean_sd"], one.spreads, view))
    for own, check in (CHECK_PLOTS, one.checks), (SPLIT_PLOTS, one.split):
        drawings += [Drawing(f"{plot.name}_{stem}", plot, check) for plot in own if check]
    return [drawing for drawing in drawings if drawing.plot.applies(drawing.result)]


def dimension_chapter(one: Dimension, stem: str, brief: bool) -> Chapter:
    """A brief one has the methods, findings and flow, with few figures and no passed check."""
    norms, summary = one.norms, one.norms.summary()
    counted = {"Items": "n_items", "Ratings": "n_ratings", "Raters": "n_participants"}
    facts = {label: f"{summary[key]:,}" for label, key in counted.items()}
    if (r := norms.reliability.split_half) is not None:
        facts["Split-half reliability"] = coefficient(r)
    if icc := norms.reliability.icc:
        facts["ICC of the mean"] = coefficient(icc.average)

    tables = {"From the file to the fit": norms.screened.flow.shown("Raters", "Ratings")}
    verdicts = [screening_verdict(norms), *study_verdicts(norms)]
    verdicts += [finding for finding in norms.notes if isinstance(finding, Verdict)]
    if not brief:
        own_scale = ", on this study's own scale" if norms.anchoring else ""
        tables[f"Thresholds and effects' SDs{own_scale}"] = norms.parameters
    if norms.anchoring and norms.anchoring.drifted.any():
        tables["Anchors that drifted"] = norms.anchoring.anchors.query("drifted == 1")[:MOST_ROWS]
    if differences := group_differences(norms):
        verdicts += differences.verdicts
    if checks := one.checks:
        verdicts += [found for found in checks.verdicts if not brief or found.kind != "good"]
        if not brief:
            tables["Items that fit worst"] = checks.worst_items(5)
            tables["Raters who fit worst"] = checks.worst_participants(5)
    if one.split:
        tables["Split-sample consistency"] = one.split.table.iloc[:, :6]
        verdicts.append(one.split.verdict)
    if one.comparison:
        tables["Models compared on held-out ratings"] = one.comparison.table
        headline, found = "The models were compared.", one.comparison.verdict
        verdicts.append(verdict("Models", "comparison", "info", headline, "{found}", found=found))
    shown = replace(one, checks=None, split=None) if brief else one
    return Chapter(
        title=f"Norms for '{norms.ratings.name}'",
        methods=methods_paragraph(norms, one.split, one.comparison, one.spreads),
        facts=facts,
        notes=[finding for finding in norms.notes if not isinstance(finding, Verdict)],
        verdicts=verdicts,
        tables=tables,
        figures=_drawings(shown, stem, _report_plots(one, brief)),
    )


def _report_plots(one: Dimension, brief: bool) -> list[Plot[Any]]:
    """The report leaves out close-ups of one item or rater, and the halves of another figure."""
    if brief:
        return [*(NORMS_PLOTS[name] for name in BRIEF_PLOTS), ANCHORS]
    whole = one.spreads or NORMS_PLOTS["mean_sd"].applies(one.norms)
    halves = ("raw_mean_sd", "latent_mean_sd") if whole else ()
    plots = [x for x in NORMS_PLOTS.values() if x.name not in halves and "_detail" not in x.name]
    return [*plots, ANCHORS, AGREEMENT, PLANNING]


def correlation_drawings(
    correlations: Correlations | None, results: Sequence[ReviewedNorms], most: int
) -> list[Drawing]:
    """The matrix, and scatter plots of the strongest correlations."""
    if correlations is None:
        return []
    pairs = (
        correlations.strongest.dropna(subset="r")[["first", "second"]][:most].to_numpy().tolist()
    )
    stems = distinct_names(f"{first}_{second}" for first, second in pairs)
    by_name = {norms.ratings.name: norms for norms in results}
    return [Drawing(MATRIX.name, MATRIX, correlations)] + [
        Drawing(f"{PAIR.name}_{stem}", PAIR, correlations.pair(first, second, by_name[first]))
        for (first, second), stem in zip(pairs, stems, strict=True)
    ]


def correlations_chapter(correlations: Correlations, results: Sequence[ReviewedNorms]) -> Chapter:
    table = correlations.strongest[["first", "second", "n", "r", "lower", "upper", "raw_r"]]
    caption = (
        "Correlations" if len(table) <= MOST_ROWS else f"The {MOST_ROWS} strongest correlations"
    )
    return Chapter(
        title="Correlations",
        methods="We correlated the items' latent means, and their raw means for comparison, over "
        f"the items that had both values (Pearson's r, with {100 * results[0].settings.level:g}% "
        "intervals by Fisher's z). The correlations are not corrected for unreliability.",
        notes=comparable_notes(results),
        tables={caption: table[:MOST_ROWS]},
        figures=correlation_drawings(correlations, results, MOST_PAIRS),
    )
