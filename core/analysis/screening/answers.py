"""The evidence on people who answered a questionnaire: a row per person, a column per item."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Account
from ...settings.screening import Exclusion
from .check_items import failed_checks
from .exclusion import Evidence
from .flow import Flow, Step
from .measures import FEWEST_FOR_CONSTANT, nearly_constant, speed


def questionnaire_evidence(
    ids: Sequence[str],
    category: Ints,
    account: Account,
    settings: Exclusion,
    *,
    checks: Mapping[int, Bools],
    time: Floats | None = None,
    unknown: Ints | None = None,
    about: pd.DataFrame | None = None,
) -> Evidence:
    """Works a column at a time, so that a million people need little memory.

    `category` has the answers as given, with the items in the order asked and −1 for no answer.
    `checks` has the right answers of those columns that are check items, `unknown` each person's
    number of "I don't know", and `about` any other columns that a rule may name.
    """
    n, missed, asked, run, longest = np.zeros((5, len(ids)), np.int32)
    last, k = np.full(len(ids), -1), int(category.max(initial=0)) + 1
    counts, people = np.zeros((len(ids), k), np.int32), np.arange(len(ids))
    shares = {}
    for item, answers in enumerate(map(np.ascontiguousarray, category.T)):
        given = answers >= 0
        if item in checks:
            asked += given
            missed += given & ~checks[item][answers]
            continue
        n += given
        run = np.where(answers == last, run, run * ~given) + given
        last, longest = np.where(given, answers, last), np.maximum(longest, run)
        counts[people, answers] += given
        shares[item] = (np.bincount(answers[given], minlength=k) + 1) / (given.sum() + k)

    most, mode = counts.max(axis=1), counts.argmax(axis=1)
    rate = sum((category[:, item] >= 0) * share[mode] for item, share in shares.items())
    seen = n if unknown is None else n + unknown
    measures = {
        "modal_share": most / np.where(n > 0, n, np.nan),
        "completion": seen / len(shares),
        "share_unknown": np.nan if unknown is None else unknown / np.where(seen > 0, seen, np.nan),
        "longest_run": longest,
    }
    flags = {"constant": nearly_constant(most, n, rate / np.maximum(n, 1))}
    judged = {"constant": n >= FEWEST_FOR_CONSTANT}
    flow = Flow.of_reading(account, len(ids))
    if time is not None:
        measures["time"], flags["too-fast"] = speed(people, time, len(ids))
        judged["too-fast"] = np.isfinite(measures["time"])
    if checks:
        measures["checks_missed"], judged["failed-checks"] = missed, asked > 0
        flags["failed-checks"] = failed_checks(missed, asked, settings)
        flow = flow.then(Step("check items", "check item", answers=asked.sum(), items=len(checks)))
    return Evidence(
        ids=ids,
        answers=n,
        measures=pd.DataFrame(measures),
        about=pd.DataFrame(index=people) if about is None else about,
        flags=flags,
        judged=judged,
        flow=flow,
    )
