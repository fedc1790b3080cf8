"""The download that is made to be shared, for questionnaire scores."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.styles import MARKED
from ...data.questionnaire.responses import KEY_FILE
from ...plots.questionnaire.catalogue import score_figures
from ...words import counted, listed
from ..bundle import Chapter, Table, bundle
from ..privacy import pseudonyms, shared_command, shared_notes
from ..references import RESPONSE_BIAS, software
from . import files

ANSWERS = "cleaned_answers.csv"
_KEY_COLUMNS = {
    "item": "The item's column in the answers.",
    "scale": "The scale that it belongs to.",
    "reversed": "1 if agreeing with it means less of the trait, else 0.",
}
_LOG_COLUMNS = {"reason": "Why answers were left out.", "answers": "How many were."}


def scores_report(
    scores: Scores,
    held_out: HeldOut | None = None,
    recovery: Recovery | None = None,
    keep_ids: bool = False,
) -> bytes:
    """The zip's bytes, with whichever checks were run."""
    responses, account = scores.responses, scores.responses.answers.account
    settings = scores.settings.changed(
        report=True,
        keep_ids=keep_ids,
        held_out=held_out is not None,
        recovery=recovery.repeats if recovery else 0,
    )
    ids = set() if keep_ids else set(scores.names())
    if ids:
        scores = _anonymous(scores)
    tables = {
        name: Table(frame, *files.ABOUT[name])
        for name, frame in files.score_tables(scores, held_out, recovery).items()
    }
    tables[files.PERSONS] = replace(tables[files.PERSONS], meanings=files.person_meanings(scores))
    tables[ANSWERS] = _answers(scores)
    if ids:  # the file's order could give the new IDs away
        order = scores.persons.iloc[:, 0].argsort(kind="stable")
        for name in files.PERSONS, ANSWERS:
            tables[name] = replace(tables[name], frame=tables[name].frame.iloc[order])
    log = pd.DataFrame(account.left_out.items(), columns=list(_LOG_COLUMNS))
    tables[KEY_FILE] = Table(responses.key.to_frame(), "The key.", _KEY_COLUMNS)
    tables["exclusions.csv"] = Table(log, "What was left out, and why.", _LOG_COLUMNS)
    return bundle(
        title="Questionnaire scores",
        chapters=[_chapter(scores, held_out, recovery)],
        tables=tables,
        documents={files.MODEL: scores.summary()},
        command=shared_command(
            "score", responses.files, settings, ids, responses.answers.personal_rules
        ),
        formats=settings.figures,
        ids_replaced=not keep_ids,
    )


def _anonymous(scores: Scores) -> Scores:
    responses, names, persons = scores.responses, scores.names(), scores.persons.copy()
    new = pseudonyms(names, responses.category.tobytes())
    persons[persons.columns[0]] = [new[name] for name in names]
    notes = shared_notes(scores.notes, responses.files, scores.settings, new)
    return replace(scores, persons=persons, notes=notes)


def _answers(scores: Scores) -> Table:
    """With no column that the analysis didn't use."""
    responses, about = scores.responses, files.person_meanings(scores)
    category, key, scale = responses.category, responses.key, responses.answers.scale
    who = scores.persons.iloc[:, [0] if scores.groups is None else [0, -1]]
    values = pd.DataFrame(np.append(scale.values, np.nan)[category], columns=list(key.items))
    codes = [f"{x:g} = {label}" for x, label in zip(scale.values, scale.labels, strict=True)]
    span = listed(codes, len(codes)) if scale.worded else f"{scale.labels[0]} to {scale.labels[-1]}"
    meanings = {
        item: f"{'A reversed' if back else 'An'} item of '{name}', as answered: {span}."
        for item, name, back in key.rows()
    }
    frame = pd.concat([who, values], axis=1)
    return Table(frame, "The answers that were scored.", about | meanings)


def _chapter(scores: Scores, held_out: HeldOut | None, recovery: Recovery | None) -> Chapter:
    tables = {"Traits in the population": files.trait_overview(scores)}
    if len(scores.correlations):
        tables["Correlations between traits"] = files.correlation_overview(scores)
    if held_out:
        tables["Log-likelihoods of a held-out scale"] = held_out.table
    if recovery:
        tables["Recovery of simulated traits"] = recovery.scores
    return Chapter(
        title="Scores free of response style",
        methods=methods_paragraph(scores),
        references=[RESPONSE_BIAS, software()],
        facts={
            "People": f"{np.count_nonzero(scores.persons['N']):,}",
            "Items": f"{len(scores.responses.key.items):,}",
            "Scales": f"{len(scores.scales):,}",
        },
        notes=[*scores.notes, *(check.verdict for check in (held_out, recovery) if check)],
        tables=tables,
        figures=[one for one in score_figures(scores, held_out, recovery) if one[0] != "person"],
    )


def methods_paragraph(scores: Scores) -> str:
    key, fit, people = scores.responses.key, scores.fit, np.count_nonzero(scores.persons["N"])
    low, high = (f"{x:.2f}" for x in (scores.reliability.min(), scores.reliability.max()))
    thresholds = f"{fit.model.n_categories - 1} ordered thresholds"
    if fit.model.symmetric:
        thresholds += ", held symmetric because no scale had both plain and reversed items"
    fitted = fit.estimate.n_persons
    some = f" from {fitted:,} of the respondents" if fitted < people else ""
    return (
        f"We scored {people:,} respondents' answers to {len(key.items)} items "
        f"({sum(key.item_reversed)} reversed) in {counted(len(key.scales), 'scale')}, given on "
        f"{len(scores.responses.answers.scale.labels)} response categories, with the "
        "ordinal-probit model of “A solution to the pervasive problem of response bias in "
        f"self-reports”, in likertnorms {scores.summary()['version']}. Each respondent had a "
        f"latent mean per scale, one latent SD (σ) and their own {thresholds}. These parameters "
        f"were multivariate normal in the population, which we estimated{some} by marginal maximum "
        "likelihood with importance sampling and a weak prior worth one respondent. Scores are "
        "posterior means, and their standard errors posterior SDs, in widths of each respondent's "
        "central category and in units of their σ. Their marginal reliability was "
        f"{low if low == high else f'{low} to {high}'}. Correlations between traits are the "
        f"population's estimates, with {scores.settings.level * 100:g}% Wald intervals. Sum scores "
        "were prorated for missing answers. Response styles were named by likertnorms's own rule, "
        "from each respondent's thresholds and σ: odds of a midpoint answer, or of one side of "
        f"the scale against the other, at least {MARKED['midpoint']:g} times the average "
        f"respondent's, or {MARKED['extreme']:g} times for an extreme answer."
    )
