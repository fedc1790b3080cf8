"""One small study, exported as survey tools and their users export it. All data are invented."""

import json
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from likertnorms.core.data.read.files import File

from .conftest import Kit

kit = Kit()
WORDS = ["lantern", "meadow", "verdict", "pebble", "notion", "harbour"]
IDS = [f"s{n:02}" for n in range(24)]
_rng = np.random.default_rng(4)
_latent = np.linspace(2, 4, 6) + _rng.normal(0, 0.4, (24, 1)) + _rng.normal(0, 0.8, (24, 6))
RATINGS = pd.DataFrame(_latent.round().clip(1, 5).astype(int), IDS, WORDS)
LONG = RATINGS.rename_axis("participant").melt(ignore_index=False, var_name="word")
LONG = LONG.rename(columns={"value": "rating"}).sort_index(kind="stable").reset_index()
CODED = [f"Q1_{n}" for n in range(1, 7)]
AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
OWN = ["Wisp", "Mist", "In between", "Brick", "Anvil"]
GENDER, AGE = _rng.integers(1, 3, 24), _rng.integers(18, 70, 24)


@dataclass
class Case:
    """`answers` is how many it takes, following the first offer and giving `order` if asked."""

    files: list[File]
    answers: int
    right: dict[str, pd.DataFrame] | pd.DataFrame = field(default_factory=RATINGS.copy)
    options: dict = field(default_factory=dict)
    order: list[str] | None = None
    says: str = ""

    def expected(self):
        """Each dimension's N and M, by item."""
        right = self.right if isinstance(self.right, dict) else {"": self.right}
        return [frame.agg(["count", "mean"]).T for frame in right.values()]


CASES: dict[str, Callable[[], Case]] = {}


def case(make):
    CASES[make.__name__] = make
    return make


def csv(frame, *extra_headers, name="export", **how):
    rows = [list(frame), *extra_headers, *frame.astype(object).fillna("").to_numpy().tolist()]
    return [File(f"{name}.csv", kit.text(rows, **how).encode())]


def worded(labels, frame=RATINGS):
    return frame.map(lambda rating: labels[rating - 1])


def wide(frame=RATINGS, names=CODED, **before):
    return pd.concat([pd.DataFrame(before, IDS), frame.set_axis(names, axis=1)], axis=1)


def qualtrics_file(questions, titles, status=0, finished=1):
    """A numeric export, with every column of metadata."""
    about = {
        "StartDate": "2026-03-01 10:00:00",
        "Status": status,
        "IPAddress": "10.0.0.1",
        "Progress": 100,
        "Duration (in seconds)": np.arange(len(questions)) + 60,
        "Finished": finished,
        "ResponseId": questions.index,
        "LocationLatitude": np.linspace(48, 53, len(questions)).round(2),
        "LocationLongitude": np.linspace(-3, 9, len(questions)).round(2),
        "UserLanguage": "EN",
    }
    frame = pd.concat([pd.DataFrame(about, questions.index), questions], axis=1)
    return csv(frame, [*about, *titles], [json.dumps({"ImportId": name}) for name in frame])


def qualtrics(frame=RATINGS, names=CODED, title="How vivid? - {}", **how):
    questions = wide(frame, names, Q91=1, Q92=AGE, Q93=GENDER)
    titles = ["Do you consent?", "How old are you?", "Gender", *map(title.format, frame)]
    return qualtrics_file(questions, titles, **how)


def spss(frame, labels, **declared):
    books = dict.fromkeys(CODED, labels) | declared.pop("but", {})
    return [kit.sav(wide(frame, id=IDS), variable_value_labels=books, **declared)]


def as_coded(frame=RATINGS):
    return frame.set_axis(CODED, axis=1)


@case
def words_like_headers():
    right = RATINGS.set_axis(["border", "education", "group", "sum", "status", "checkers"], axis=1)
    return Case(csv(wide(right, list(right), participant=IDS)), 1, right)


@case
def a_rated_word_like_a_header_comes_last():
    right = RATINGS.rename(columns={"harbour": "education"})
    return Case(csv(wide(right, list(right), participant=IDS, gender=GENDER, age=AGE)), 2, right)


@case
def qualtrics_own_labels():
    return Case(qualtrics(worded(OWN)), 2, order=OWN, says="'LocationLatitude'")


@case
def qualtrics_question_per_word():
    names = [f"Q{n}" for n in range(4, 10)]
    return Case(qualtrics(RATINGS, names, 'How vivid is the word "{}"?'), 1, says="'Q93'")


@case
def qualtrics_loop_and_merge():
    return Case(qualtrics(RATINGS, [f"{n}_Q5" for n in range(1, 7)], "{} - How vivid is it?"), 1)


