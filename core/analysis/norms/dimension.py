"""One dimension's norms, with whatever else was run on them."""

from dataclasses import dataclass

from .checks import Checks
from .compare import Comparison
from .consistency import Consistency
from .result import Norms
from .review import ReviewedNorms


@dataclass(frozen=True)
class Dimension:
    norms: ReviewedNorms
    checks: Checks | None = None
    split: Consistency | None = None
    comparison: Comparison | None = None
    spreads: Norms | None = None  # the same ratings under the unequal-variance model
