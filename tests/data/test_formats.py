"""The same ratings, saved as people save them."""

import csv
import gzip
import io
import zipfile
from functools import partial
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likertnorms.core import limits
from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.settings import Settings

ODD_IDS = ["NA", "null", "TRUE", "007", "7", "1.10", "1.1", "=1+1", 'say "hi"', "a,b", "a;b", "#1"]
letters = st.characters(categories=["L", "N", "P"], exclude_characters="{[<%")
names = st.sampled_from(ODD_IDS) | st.text(letters, min_size=1, max_size=6).map(
    partial(normalize, "NFC")
)


@st.composite
def studies(draw):
    """Each person's rating of each item; everyone rates the first, and the first rates all."""
    items = draw(st.lists(names, min_size=2, max_size=5, unique=True))
    people = ["p" + name for name in draw(st.lists(names, min_size=2, max_size=5, unique=True))]
    points = draw(st.sampled_from([(1, 2, 3, 4, 5), (-1, 0, 1), (1, 2)]))
    return {
        (person, item): draw(st.sampled_from(points))
        for p, person in enumerate(people)
        for i, item in enumerate(items)
        if p * i == 0 or draw(st.booleans())
    }


def laid_out(kit, study, shape):
    people, items = (list(dict.fromkeys(names)) for names in zip(*study, strict=True))
    if shape == "long":
        return [kit.header, *((*pair, rating) for pair, rating in study.items())], {}
    if shape == "wide":
        rows = [[p, *(study.get((p, i), "") for i in items)] for p in people]
        return [["participant", *items], *rows], {"wide": "*"}
    rows = [[i, *(study.get((p, i), "") for p in people)] for i in items]
    return [["word", *people], *rows], {"raters": "*"}


shapes = st.sampled_from(["long", "wide", "raters"])


@settings(max_examples=150)
@given(
    studies(),
    shapes,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from([[], [["My study"], []]]),
)
def test_text_round_trips(kit, study, shape, separator, end, encoding, quoting, title):
    rows, options = laid_out(kit, study, shape)
    data = kit.text(title + rows, separator, end, quoting=quoting).encode(encoding)
    assert kit.got(File("x.csv", data), **options) == sorted((*k, v) for k, v in study.items())


@settings(max_examples=60)
@given(studies(), shapes, st.sampled_from(["xlsx", "xls", "ods", "csv.gz", "sav", "frame"]))
def test_other_formats_round_trip(kit, study, shape, kind):
    rows, options = laid_out(kit, study, "long" if kind == "sav" else shape)
    source = pd.DataFrame(rows[1:], columns=rows[0]) if kind == "frame" else kit.file(rows, kind)
    assert kit.got(source, **options) == sorted((*k, v) for k, v in study.items())


def test_a_european_spreadsheet(kit):
    rows = [["Study, second wave"], [], ["Subject ID", "Word", "Rating"]]
    rows += kit.long(rating=lambda r: f"{r},0")[1:]
    ratings = kit.read(File("x.csv", kit.text(rows, ";", "\r\n").encode("cp1252")))
    assert kit.triples(ratings) == kit.truth
    assert kit.says(ratings, "cp1252")


