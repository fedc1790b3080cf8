"""The order of well-known sets of labels. Any other set needs the user's order."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from ..values import FALSE, TRUE, fold

OPPOSITES = [
    pair.split("/")
    for pair in (  # noqa: SIM905
        "disagree/agree, dissatisfied/satisfied, unsatisfied/satisfied, unlikely/likely, "
        "inaccurate/accurate, unimportant/important, negative/positive, unpleasant/pleasant, "
        "unfamiliar/familiar, unacceptable/acceptable, unnatural/natural, abstract/concrete, "
        "unhappy/happy, unattractive/attractive, uncomfortable/comfortable, dislike/like, "
        "uncharacteristic/characteristic, inappropriate/appropriate, implausible/plausible, "
        "untrue/true, false/true, bad/good, low/high, oppose/support, disapprove/approve"
    ).split(", ")
]
# Two words of one strength in one set leave its order open.
STRENGTHS = {
    "slightly": 1, "a little": 1, "mildly": 1, "somewhat": 2, "tend to": 2, "rather": 2,
    "": 3, "moderately": 3, "mostly": 3, "quite": 3, "strongly": 4, "very": 4, "highly": 4,
    "very strongly": 5, "extremely": 5, "completely": 5, "totally": 5, "entirely": 5,
}  # fmt: skip
# The first set that holds all the labels is taken, so shorter sets come first.
SETS = [
    labels.split("|")
    for labels in (
        *map("|".join, zip(FALSE, TRUE, strict=True)),
        "no|yes",
        "n|y",
        "no|maybe|yes",
        "low|medium|high",
        "low|moderate|high",
        "very low|low|medium|high|very high",
        "very low|low|moderate|high|very high",
        "none|mild|moderate|severe",
        "none|mild|moderate|severe|very severe",
        "never|sometimes|often|always",
        "never|rarely|sometimes|often",
        "never|rarely|sometimes|often|always",
        "never|seldom|sometimes|often|always",
        "never|rarely|sometimes|usually|always",
        "never|rarely|sometimes|often|very often",
        "never|rarely|sometimes|very often|always",
        "never|rarely|occasionally|frequently|always",
        "never|almost never|sometimes|fairly often|very often",
        "almost never|sometimes|often|almost always",
        "never|sometimes|about half the time|most of the time|always",
        "not at all|several days|more than half the days|nearly every day",
        "not at all|slightly|moderately|very|extremely",
        "not at all|slightly|somewhat|very|extremely",
        "not at all|a little|moderately|quite a bit|extremely",
        "not at all|a little bit|moderately|quite a bit|extremely",
        "not at all|a little bit|somewhat|quite a bit|very much",
        "very slightly or not at all|a little|moderately|quite a bit|extremely",
        "none at all|a little|a moderate amount|a lot|a great deal",
        "poor|fair|good|excellent",
        "poor|fair|good|very good|excellent",
        "very poor|poor|fair|good|very good",
        "very poor|poor|fair|good|excellent",
        "very poor|poor|average|good|excellent",
        "terrible|poor|average|good|excellent",
        "definitely not|probably not|might or might not|probably yes|definitely yes",
        "stimme überhaupt nicht zu|stimme nicht zu|weder noch|stimme zu|stimme voll und ganz zu",
        "trifft nicht zu|trifft eher nicht zu|teils teils|trifft eher zu|trifft zu",
        "totalmente en desacuerdo|en desacuerdo|ni de acuerdo ni en desacuerdo|de acuerdo"
        "|totalmente de acuerdo",
        "pas du tout d'accord|pas d'accord|ni d'accord ni pas d'accord|d'accord"
        "|tout à fait d'accord",
        "helemaal oneens|oneens|neutraal|eens|helemaal eens",
    )
]
# An unused label is doubted below a lowest one with this many of the responses, and this share.
WELL_USED_END, WELL_USED_SHARE = 20, 0.2
LEAST_EXPECTED = 4  # or between two whose counts have this geometric mean
_POLES = frozenset(pole for pair in OPPOSITES for pole in pair)
_IN_SETS = frozenset({"neutral", "undecided"}.union(*SETS))


def key(label: str) -> str:
    """Labels that differ only in case, spacing or punctuation between words are one label."""
    return " ".join(re.sub(r"(?<=[^\W\d])[-_,./]", " ", fold(label)).replace("|", " ").split())


def is_known(label: str) -> bool:
    """Whether a label could be part of a well-known scale."""
    words = label.split()
    rest = " ".join(word for word in words if word not in _POLES)
    is_bipolar = len(rest) < len(label) and (rest in STRENGTHS or rest.startswith("neither"))
    return is_bipolar or label in _IN_SETS or " ".join(words[:-1]) in _IN_SETS


def known_order(keys: Collection[str]) -> list[str] | None:
    """The whole scale that holds these labels, from low to high, if it is a well-known one."""
    labels = set(keys)
    return next((scale for scale in _scales(labels) if labels <= set(scale)), None)


def doubtful_labels(order: Sequence[str], uses: Mapping[str, int]) -> list[str]:
    """Labels of a known set that nobody chose, though so many chose their neighbours that the
    survey may have lacked them. On a scale of opposites, the other side vouches for a label."""
    if list(order) not in SETS and not order[0].startswith("not at all"):
        return []
    used = [place for place, label in enumerate(order) if label in uses]
    absent: list[str] = []
    if uses[order[used[0]]] >= max(WELL_USED_END, WELL_USED_SHARE * sum(uses.values())):
        absent += order[: used[0]]
    for below, above in pairwise(used):
        if uses[order[below]] * uses[order[above]] >= LEAST_EXPECTED**2:
            absent += order[below + 1 : above]
    return absent


def _scales(labels: set[str]) -> Iterator[list[str]]:
    words = {word for label in labels for word in label.split()}
    for low, high in OPPOSITES:
        if words & {low, high} and (scale := _bipolar(labels, low, high)):
            yield scale
    yield from SETS
    # "Not at all familiar" to "extremely familiar"
    if len(endings := {label.rpartition(" ")[2] for label in labels}) == 1:
        for scale in SETS:
            if scale[0] == "not at all":
                yield [f"{degree} {next(iter(endings))}" for degree in scale]


def _bipolar(labels: set[str], low: str, high: str) -> list[str] | None:
    """Every strength that is used on either side, on both sides of the midpoint."""
    forms: dict[int, str] = {}
    sides = set()
    for degree, strength in STRENGTHS.items():
        for form in {f"{degree} {{}}".strip(), f"{{}} {degree}".strip()}:
            if used := {pole for pole in (low, high) if form.format(pole) in labels}:
                sides |= used
                if forms.setdefault(strength, form) != form:
                    return None
    middles = {"neutral", "undecided", "neither", "neither nor"} | {
        f"neither {one} {word} {other}"
        for one, other in ((low, high), (high, low))
        for word in ("nor", "or")
    }
    middle = sorted(labels & middles)
    # "Slightly happy" to "very happy" is no half of a scale from unhappy to happy.
    if len(middle) > 1 or not (len(sides) == 2 or (sides and (middle or high == "agree"))):
        return None
    rising = [forms[strength] for strength in sorted(forms)]
    return [f.format(low) for f in reversed(rising)] + middle + [f.format(high) for f in rising]
