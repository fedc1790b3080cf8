"""What the review's panels share."""

from collections.abc import Callable

from htmltools import Tag, tags

from likertnorms.core.analysis.norms.review import ReviewedNorms
from likertnorms.core.analysis.norms.verdicts import Verdict

Shown = Callable[[], ReviewedNorms]  # silent while there is no current result
_MARKS = {"good": "✓", "info": "i", "caution": "!"}  # so that colour isn't the only sign


def verdict(found: Verdict | None) -> Tag | None:
    if found is None:
        return None
    return tags.div(
        tags.span(_MARKS[found.kind], class_="mark", aria_hidden="true"),
        tags.p(
            tags.span("Caution: ", class_="visually-hidden") if found.kind == "caution" else None,
            tags.strong(found.headline),
            tags.span(found.detail, class_="grounds"),
        ),
        class_=f"verdict {found.kind}",
    )