@case
def qualtrics_display_order_and_timing():
    order = np.argsort(_latent, axis=1) + 1
    more = {f"Q1_DO_{n + 1}": order[:, n] for n in range(6)} | {"Q1_Click Count": GENDER}
    titles = [f"How vivid? - {part}{word}" for part in ("", "Display Order - ") for word in WORDS]
    files = qualtrics_file(wide().assign(**more), [*titles, "Timing - Click Count"])
    return Case(files, 0, options={"wide": "Q1_*"}, says="display order from Qualtrics")


@case
def qualtrics_two_questions_on_the_same_words():
    both = pd.concat([wide(), wide(6 - RATINGS, [f"Q2_{n}" for n in range(1, 7)])], axis=1)
    titles = [f"How {what}? - {word}" for what in ("vivid", "dull") for word in WORDS]
    return Case(qualtrics_file(both, titles), 1, {"Q1": RATINGS, "Q2": 6 - RATINGS})


@case
def qualtrics_spam_previews_and_unfinished():
    status, finished = [8, 12, 17, 256, 1] + [0] * 19, [1] * 22 + [0, 0]
    return Case(qualtrics(status=status, finished=finished), 1, RATINGS[5:22], says="2 unfinished")


@case
def qualtrics_unfinished_kept():
    files = qualtrics(finished=["True"] * 22 + ["False"] * 2)
    return Case(files, 1, options={"trust": "Finished"})


@case
def qualtrics_choice_inserted():
    return Case(qualtrics(worded([1, 2, 6, 3, 4])), 2, order=["1", "2", "6", "3", "4"])


@case
def qualtrics_choices_deleted():
    return Case(qualtrics(worded([1, 4, 5, 6, 7])), 2, order=["1", "4", "5", "6", "7"])


@case
def qualtrics_zipped():
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("My survey_March 1.csv", qualtrics()[0].data)
        archive.writestr("__MACOSX/._My survey_March 1.csv", b"\0\5\x16\7")
    return Case([File("survey.zip", packed.getvalue())], 1)


@case
def sosci_two_lists_and_a_ceiling_item():
    right = RATINGS.assign(meadow=7).astype(float)
    right.iloc[:12, 3:] = right.iloc[12:, :3] = np.nan
    right.iloc[0, 0] = np.nan
    names = [f"S{part}_0{n}" for part in "AB" for n in (1, 2, 3)]
    frame = wide(right, names, CASE=range(101, 125), STARTED="2026-02-03 09:00", LASTPAGE=3)
    frame.iloc[0, 3] = -9
    titles = ["Interview number (ongoing)", "Started", "Last page", *map("List: {}".format, WORDS)]
    return Case(csv(frame, titles), 1, right, {"scale": "1..7"})


@case
def limesurvey():
    about = {"id": range(1, 25), "submitdate": ["2026-01-05 10:00:00"] * 23 + [""], "lastpage": 2}
    names = [f"G01Q02[{word}]" for word in WORDS]
    frame = wide(worded(AGREE), names, **about, startlanguage="en", seed=AGE).assign(G01Q02Time=4.5)
    return Case(csv(frame), 1, RATINGS[:23].set_axis(WORDS, axis=1))


@case
def surveymonkey():
    frame = wide(worded(AGREE), WORDS, a=range(1001, 1025), b=77, c="01/05/2026", d=GENDER)
    first = ["Respondent ID", "Collector ID", "Start Date", "Gender", "It is vivid", *[""] * 5]
    second = ["", "", "", "Response", *WORDS]
    return Case(csv(frame.set_axis(first, axis=1), second), 1)


@case
def google_forms():
    times = [f"2026/01/05 9:{n:02}:00 AM GMT" for n in range(24)]
    names = [f"How vivid is each word? [{word}]" for word in WORDS]
    return Case(csv(wide(RATINGS, names, Timestamp=times, Gender=GENDER)), 1)


@case
def microsoft_forms():
    about = {
        "ID": range(1, 25),
        "Start time": "1/5/26 9:00:00",
        "Completion time": "1/5/26 9:05:00",
    }
    frame = wide(worded(AGREE), WORDS, **about, Email="anonymous", Name="")
    return Case([kit.file([list(frame), *frame.to_numpy().tolist()], "xlsx")], 1)


@case
def redcap():
    frame = wide(RATINGS, WORDS, record_id=range(1, 25), redcap_survey_identifier="")
    return Case(csv(frame.assign(pets___1=GENDER - 1, vividness_complete=2)), 1)


@case
def mturk_one_hot():
    options = {
        f"Answer.vivid_{n}.option_{k}": (RATINGS[word] == k).map({True: "true", False: "false"})
        for n, word in enumerate(WORDS, 1)
        for k in range(1, 6)
    }
    right = RATINGS.set_axis([f"Answer.vivid_{n}" for n in range(1, 7)], axis=1)
    return Case(csv(pd.DataFrame({"HITId": "H1", "WorkerId": IDS, **options})), 1, right)