@pytest.mark.parametrize("word", ["mañana", "ÉÀ", "½", "Ã", "€", "’", "ação"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_short_file_is_not_garbled(word, encoding):
    assert read_table(File("x", f"a,b\n{word},1".encode(encoding))).distinct("a") == [word]
    assert read_table(File("x", f"{word},b\na,1".encode(encoding))).columns == (word, "b")


def test_other_encodings_can_be_named(kit):
    file = File("x", "participant,item,rating\n1,яблоко,1\n2,яблоко,2".encode("cp1251"))
    assert kit.read(file, encoding="cp1251").item_names() == ["яблоко"]
    assert kit.refusal(file, "isn't in the encoding", encoding="utf-8").asks == "encoding"
    kit.refusal(file, "is no encoding", encoding="klingon")
    unmarked = File("x", kit.text(kit.long()).encode("utf-16-le"))
    assert kit.got(unmarked, **kit.remedy(unmarked, "zero byte", "UTF-16")) == kit.truth


@pytest.mark.parametrize(
    ("word", "encodings"),
    [
        ("café", "utf-8 utf-8-sig UTF8 utf-16 utf-16-le utf-32 latin1 ISO-8859-15 macroman cp1258"),
        ("řeka", "cp1250 windows-1250 iso-8859-2"),
        ("яблоко", "cp1251 koi8-r"),
        ("被試", "gb18030 gbk cp950 big5 cp932 Shift-JIS cp949"),
        ("แมว", "cp874 tis-620"),
    ],
)
def test_a_named_encoding_is_used_however_it_is_spelled(word, encodings):
    for encoding in encodings.split():
        file = File("x", f"{word},b\n{word},1".encode(encoding))
        assert read_table(file, Settings(encoding=encoding)).distinct(word) == [word], encoding


def test_ways_that_programs_write_a_table(kit):
    rows = kit.long()
    numbered = [[n, *row] for n, row in enumerate(rows[1:], 1)]
    for text in [
        kit.text([["", *kit.header], *numbered]),  # pandas
        "sep=;\n" + kit.text(rows, ";"),
        "# exported today, by me, at noon\n" + kit.text(rows),
        kit.text([["Study", "wave 2", "2024"], *rows]),
        kit.text([["", "", "", ""], *(["", *row, ""] for row in rows)]),
        kit.text([kit.header, *([*row, ""] for row in rows[1:])]),
        kit.text([[*kit.header, ""], *([*row, "seen"] for row in rows[1:])]),
        kit.text(rows, end="\r\r\n"),
        "".join(f'{p} , "{i}", {r} \n' for p, i, r in rows),
    ]:
        assert kit.got(text) == kit.truth, text[:80]
    spaced = kit.text([kit.header, *numbered], " ", quoting=csv.QUOTE_NONNUMERIC)  # write.table
    assert kit.got(spaced, **kit.remedy(spaced, "can't be split", "space")) == kit.truth


def test_rows_that_are_not_data_are_accounted_for(kit):
    rows = kit.long(["Total", "", 144], ["End of report"])
    rows[20:20] = [[], kit.header]
    ratings = kit.read(rows)
    assert kit.triples(ratings) == kit.truth
    assert ratings.account.read == 52
    reasons = ["blank row", "repeated header", "row of totals or means", "no answer"]
    assert ratings.account.left_out == dict.fromkeys(reasons, 1)


def test_broken_rows_are_named(kit):
    lines = kit.text(kit.long()).splitlines()
    for broken, message in [
        ({4: 'p1,"straße,2'}, "quotation mark .* never be closed"),
        ({4: 'p1,"straße,2', 9: 'p2,"café,3'}, "quotation mark .* never be closed"),
        ({4: 'p1,"straße,2', 9: 'p2,café",3'}, "quotation mark .* row 5 "),
        ({4: "p1,straße,2,5"}, "Row 5 has 4 values"),
    ]:
        kit.refusal("\n".join(broken.get(n, line) for n, line in enumerate(lines)), message)


def test_a_file_with_no_header(kit):
    rows = kit.long()[1:]
    roles = dict(zip(kit.header, map(str, rows[0]), strict=True))
    assert kit.remedy(rows, "looks like ratings", "no header", **roles)["header_row"] == 0
    roles = {role: f"column {n}" for n, role in enumerate(kit.header, 1)}
    assert kit.got(rows, header_row=0, **roles) == kit.truth


def test_a_wide_file_with_no_header(kit):
    rows = [row[1:] for row in kit.wide()[1:]]
    ratings = kit.read(rows, **kit.remedy(rows, "looks like ratings", "no header", wide="*"))
    assert ratings.value.tolist() == [r for _, _, r in kit.rows]


def test_prose_with_commas_and_line_breaks(kit):
    rows = [(p, f"Well, {i}\nthen, go", r) for p, i, r in kit.rows]
    assert kit.got([kit.header, *rows]) == sorted(rows)


def test_sheets(kit):
    study = kit.study(kit.workbook({"Notes": [["Read me"], ["first"]], "Data": kit.long()}))
    assert study.settings.sheet == "Data"
    by_person = {
        person: [("item", "rating"), *((i, r) for p, i, r in kit.rows if p == person)]
        for person, _, _ in kit.rows
    }
    book = kit.workbook(by_person)
    assert kit.got(book, **kit.remedy(book, "several sheets", "Read them all")) == kit.truth
    assert kit.got(book, sheet="p2", participant="(file)")[0][1:] == kit.rows[6][1:]
    kit.refusal(book, "no sheet 'p9'", sheet="p9")


def test_spss_labels_and_missing_values(kit):
    frame = pd.DataFrame(kit.long(("p1", "apple", 9), ("p2", "apple", 8))[1:], columns=kit.header)
    frame["item"] = frame["item"].map(kit.words.index)
    labels = {1: "abstract", 6: "concrete", 8: "Don't know", 9: "Refused"}
    declared = {"rating": labels, "item": dict(enumerate(kit.words))}
    file = kit.sav(frame, variable_value_labels=declared, missing_ranges={"rating": [8, 9]})
    ratings = kit.read(file, unknown="8")
    assert kit.triples(ratings) == kit.truth
    assert ratings.scale.anchors == ("abstract", "", "", "", "", "concrete")
    assert ratings.account.left_out == {"item not known": 1, "no answer": 1}
    kit.refusal(kit.sav(frame, variable_value_labels=declared), "labelled .*Don't know")


def test_frames_of_any_types(kit):
    frame = pd.DataFrame(kit.long()[1:], columns=kit.header)
    gap = pd.DataFrame([("p1", "apple", np.nan)], columns=kit.header)
    for one in [
        pd.concat([frame, gap]),
        pd.concat([frame, gap]).convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.astype("category"),
        frame.astype(object).assign(extra=[[1]] * len(frame), when=pd.Timestamp("2020")),
        frame.set_index(["participant", "item"]),
    ]:
        assert kit.got(one) == kit.truth
    assert (
        kit.got(frame.pivot(index="participant", columns="item")["rating"], wide="*") == kit.truth
    )
    big = frame.assign(participant=frame["participant"].str[1:].astype(float) + 12345678900)
    assert kit.read(big).participant_names()[0] == "12345678901"
    order = ["wisp", "mist", "clay", "brick", "anvil", "lead"]
    worded = frame.assign(rating=pd.Categorical.from_codes(frame["rating"] - 1, order, True))
    assert kit.got(worded) == kit.truth
    assert kit.read(worded).scale.labels == tuple(order)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"participant,item,rating\n", "no rows"),
        (b'[{"rating": 1}, 2]', "JSON"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"$FL2 cut short", "SPSS"),
        (gzip.compress(b"a,b\n1,2\n" * 99, mtime=0)[:-9], "gzip"),
        (b"\x89PNG\r\n\x1a\n\x00\x81", "This is a picture"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", "This is a picture"),
        (b"%PDF-1.4\n1 0 obj", "Portable Document"),
        (b"<!DOCTYPE html><p>a,b</p>", "HTML"),
        (b"SQLite format 3\x00", "SQLite"),
        (b"a,b\n\x00\x81", "isn't"),
    ],
)
def test_what_is_no_table(kit, data, message):
    kit.refusal(File("x.csv", data), message)


