"""The numeric scale that some values lie on, and the values that don't belong on it."""

import re
from dataclasses import dataclass

import numpy as np

from ... import limits
from ...arrays import Bools, Floats, Ints
from ...findings import InputError
from ..values import CODES, number, written

STEPS = (100, 50, 25, 20, 10, 5, 1, 0.5, 0.25, 0.2, 0.1, 0.05, 0.01)
SLIDER = 15  # from this many points on, values between them are plausible
MOST_POINTS = 11  # on a scale that isn't a slider
ON_POINTS_SHARE = 0.97  # of the responses; with fewer on the commonest points, it is a slider
ON_STEPS_SHARE = 0.9  # of the responses, for a step to be the scale's
BESIDE_MEANS_SHARE = 0.6  # the same for whole numbers, where the rest may be their means
WIDEST_GAP = 2.5  # steps between two points of one scale
# An end is doubted if its neighbour is this many times as common. A 0 or a detached end is sooner.
RARE_END, RARE_CODE = 100, 8
WELL_USED = 8  # responses beside an end that has only one
SLIDER_GAP = 0.75  # of the range of a slider's central values, to those that don't belong


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    step: float | None = None  # None where any value in between is a rating

    def __str__(self) -> str:
        return f"{written(self.low)} to {written(self.high)}"

    def option(self) -> str:
        """The text of --scale that declares this."""
        usual = _default_step(self.low, self.high)
        step = "" if self.step == usual else f":{written(self.step) if self.step else 'any'}"
        return f"{written(self.low)}..{written(self.high)}{step}"

    def holds(self, values: Floats) -> Bools:
        inside = (values >= self.low) & (values <= self.high)
        return inside & _on_steps(values - self.low, self.step) if self.step else inside

    def points(self, values: Floats) -> Floats:
        """The categories, for these distinct values. A slider with too many is binned."""
        most = limits.CATEGORIES.most
        whole = np.all(_on_steps(np.append(values, [self.low, self.high]), 1))
        step = self.step or (1 if whole else None)
        if step and (n := round((self.high - self.low) / step) + 1) <= most:
            return np.linspace(self.low, self.high, n).round(10)
        return values if len(values) <= most else np.linspace(self.low, self.high, most).round(10)


def _on_steps(values: Floats, step: float) -> Bools:
    return np.abs(values / step - np.round(values / step)) < 1e-6


def _default_step(low: float, high: float) -> float | None:
    return 1 if high - low < SLIDER and (high - low) % 1 == 0 else None


def declared_span(text: str, values: Floats, counts: Ints) -> Span:
    """MIN..MAX, or MIN..MAX:STEP. With no step: whole numbers, unless a slider's."""
    found = re.fullmatch(r"(.+?)(?:\.\.+|(?<=\d) ?(?:-|–|to) ?)([^:]+)(?::(.+))?", text.strip())
    low, high, step = (number(part or "") for part in found.groups()) if found else (None,) * 3
    if found and low is not None and high is not None and low < high:
        if found[3] == "any":
            return Span(low, high)
        if found[3] is None:
            inside = (values >= low) & (values <= high)
            seen = _step(values[inside], counts[inside]) if inside.sum() > 3 else 1
            is_slider = seen is None or seen < 0.5
            return Span(low, high, None if is_slider else _default_step(low, high))
        if step and step > 0 and _on_steps(np.array(high - low), step):
            return Span(low, high, step)
    raise InputError(
        "bad_scale",
        "{given:name} is no scale. Write it from low to high, as 1..7, -3..3 or, with half "
        "points, 1..5:0.5. For one of several dimensions, put its name first: valence=1..9.",
        asks="scale",
        given=text,
    )


def span_around(values: Floats) -> Span:
    """The plainest scale that holds every one of these values."""
    low, high = float(values.min()), float(values.max())
    steps = [s for s in (1, 0.5) if np.all(_on_steps(values, s)) and high - low < SLIDER]
    return Span(low, high, steps[0] if steps else None)


