"""Untidy and real files, from the file as it is to norms. They aren't part of the project."""

import pandas as pd
import pytest

from likertnorms.cli import main
from likertnorms.core.data.layout.blocks import answer_columns
from likertnorms.core.data.read.files import read_table
from likertnorms.core.findings import InputError


def norms(path, out, *options):
    assert main(["norms", str(path), "--out", str(out), *options]) == 0
    tables = sorted(p for p in out.glob("item_norms_*.csv"))
    return [pd.read_csv(p, dtype={0: str}, keep_default_na=False, index_col=0) for p in tables]


@pytest.fixture(scope="module")
def clean(shared, tmp_path_factory):
    return norms(shared / "inputs/clean.csv", tmp_path_factory.mktemp("clean"))[0]


@pytest.mark.parametrize(
    ("name", "option", "refusal"),
    [
        *(
            (name, None, None)
            for name in ("labels", "anchors", "excel_europe", "blanks", "bipolar")
        ),
        ("odd_items", None, None),
        ("own_labels", "--labels=wisp|mist|clay|brick|anvil", "order"),
        ("missing_code", "--missing=-99", "-99"),
        ("unknown_code", "--unknown=n", "'n'"),
        ("typo", "--missing=55", "55 in row 82"),
        ("pasted_twice", "--duplicates=drop", "Every row appears twice"),
        ("qualtrics", "--wide=Q1_*", "Q1_*"),
    ],
)
def test_untidy_files(shared, clean, tmp_path, capsys, name, option, refusal):
    path = shared / f"inputs/{name}.csv"
    if refusal:
        assert main(["norms", str(path), "--out", str(tmp_path)]) == 2
        assert refusal in capsys.readouterr().err
    (table,) = norms(path, tmp_path, *filter(None, [option]))
    table["M"] += 3 * (name == "bipolar")
    odd = ["NA", "null", "TRUE", "007", "7", "1.10", "1.1", "'=1+1"]
    assert list(table.index) == (odd if name == "odd_items" else list(clean.index))
    columns = ["N", "M", "SD", "latent_M"]
    assert table[columns].to_numpy() == pytest.approx(clean[columns].to_numpy(), abs=1e-5)
    assert ("share_known" in table) == (name == "unknown_code")


def test_unused_categories(shared, clean, tmp_path, capsys):
    (table,) = norms(shared / "inputs/unused_categories.csv", tmp_path, "--scale=1..7")
    assert "Nobody chose 3 or 7" in capsys.readouterr().out
    assert list(table["latent_M"]) == pytest.approx(list(clean["latent_M"]), abs=1e-5)
    written = pd.read_csv(shared / "inputs/unused_categories.csv").groupby("item", sort=False)
    assert list(table["M"]) == pytest.approx(list(written["rating"].mean()))


@pytest.mark.parametrize(
    ("name", "options", "items", "ratings"),
    [
        ("biscuits.csv", {}, 8, [58]),
        ("iconicity.csv", {"item": "identifier"}, 304, [7335]),
        ("insteval.csv.gz", {"participant": "s", "item": "d", "rating": "y"}, 1128, [73_421]),
        ("faces.csv", {"wide": "X*"}, 102, [2513 * 102]),
        ("acceptability.tsv.gz", {"item": ["verb", "frame"]}, 50_000, [249_990]),
        (
            "negraising.tsv.gz",
            {
                "item": ["verb", "frame", "tense", "subject"],
                "rating": ["negraising", "acceptability"],
            },
            7936,
            [79_360] * 2,
        ),
        ("emobank.tsv", {"columns": "{item}-{dimension}", "ignore": "trial*"}, 40, [79 * 40] * 3),
        (
            "dutch_modality.csv",
            {"columns": "{dimension}{participant}", "unknown": ""},
            139,
            [964] * 3,
        ),
        ("probability_words.csv", {"wide": "*"}, 17, [46 * 17]),
    ],
)
def test_real_norming_files(kit, shared, name, options, items, ratings):
    dimensions = kit.study(shared / "data" / name, **options).dimensions
    assert [(len(one.items), len(one.item)) for one in dimensions] == [(items, n) for n in ratings]


def test_real_questionnaires(kit, shared):
    table = read_table(shared / "data/ipip.csv.gz")
    with pytest.raises(InputError, match=r"^0 in row .* far rarer than 1"):
        kit.answers(table, table.columns)
    answers = kit.answers(table, table.columns, missing="0")
    assert (answers.category.shape, answers.account.left_out) == ((3000, 50), {"no answer": 1424})
    table = read_table(shared / "data/vaccine_qualtrics.csv.gz")
    answers = kit.answers(table, answer_columns(table))
    assert (answers.category.shape, len(answers.scale.labels)) == ((1235, 70), 7)
