"""The norms' download for sharing: what goes into it. bundle.py puts it together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.norms.checks import Checks, check_model
from ...analysis.norms.consistency import Consistency, split_consistency
from ...analysis.norms.review import ReviewedNorms
from ...analysis.norms.verdicts import coefficient, screening_verdict, study_verdicts
from ...arrays import Ints
from ...findings import InputError, uncoded
from ...plots.norms.catalogue import NORMS_PLOTS
from ...plots.norms.review import AGREEMENT, CHECK_PLOTS, PLANNING, SPLIT_PLOTS
from ...plots.registry import Plot
from ...words import listed
from ..bundle import Chapter, Table, bundle, meaning
from ..privacy import pseudonyms, shared_command, shared_notes
from ..references import RATING_NORMS, software
from . import codebook
from .files import COMBINED, combined_table, file_names
from .methods import methods_paragraph


def norms_report(
    results: ReviewedNorms | Sequence[ReviewedNorms],
    files: Sequence[str] = (),
    compared: Sequence[Consistency] = (),
    checked: Sequence[Checks] = (),
    *,
    keep_ids: bool | None = None,
    splits: int | None = None,
    figures: Sequence[str] | None = None,
) -> bytes:
    """The zip's bytes, for one dimension or all of a study's, read from the files so named.

    `compared` and `checked` have each dimension's split-sample comparison and model checks, where
    those are already done. The keywords are the options that change nothing in the norms.
    """
    options = {"keep_ids": keep_ids, "splits": splits, "figures": figures}
    changes = {name: value for name, value in options.items() if value is not None}
    results = results if isinstance(results, Sequence) else [results]
    if not all(isinstance(norms, ReviewedNorms) for norms in results):
        raise InputError("A report needs norms that were fitted with review=True.")
    settings = results[0].settings.changed(report=True, **changes)
    results = [replace(norms, settings=settings) for norms in results]
    ids = [] if settings.keep_ids else [name for norms in results for name in _ids(norms)]
    if ids:
        answers = np.hstack([[one.ratings.participant, one.ratings.category] for one in results])
        new = pseudonyms(ids, answers.astype(np.int64).tobytes())
        results = [_anonymous(norms, new, files) for norms in results]
    if settings.splits and not compared:
        compared = [split_consistency(norms, settings.splits) for norms in results]

    chapters, documents = [], {}
    tables: dict[str, Table] = {}
    every_names = file_names(norms.ratings for norms in results)
    for n, (norms, names) in enumerate(zip(results, every_names, strict=True)):
        # Checks name the raters who fit worst, so they too must carry the new IDs.
        checks = replace(checked[n], norms=norms) if checked else check_model(norms)
        split = compared[n] if compared else None
        chapters.append(_chapter(norms, names.stem, checks, split))
        tables |= {
            names.items: Table(norms.items, "The items' norms.", codebook.item_meanings(norms)),
            names.participants: _participants(norms),
            **_tables(norms, names.stem, checks, split),
        }
        documents[names.model] = norms.summary()
    if len(results) > 1:
        tables[COMBINED] = _combined(results)
    return bundle(
        title="Rating norms",
        chapters=chapters,
        tables=tables,
        documents=documents,
        command=shared_command(
            "norms", files, settings, set(ids), results[0].ratings.personal_rules
        ),
        formats=settings.figures,
        ids_replaced=not settings.keep_ids,
    )


def _ids(norms: ReviewedNorms) -> list[str]:
    return [*norms.ratings.participant_names(), *norms.ratings.unused_raters]


def _anonymous(norms: ReviewedNorms, new: Mapping[str, str], files: Sequence[str]) -> ReviewedNorms:
    """The same result under new IDs, so that nothing made from it can hold an old one."""
    ratings = norms.ratings
    names = [new[name] for name in ratings.participant_names()]
    listing, table = ratings.participants.copy(), norms.participants.copy()
    listing[listing.columns[0]] = table[table.columns[0]] = names
    # A carried column that shares a name with one of ours is already under another.
    carried = {
        name: new[name]
        for name in ratings.unused_raters
        if name in norms.settings.carry and f"{name}_input" not in norms.items
    }
    notes = shared_notes(norms.notes, files, norms.settings, new)
    if carried:
        renamed = f"In the item norms, {listed(list(carried.values()))} came from --carry"
        notes += (uncoded(f"{renamed}. A header that may be a rater's ID is replaced too."),)
    details = ratings.item_details.rename(columns=carried)
    return replace(
        norms,
        ratings=replace(ratings, participants=listing, item_details=details),
        items=norms.items.rename(columns=carried),
        participants=table,
        notes=notes,
    )


def _rater_ranks(norms: ReviewedNorms) -> Ints:
    """Each rater's place in the shared tables. The original order could give new IDs away."""
    names = norms.ratings.participants.iloc[:, 0]
    return np.arange(len(names)) if norms.settings.keep_ids else pd.factorize(names, sort=True)[0]