def infer_span(values: Floats, counts: Ints) -> tuple[Span, Bools]:
    """The scale of some sorted distinct values, and which of them look like no rating on it."""
    fits = ~_far_codes(values)
    step = _step(values[fits], counts[fits])
    on_points = np.sort(counts[fits])[-MOST_POINTS:].sum() / counts[fits].sum()
    n = _on_steps(values[fits], step).sum() if step else 0
    # People give percentages in fives and tens, and now and then a 75 or a 99.
    if step is None or (n >= SLIDER and on_points < ON_POINTS_SHARE) or (step >= 5 and n >= 9):
        fits[fits] = _slider(values[fits], counts[fits])
        step = step if step and step > 1 and np.all(_on_steps(values[fits], step)) else None
    else:
        points = fits & _on_steps(values, step)
        points[points] = _points(values[points] / step, counts[points])
        # A few answers on a slider have no main run.
        is_scattered = (
            fits.sum() > 5
            and 2 * points.sum() < fits.sum()
            and 2 * counts[points].sum() < counts[fits].sum()
        )
        fits, step = (fits, None) if is_scattered else (points, step)
    return Span(float(values[fits][0]), float(values[fits][-1]), step), ~fits


def lone_ends(span: Span, values: Floats, counts: Ints) -> list[float]:
    """Ends that a single rating holds, beside a well-used point. No scale starts at 2, so a lone 1
    is none."""
    if span.step is None or len(values) < 3 or span.low == -span.high:
        return []
    ends = ((0, 1), (-1, -2))
    return [
        values[e]
        for e, near in ends
        if counts[e] == 1 and counts[near] >= WELL_USED and values[e] != 1
    ]


def _far_codes(values: Floats) -> Bools:
    """Usual missing codes that lie outside all the other values."""
    is_code = np.isin(values, list(CODES))
    rest = values[~is_code]
    if not len(rest):
        return np.zeros(len(values), bool)
    low, high = rest[0], rest[-1]
    # -1 belongs to a scale from -1 to 1, or to one from -3 to 3 whose low end is little used.
    below = (values < low - max(1, (high - low) / 4)) | ((values < 0) & (low >= 0) & (high > 3))
    below &= (values != -1) | (high != 1)
    return is_code & (below | (values > high + max(1, (high - low) / 4)))


def _step(values: Floats, counts: Ints) -> float | None:
    """The coarsest step that nearly all answers keep to; None on a continuous slider."""
    for step in STEPS:
        on = _on_steps(values, step)
        share = counts[on].sum() / counts.sum()
        if share >= ON_STEPS_SHARE and (step <= 1 or on.sum() >= max(3, 2 * (~on).sum())):
            # A slider from 0 to 1 whose raters mostly went to its ends
            return None if on.sum() < 3 and (~on).sum() >= SLIDER else step
        # A few raters' whole numbers above a row of their means
        if step == 0.5 and share >= BESIDE_MEANS_SHARE and 3 <= _on_steps(values, 1).sum() < SLIDER:
            return 1
    return None


def _points(places: Floats, counts: Ints) -> Bools:
    """Which of a short scale's values belong together; `places` counts in steps."""
    run = np.cumsum(np.diff(places, prepend=places[0]) > WIDEST_GAP)
    sizes = np.bincount(run)
    fits = run == np.argmax(sizes + np.bincount(run, counts) / (counts.sum() + 1))
    # Few or divided raters leave wide gaps, as with only 1, 2, 6 and 7, but 8 and 9 beside 1 to 5
    # are codes.
    near = np.abs(places) <= 10.5
    if near[fits].all() and sizes.max() < 4:
        fits |= near & (places < 7.5) | near & (sizes[run] == sizes.max())
    inner = np.flatnonzero(fits)
    if len(inner) >= 4:
        for end, neighbour in ((inner[0], inner[1]), (inner[-1], inner[-2])):
            apart = abs(places[end] - places[neighbour]) > 1.5
            is_zero = end == inner[0] and places[end] == 0
            least = counts[neighbour] / (RARE_CODE if is_zero or apart else RARE_END)
            if is_zero and not apart:  # a tail that already falls steeply goes on falling
                least *= min(1, 2 * counts[neighbour] / counts[inner[2]])
            fits[end] = counts[end] >= least
    return fits


def _slider(values: Floats, counts: Ints) -> Bools:
    """Which of a slider's values lie within its ends."""
    trim = len(values) // 10
    low, high = values[trim], values[-1 - trim]
    run = np.cumsum(np.diff(values, prepend=values[0]) > max(high - low, 1e-9) * SLIDER_GAP)
    fits = run == np.bincount(run, counts).argmax() if trim else np.ones(len(values), bool)
    # A few values past a round end that many raters chose
    for end in (1, 10, 100, 1000):
        beyond = values > end
        if 4 * counts[beyond].sum() < counts[values == end].sum() and beyond.sum() <= trim:
            fits &= ~beyond
    return fits
