from pathlib import Path

import pytest

from likertnorms.core import limits
from likertnorms.core.findings import InputError
from likertnorms.hosting import jobs

CASES = {
    "files": limits.FILES,
    "unpacked_gzip": limits.UNPACKED_MB,
    "unpacked_workbook": limits.UNPACKED_MB,
    "rows": limits.ROWS,
    "columns": limits.COLUMNS,
    "cells_in_a_workbook": limits.CELLS,
    "cells_in_an_open_document": limits.ODS_CELLS,
    "ratings": limits.RATINGS,
    "dimensions": limits.DIMENSIONS,
    "categories": limits.CATEGORIES,
    "levels": limits.LEVELS,
    "groups": limits.GROUPS,
    "scales": limits.SCALES,
    "simulated_ratings": limits.SIMULATED_RATINGS,
    "repeats": limits.REPEATS,
}
LIMITS = [one for one in vars(limits).values() if isinstance(one, limits.Limit)]


@pytest.mark.anyio
@pytest.mark.parametrize("case", CASES)
async def test_input_past_a_limit_is_refused_by_name_within_the_caps(case, helper, monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_JOB_MEMORY_MB", "1000")
    monkeypatch.setenv("LIKERTNORMS_JOB_SECONDS", "30")
    with pytest.raises(InputError, match=rf"\b{CASES[case].most:,}\b"):  # a cap gives a JobError
        await jobs.run(getattr(helper("oversized"), case), visitor="")


def test_every_limit_is_tried():
    assert {*CASES.values(), limits.UPLOAD_MB} == set(LIMITS)  # the guards' tests try uploads


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: limit.what)
def test_the_manual_states_every_limit(limit):
    page = (Path(__file__).parents[2] / "docs" / "hosting.md").read_text(encoding="utf-8")
    assert f"| {limit.most:,} | {limit.what} |" in page