@case
def mturk_several_items_a_hit():
    rows = [
        {"HITId": f"H{start}", "WorkerId": worker, "AssignmentStatus": "Approved"}
        | {f"Input.word{n + 1}": WORDS[start + n] for n in range(3)}
        | {f"Answer.rating{n + 1}": RATINGS.loc[worker].iloc[start + n] for n in range(3)}
        for worker in IDS
        for start in (0, 3)
    ]
    return Case(csv(pd.DataFrame(rows)), 0)


def trials(response):
    return [
        {"rt": 900 + n, "response": response(rating), "trial_type": "survey-likert"}
        | {"trial_index": n % 6, "subject_id": participant, "word": word}
        for n, (participant, word, rating) in enumerate(LONG.to_numpy().tolist())
    ]


@case
def jspsych_json():
    welcome = {"response": 0, "trial_type": "html-button-response", "trial_index": 0}
    rows = trials(lambda rating: {"Q0": rating - 1})
    rows += [welcome | {"subject_id": participant, "word": None} for participant in IDS]
    return Case([File("data.json", json.dumps(rows, indent=1).encode())], 1, RATINGS - 1)


@case
def jspsych_from_jatos():
    rows = trials(lambda rating: rating)
    lines = "\n".join(json.dumps(rows[n : n + 6]) for n in range(0, len(rows), 6))
    return Case([File("jatos_results.txt", lines.encode())], 0)


@case
def jspsych_two_questions():
    rows = trials(lambda rating: json.dumps({"vivid": rating, "calm": 6 - rating}))
    return Case(csv(pd.DataFrame(rows)), 1, {"calm": 6 - RATINGS, "vivid": RATINGS})


@case
def psychopy_with_practice():
    def file(participant):
        main = {
            "word": WORDS,
            "slider.response": RATINGS.loc[participant],
            "trials.thisN": range(6),
        }
        practice = {"word": ["lantern", "table"], "slider.response": 5, "practice.thisN": [0, 1]}
        frame = pd.concat([pd.DataFrame(practice), pd.DataFrame(main)])
        return csv(frame.assign(participant=participant, frameRate=60), name=participant)[0]

    return Case(list(map(file, IDS)), 1)


@case
def pcibex():
    names = ["Results reception time", "MD5 hash of participant's IP address", "Controller name"]
    names += ["Order number of item", "Label", "PennElementName", "Parameter", "Value", "Comments"]
    lines = []
    for n, participant in enumerate(IDS):
        start = f"17724456{n:02},{n // 2:032x},PennController"
        lines += [
            "#",
            "# Results on Mon, 02 Mar 2026",
            "# Columns below this comment are as follows:",
        ]
        lines += [f"# {place}. {name}." for place, name in enumerate(names, 1)]
        lines += [f"{start},0,intro,0,_Trial_,Start,NULL", "# 9. word.", "# 10. Comments."]
        for k, word in enumerate(WORDS, 1):
            lines += [f"{start},{k},trial,1,_Trial_,Start,{word},NULL"]
            lines += [f"{start},{k},trial,vivid,Choice,{RATINGS[word][participant]},{word},NULL"]
    return Case([File("results.csv", "\n".join(lines).encode())], 0)


@case
def gorilla():
    scale = LONG.set_axis(["Participant Private ID", "word", "Response"], axis=1)
    buttons = scale.assign(Response=1, **{"Zone Type": "continue_button"})
    frame = pd.concat([buttons, scale.assign(**{"Zone Type": "response_rating_scale_likert"})])
    frame.insert(0, "Event Index", range(len(frame)))
    return Case([File("task.csv", csv(frame)[0].data + b"END OF FILE\n")], 1)


@case
def percent_end_labels():
    labels = ["Not sure at all 0%", 25, 50, 75, "Completely sure 100%"]
    return Case(csv(wide(worded(labels), id=IDS)), 1, as_coded(25 * RATINGS - 25))


@case
def wide_given_twice():
    names = [f"{kind}_{n}" for kind in ("fruit", "tool") for n in (1, 2, 3)]
    files = csv(wide(RATINGS, names, id=IDS, other_1=GENDER))
    return Case(files, 0, RATINGS.set_axis(names, axis=1), {"wide": ["fruit_*", "tool_*"]})


@case
def nobody_chose_1():
    files = csv(LONG.assign(rating=LONG["rating"] + 2))
    return Case(files, 1, 8 - (RATINGS + 2), {"reverse": "rating"})


@case
def sav_extra_labelled_code():
    given = RATINGS.mask(np.eye(24, 6) + np.eye(24, 6, -9) > 0, 6)
    files = spss(given, dict(enumerate([*AGREE, "Never met one"], 1)))
    return Case(files, 2, as_coded(given[given < 6]))


