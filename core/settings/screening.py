"""Screening raters, reliability and model checks."""

from dataclasses import dataclass

from ..findings import InputError
from .option import Options, option

RULES = ("failed-checks", "too-fast", "constant", "reversed", "disagrees")
ANY_FLAG = "flagged"
MOST_SPLITS = 1_000


@dataclass(frozen=True, kw_only=True)
class Screening(Options):
    """Screening, reliability and checks"""

    exclude: tuple[str, ...] = option(
        (),
        f"leave out raters with this flag ('{ANY_FLAG}' is any); repeats",
        choices=(*RULES, ANY_FLAG),
    )
    check_item: tuple[str, ...] = option(
        (),
        "an attention check and its right answer, such as 'press seven=7', 'brick=6..7' or "
        "'valence:joy=7..9'; it gets no norms; repeats",
        "ITEM=ANSWER",
    )
    check_misses: int | None = option(
        None, "the check items that a rater may miss (by default, a third)", "N", parse=int
    )
    target_reliability: float = option(0.9, "the reliability to plan for", "SHARE", parse=float)
    check_model: bool = option(False, "also check the model against the ratings")
    splits: int = option(0, "repeat the split-sample comparison N times", "N", parse=int)

    def __post_init__(self) -> None:
        super().__post_init__()
        limits = {
            "target_reliability": (0 < self.target_reliability < 1, "between 0 and 1, such as 0.9"),
            "splits": (0 <= self.splits <= MOST_SPLITS, "from 0 to {most:,}"),
            "check_misses": ((self.check_misses or 0) >= 0, "0 or more"),
        }
        for name, (within, allowed) in limits.items():
            if not within:
                template = "{setting:options} must be " + allowed + ", not {value}."
                value = getattr(self, name)
                raise InputError(
                    "out_of_range", template, setting=[name], value=value, most=MOST_SPLITS
                )

    @property
    def excluded_rules(self) -> tuple[str, ...]:
        return tuple(r for r in RULES if r in self.exclude or ANY_FLAG in self.exclude)
