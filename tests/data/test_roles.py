"""Which column is what, in a table with a row per rating."""


def test_guesses_are_filled_in(kit):
    rows = [["Prolific_ID", "Stimulus", "slider.response", "RT"], *([*r, 900] for r in kit.rows)]
    study = kit.study(rows)
    assert sorted(study.settings.arguments()) == [
        *("--item=Stimulus", "--participant=Prolific_ID", "--rating=slider.response", "--time=RT")
    ]
    assert study.dimensions[0].time.tolist() == [900] * 48
    assert kit.read(rows, time="").time is None


def test_subject_is_not_always_the_rater(kit):
    grammar = kit.with_column(
        kit.long(), "subject", lambda p, i, r: "first" if i < "k" else "third"
    )
    assert kit.got(grammar) == kit.truth
    assert kit.refusal([row[1:] for row in grammar], "who gave").asks == "participant"
    assert kit.got([("subject", "item", "rating"), *kit.rows]) == kit.truth
    numbered = [("id", "item", "rating"), *((n, *row[1:]) for n, row in enumerate(kit.rows))]
    kit.refusal(numbered, "who gave")


def test_two_plain_names_are_a_question(kit):
    rows = kit.with_column(kit.long(), "Rating", lambda p, i, r: 6 - r)
    both = kit.study(rows, **kit.remedy(rows, "holds the ratings", "separate dimensions"))
    assert [one.name for one in both.dimensions] == ["rating", "Rating"]


def test_a_verb_may_be_only_part_of_an_item(kit):
    rows = kit.with_column(
        [("participant", "verb", "rating"), *kit.rows], "frame", lambda *r: "NP V"
    )
    assert kit.got(rows, **kit.remedy(rows, "names the item", "'verb'")) == kit.truth


def test_unnamed_dimensions_beside_numbered_ids_are_offered(kit):
    rows = [("participant", "item", "valence", "arousal")]
    rows += [(p[1:], kit.words.index(i) + 1, r, 6 - r) for p, i, r in kit.rows]
    labels = [remedy.label for remedy in kit.refusal(rows, "holds the ratings").remedies]
    both = "Use 'valence' and 'arousal' as separate dimensions"
    assert labels == ["Use 'valence'", "Use 'arousal'", both]


def test_a_misspelt_column(kit):
    assert kit.got(kit.long(), **kit.remedy(kit.long(), "no column 'itme'", "'item'", item="itme"))
    assert kit.study(kit.long(), item=" ITEM").settings.item == ("item",)
    kit.refusal(kit.long(), "can't be both", item="item", rating="item")


def test_a_column_of_dimensions_is_not_pooled(kit):
    rows = [(*kit.header, "scale")]
    rows += [(*row, "valence") for row in kit.rows] + [
        (p, i, 6 - r, "arousal") for p, i, r in kit.rows
    ]
    valence, arousal = kit.study(rows, **kit.remedy(rows, "each 'scale'", "Dimensions")).dimensions
    assert (kit.triples(valence), arousal.name) == (kit.truth, "arousal")
    assert arousal.account.left_out == {"another dimension": 48}
    named = kit.read(rows, **kit.remedy(rows, "each 'scale'", "item's name"))
    assert named.items.shape == (12, 2)
    assert kit.read([(*kit.header, "session"), *rows[1:]]).account.used == 96


def test_columns_that_are_left_are_offered(kit):
    for header, question in ((("who", "item"), "who gave"), (("participant", "thing"), "names")):
        rows = [(*header, "rating"), *kit.rows]
        assert kit.got(rows, **kit.remedy(rows, question, "Use")) == kit.truth
    rows = [("participant", "verb", "rating", "frame")]
    rows += [(*row, frame) for row in kit.rows for frame in ("NP V", "NP V NP")]
    assert len(kit.read(rows, **kit.remedy(rows, "names", "'verb' with 'frame'")).items) == 12