def _participants(norms: ReviewedNorms) -> Table:
    frame = norms.participants.iloc[np.argsort(_rater_ranks(norms))]
    return Table(frame, "The raters, with their flags.", codebook.participant_meanings(norms))


def trial_table(norms: ReviewedNorms) -> pd.DataFrame:
    """The ratings that were fitted, with no column that the analysis didn't use."""
    ratings = norms.ratings
    rows = np.argsort(_rater_ranks(norms)[ratings.participant], kind="stable")
    raters = ratings.participant[rows]
    parts = [
        ratings.participants.iloc[raters],
        ratings.items.iloc[ratings.item[rows]],
        pd.Series(ratings.value[rows], name=ratings.name),
        *(one.iloc[raters] for one in (ratings.group, ratings.slope) if one is not None),
    ]
    if ratings.time is not None:
        parts.append(pd.Series(ratings.time[rows], name=norms.settings.time or "time"))
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _tables(
    norms: ReviewedNorms, stem: str, checks: Checks, split: Consistency | None
) -> dict[str, Table]:
    tables = {
        "trials": Table(
            trial_table(norms), "The ratings that were fitted.", codebook.trial_meanings(norms)
        ),
        "exclusions": Table(
            norms.screened.ledger, "What was left out, and why.", codebook.EXCLUSION_COLUMNS
        ),
        "parameters": Table(
            norms.parameters, "The thresholds and the effects' SDs.", codebook.PARAMETER_COLUMNS
        ),
        "checks": Table(checks.table, "The model checks' verdicts.", codebook.CHECK_COLUMNS),
        "worst_items": Table(
            checks.worst_items(),
            "The items that the model fits worst.",
            codebook.item_meanings(norms) | codebook.MISFIT_COLUMNS,
        ),
        "worst_participants": Table(
            checks.worst_participants(),
            "The raters whom the model fits worst.",
            codebook.participant_meanings(norms) | codebook.MISFIT_COLUMNS,
        ),
    }
    if split:
        about = "Consistency between halves of the ratings."
        tables["consistency"] = Table(split.table, about, codebook.CONSISTENCY_COLUMNS)
    return {f"{name}_{stem}.csv": table for name, table in tables.items()}


def _combined(results: Sequence[ReviewedNorms]) -> Table:
    meanings = {}
    for norms in results:
        name, own = norms.ratings.name, codebook.item_meanings(norms)
        for place, column in enumerate(norms.items):
            if place < norms.ratings.items.shape[1]:
                meanings[column] = own[column]
            else:
                meanings[f"{name}_{column}"] = f"For '{name}': {meaning(column, own)}"
    return Table(combined_table(results), "Every dimension's norms, side by side.", meanings)


def _chapter(norms: ReviewedNorms, stem: str, checks: Checks, split: Consistency | None) -> Chapter:
    summary = norms.summary()
    facts = {name.capitalize(): f"{summary[f'n_{name}']:,}" for name in ("items", "ratings")}
    facts["Raters"] = f"{summary['n_participants']:,}"
    if (r := norms.reliability.split_half) is not None:
        facts["Split-half reliability"] = coefficient(r)
    tables = {
        "Thresholds and effects' SDs": norms.parameters,
        "Exclusion log": norms.screened.ledger.drop(columns="meaning"),
        "Items that fit worst": checks.worst_items(5),
        "Raters who fit worst": checks.worst_participants(5),
    }
    figures: list[tuple[Plot[Any], Any]] = [
        *((plot, norms) for plot in (*_overview(norms), AGREEMENT, PLANNING)),
        *((plot, checks) for plot in CHECK_PLOTS),
    ]
    verdicts = [screening_verdict(norms), *study_verdicts(norms), *checks.verdicts]
    if split:
        tables["Split-sample consistency"] = split.table.iloc[:, :6]
        figures += [(plot, split) for plot in SPLIT_PLOTS]
        verdicts.append(split.verdict)
    return Chapter(
        title=f"Norms for '{norms.ratings.name}'",
        methods=methods_paragraph(norms, split),
        references=[RATING_NORMS, software()],
        facts=facts,
        notes=norms.notes,
        verdicts=verdicts,
        tables=tables,
        figures=[(f"{plot.name}_{stem}", plot, result) for plot, result in figures],
    )


def _overview(norms: ReviewedNorms) -> list[Plot[Any]]:
    """The norms' figures, but for close-ups of one item or rater, and halves of another figure."""
    halves = ("raw_mean_sd", "latent_mean_sd") if NORMS_PLOTS["mean_sd"].applies(norms) else ()
    return [
        p for name, p in NORMS_PLOTS.items() if not name.endswith("_detail") and name not in halves
    ]