def test_a_path_that_is_no_file(kit, tmp_path):
    kit.refusal(tmp_path / "absent.csv", "absent.csv can't be opened")
    kit.refusal(tmp_path, "can't be opened")


@pytest.mark.parametrize("kind", ["csv", "xlsx", "sav"])
@pytest.mark.parametrize("name", ["ROWS", "COLUMNS", "CELLS", "LEVELS", "RATINGS"])
def test_limits(kit, monkeypatch, name, kind):
    monkeypatch.setattr(limits, name, limits.Limit(2, "things"))
    kit.refusal(kit.file(kit.long(), kind), "limit of 2 things")


def test_unpacked_size_is_limited(kit, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_MB", limits.Limit(1, "MB"))
    big, archive = b"1,2\n" * 600_000, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", big)
    for data in (gzip.compress(big), archive.getvalue()):
        kit.refusal(File("x", data), "limit of 1 MB")


def test_a_cell_in_a_far_corner_is_refused_before_it_costs_memory(kit):
    import xlsxwriter

    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "participant")
        sheet.write("XFD1048576", 1)
    kit.refusal(File("x.xlsx", out.getvalue()), "limit of .* cells")


def test_an_unquoted_comma_is_not_blamed_on_the_header(kit):
    error = kit.refusal(kit.text(kit.long()) + "p9,well, yes,2", "Row 50 has 4 values")
    assert error.asks is None


def test_a_spreadsheets_errors_are_no_empty_cells(kit):
    import xlsxwriter

    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for n, row in enumerate(kit.long(("p9", "apple"), ("p9", "café"))):
            sheet.write_row(n, 0, row)
        sheet.write_formula("C50", "=NA()", None, "#N/A")
        sheet.write_formula("C51", "=1/0", None, "#DIV/0!")
    file = File("x.xlsx", out.getvalue())
    assert kit.got(file, **kit.remedy(file, "'#DIV/0!' in row 51", "no answer")) == kit.truth
    assert not [r for r in kit.refusal(file).remedies if "point" in r.label]


def test_a_number_is_spelled_alike_whatever_else_its_column_holds(kit):
    frame = pd.DataFrame({"id": [12345678901.0, 0.5, -0.0]})
    assert read_table(frame).distinct("id") == ["12345678901", "0.5", "0"]
    code = 1 / 3
    frame = pd.DataFrame(kit.long(("p9", "apple", code))[1:], columns=kit.header)
    assert kit.got(kit.sav(frame, missing_ranges={"rating": [code]})) == kit.truth


@pytest.mark.parametrize("encoding", ["utf_8", "utf-8-sig", "latin-1", "mac_roman", "cp1252"])
def test_spss_takes_the_same_names_of_encodings_as_text(kit, encoding):
    file = kit.sav(pd.DataFrame({"word": ["café"]}))
    read = read_table(file, Settings(encoding=encoding)).distinct("word")
    assert read == ["café".encode().decode(encoding)]


def test_far_down_a_file_the_same_rules_hold():
    top = b"word,rating\n" + b"apple,1\n" * 1_500_000
    for end, last in [
        (b'\nlast, "2"', ["last", "2"]),
        (b"\ncaf\xe9,2", ["café", "2"]),
        ("\ncafé,2".encode(), ["café", "2"]),
    ]:
        table = read_table(File("x", top + end))
        assert (table.words(table.cells[-1]), table.row[-1]) == (last, 1_500_003)


def test_decimal_commas_in_every_column(kit):
    text = kit.text([kit.words, *([f"{r},0" for r in row[1:]] for row in kit.wide()[1:])], ";")
    first = kit.refusal(text, "separator may be in doubt", wide="*").remedies[0]
    assert kit.read(text, wide="*", **first.change).value.tolist() == [r for *_, r in kit.rows]