@case
def sav_missing_code_is_no_end_when_reversing():
    given = RATINGS.mask(np.eye(24, 6) > 0, 6)
    files = spss(given, dict(enumerate([*OWN, "Pass"], 1)))
    options = {"wide": "Q1_*", "missing": "6", "reverse": "rating"}
    return Case(files, 0, as_coded(6 - given[given < 6]), options)


@case
def sav_codes_out_of_order():
    codes = [1, 2, 5, 3, 4]
    return Case(spss(worded(codes), dict(zip(codes, AGREE, strict=True))), 2, as_coded())


@case
def sav_codes_with_gaps():
    codes = [1, 4, 5, 6, 7]
    return Case(spss(worded(codes), dict(zip(codes, OWN, strict=True))), 2, as_coded())


@case
def sav_one_item_coded_backwards():
    given, backwards = (
        RATINGS.assign(harbour=6 - RATINGS["harbour"]),
        dict(enumerate(AGREE[::-1], 1)),
    )
    return Case(spss(given, dict(enumerate(AGREE, 1)), but={"Q1_6": backwards}), 2, as_coded())


@case
def sav_agree_is_1():
    files = spss(RATINGS, dict(enumerate(AGREE[::-1], 1)))
    return Case(files, 1, as_coded(), says="higher numbers mean 'Strongly disagree'")


@case
def sav_variable_labels():
    return Case(spss(RATINGS, {}, column_labels=["ID", *WORDS]), 1)


@case
def stata():
    labels = {column: dict(enumerate(AGREE, 1)) for column in CODED}
    titles = dict(zip(CODED, WORDS, strict=True))
    wide(id=IDS).to_stata(
        out := BytesIO(), write_index=False, value_labels=labels, variable_labels=titles
    )
    return Case([File("ratings.dta", out.getvalue())], 1, says="5, 'Strongly agree'")


def r_file(name, write):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        return [File(name, path.read_bytes())]


@case
def r_rds():
    import rdata

    return Case(
        r_file(
            "ratings.rds",
            lambda path: rdata.write_rds(
                path, LONG.astype({"participant": object, "word": "category"})
            ),
        ),
        0,
    )


@case
def r_workspace():
    import rdata

    frame = wide(RATINGS, WORDS, id=range(1, 25)).reset_index(drop=True)
    objects = {"ratings": frame, "note": "pilot", "first": frame[:3]}
    return Case(
        r_file("all.RData", lambda path: rdata.write_rda(path, objects, compression="xz")), 2
    )


@case
def ratings_listed_in_one_cell():
    lists = [",".join(map(str, RATINGS[word])) for word in WORDS]
    return Case(csv(pd.DataFrame({"item": WORDS, "ratings": lists})), 0, says="different rater's")


@case
def renamed_header():
    def file(participant):
        header = ["WORDS" if participant == "s03" else "WORD", "rating"]
        rows = zip(WORDS, RATINGS.loc[participant].tolist(), strict=True)
        return kit.file([["Please rate each word."], [], header, *rows], name=participant)

    return Case(list(map(file, IDS)), 2)


@case
def one_tiny_dimension():
    parts = {"a": LONG, "b": LONG.assign(rating=6 - LONG["rating"]), "tame-wild": LONG[:1]}
    frame = pd.concat([part.assign(dimension=name) for name, part in parts.items()])
    return Case(csv(frame), 0, {"a": RATINGS, "b": 6 - RATINGS}, says="no norms for 'tame-wild'")


@case
def label_unused_on_one_item():
    given = RATINGS.assign(verdict=RATINGS["verdict"].clip(lower=3), notion=5)
    return Case(csv(wide(worded(OWN, given), ID=IDS)), 2, as_coded(given), order=OWN)


@case
def practice_named_in_a_column():
    practice = LONG[::6].assign(rating=5, block="Practice")
    return Case(csv(pd.concat([practice, LONG.assign(block="main")])), 1)


@case
def practice_known_by_its_trial_numbers():
    frame = pd.concat([LONG[::6].assign(rating=5, n=2), LONG.assign(n=np.arange(144) % 6 + 3)])
    return Case(csv(frame), 0, options={"drop": "n=..2"})


@case
def latin_square():
    is_primed = (np.arange(24)[:, None] + np.arange(6)) % 2 == 1
    given = RATINGS + 2 * is_primed
    frame = LONG.assign(
        rating=given.to_numpy().ravel(), context=np.where(is_primed, "b", "a").ravel()
    )
    halves = [given.mask(is_primed).add_suffix(" · a"), given.where(is_primed).add_suffix(" · b")]
    return Case(csv(frame), 1, pd.concat(halves, axis=1))
