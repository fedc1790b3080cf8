"""What earlier results say about how to read new answers: their key and their response scales."""

import numpy as np

from ..earlier import Earlier
from ..scale.spans import span_around
from ..values import numbers
from .key import Key, KeyRow, parse_key

MODEL, NEWEST = "model.json", 2
Declared = dict[str, dict[str, tuple[str, ...]]]  # for each item, the settings `scale` and `labels`


def earlier_key(earlier: Earlier) -> Key | None:
    """That of the items which were scored. Results of format 1 have it only in their report."""
    model = earlier.document(MODEL, NEWEST)
    if model["format_version"] == 1:
        return parse_key(earlier.table("key.csv")) if "key.csv" in earlier.names else None
    with earlier.parsing(MODEL):
        items = model["items"]
        return Key.of(KeyRow(str(x["item"]), str(x["scale"]), bool(x["reversed"])) for x in items)


def earlier_scales(earlier: Earlier, key: Key) -> Declared:
    """A few people's answers can't show a scale's ends or its labels' order."""
    model = earlier.document(MODEL, NEWEST)
    with earlier.parsing(MODEL):
        scales = model.get("response_scales") or [
            {"labels": model["categories"], "items": key.items}
        ]
        return {item: _declared(**scale) for scale in scales for item in scale["items"]}


def _declared(
    labels: list[str], values: list[float] | None = None, **_: object
) -> dict[str, tuple[str, ...]]:
    points = numbers(labels)
    if not np.isnan(points).any() and (values is None or points.tolist() == values):
        return {"scale": (span_around(points).option(),)}
    span = (span_around(np.array(values, float)).option(),) if values else ()
    return {"scale": span, "labels": ("|".join(label.replace("|", " ") for label in labels),)}
