"""Damaged files and odd settings give a result that adds up, or a clear message.

LIKERTNORMS_FUZZ=20000 makes a longer run.
"""

import os
import random

import numpy as np
import pytest

from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.findings import InputError
from likertnorms.core.settings import Settings
from likertnorms.modules.loading.examined import examine

RUNS = int(os.environ.get("LIKERTNORMS_FUZZ", 250))
CELLS = [
    *("", " ", "NA", "None", "-99", "0", "9", "55", "3.5", "1,000", "1e99", "inf", "-0", "٣", "²"),
    *("Agree", "Don't know", "1 - low", "n", "Total", "participant", "item", "rating", "subject"),
    *('"', "a\nb", "a=b", "a|b", "[", "*", "{item}", "ResponseId", '{"ImportId":1}', "9" * 400),
]
COLUMNS = ["participant", "item", "rating", "age", "apple", "absent", ""]
OPTIONS = {
    **dict.fromkeys(["item", "rating", "group", "slope", "time", "carry", "dimension"], COLUMNS),
    **dict.fromkeys(["missing", "unknown"], CELLS),
    **dict.fromkeys(["wide", "raters", "ignore"], ("*", "a*", "[", "?")),
    "participant": [*COLUMNS, "(row)", "(file)"],
    "columns": ["{item}", "{dimension}{item}", "{participant}e{dimension}", "{", "{item}{item}"],
    "scale": ["1..5", "0..1", "0..1e12", "1..5:0.00001", "1..2:any", "..", "0..1:1e-99"],
    "labels": ["1|2|3|4|5", "a|a", "|", "Agree|n"],
    **dict.fromkeys(["keep", "drop"], ("item=apple", "age=", "=", "x", "rating=1", "(row)=2")),
    "recode": ["1=", "=3", "5=Agree", "x"],
    "reverse": ["rating", "x"],
    "header_row": [0, 1, 2, 999, -1],
    "encoding": ["utf-16", "latin-1", "rot13", "utf-7", "idna", "\0"],
    "sheet": ["*", "x"],
    "duplicates": ["keep", "drop"],
    "blank_ids": ["drop", "fill"],
    "shared_ids": ["same", "different"],
    "skip_files": [True],
}


def damaged(kit, rng, name):
    rows = [[*row, 20 + len(row[0]) % 3] for row in rng.choice([kit.long(), kit.wide()])]
    rows[0][-1] = "age"
    rows = rows[: rng.choice([2, 3, 9, 99, 99])]
    for _ in range(rng.choice([0, 1, 1, 3, 30])):
        row = rng.choice(rows)
        place = rng.randrange(len(row) + 1)
        row[place : place + rng.choice([1, 1, 1, 1, 0, 9])] = [rng.choice(CELLS)]
    kind = rng.choice(["csv"] * 12 + ["csv.gz", "xlsx"])
    data = bytearray(kit.file(rows, kind).data)
    for _ in range(rng.choice([0, 0, 0, 1, 5])):
        place = rng.randrange(len(data) + 1)
        data[place : place + rng.choice([0, 1, 50])] = rng.choices(b'",;\t\n\r\xe9\xff 7', k=2)
    return File(name, bytes(data))


@pytest.mark.parametrize("part", range(2))
def test_only_results_or_messages(kit, part):
    results = 0
    for seed in range(part, RUNS, 2):
        rng = random.Random(seed)
        files = [damaged(kit, rng, f"{n}.csv") for n in range(rng.choice([1, 1, 1, 2]))]
        chosen = rng.sample(sorted(OPTIONS), rng.choice([0, 0, 1, 2, 4]))
        settings = Settings(**{name: rng.choice(OPTIONS[name]) for name in chosen})
        try:
            results += follow(kit, files, settings, rng)
        except Exception as error:
            error.add_note(f"seed {seed}: {settings.arguments()}")
            raise
    assert results > RUNS / 20


def follow(kit, files, settings, rng):
    """Read, and answer a few questions at random."""
    try:
        table = read_table(files, settings)
    except InputError:
        return False
    try:
        answers = kit.answers(table, table.columns[1:-1] or table.columns)
    except InputError:
        pass
    else:
        assert answers.account.used == np.count_nonzero(answers.category >= 0)
    for _ in range(4):
        seen = examine(table, settings)
        if seen.study or not seen.error.remedies:
            break
        settings = settings.changed(**rng.choice(seen.error.remedies).change)
    if not seen.study:
        assert str(seen.error).endswith((".", "?"))
        return False
    for one in seen.study.dimensions:
        assert one.account.used == len(one.item) == len(one.value) > 0
        assert min(one.account.left_out.values(), default=1) > 0
        assert 0 <= one.category.min() <= one.category.max() < len(one.scale.values) <= 101
        assert np.all(np.diff(one.scale.values) > 0)
        assert np.isfinite(one.value).all()
        assert 0 <= one.item.min() <= one.item.max() < len(one.items) == len(one.item_details)
        lost = sum(one.account.participants_left_out.values())
        assert one.account.participants_read - lost == len(one.participants)
        assert min(one.account.participants_left_out.values(), default=1) > 0
        assert one.unknown or len(np.unique(one.participant)) == len(one.participants)
    return True
