"""Exports from Qualtrics and jsPsych."""

import pytest


def qualtrics(kit, words, people):
    names = [f"Q1_{n}" for n in range(1, len(words) + 1)]
    rating = {(p, i): r for p, i, r in kit.rows}
    return [
        ["Status", "ResponseId", *names],
        ["Response Type", "Response ID", *(f"How concrete? - {word}" for word in words)],
        [f'{{"ImportId":"{name}"}}' for name in ["status", "_recordId", *names]],
        ["Survey Preview", "test", *[1] * len(words)],
        *(["IP Address", p, *(rating[p, word] for word in words)] for p in people),
    ]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_qualtrics(kit, kind):
    rows = qualtrics(kit, kit.words, [f"p{n}" for n in range(1, 9)])
    if kind == "xlsx":  # which has no row of codes
        del rows[2]
    rows[1][2] = rows[1][2].replace("-", "–")
    rows[2:2] = [["  "]] if kind == "csv" else []
    ratings = kit.read(kit.file(rows, kind), wide="Q1_*")
    assert kit.triples(ratings) == kit.truth
    assert ratings.account.left_out["survey preview"] == 6


def test_surveys_for_two_lists_keep_their_words_apart(kit):
    lists = [(kit.words[:3], ["p1", "p2"]), (kit.words[3:], ["p3", "p4"])]
    files = [kit.file(qualtrics(kit, *one), name=one[1][0]) for one in lists]
    wanted = [row for row in kit.truth if any(row[0] in p and row[1] in w for w, p in lists)]
    assert kit.got(files, wide="Q1_*") == wanted


def test_jspsych_screens(kit):
    rows = [("subject_id", "stimulus", "response", "trial_type", "trial_index")]
    rows += [("p1", "<p>Welcome</p>", 0, "button", 0), *((*r, "likert", 1) for r in kit.rows)]
    ratings = kit.read(rows, **kit.remedy(rows, "kinds of screen", "trial_type=likert"))
    assert (kit.triples(ratings), ratings.account.left_out) == (kit.truth, {"other trial_type": 1})
    kit.refusal(rows, "No row has 'slider'", keep="trial_type=slider")
    assert (
        kit.read(rows, keep=["subject_id=p2", "subject_id=p3", "trial_index=1.0"]).account.used
        == 12
    )


def test_a_status_of_1_is_a_preview_only_in_qualtrics(kit):
    rows = [("response_id", "item", "rating", "status"), *((*row, 1) for row in kit.rows)]
    assert kit.got(rows) == kit.truth
