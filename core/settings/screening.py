"""Screening and exclusions, which every analysis shares, and the norms' reliability and checks."""

from dataclasses import dataclass

from ..findings import InputError
from .option import Options, option

RULES = ("failed-checks", "too-fast", "constant", "reversed", "disagrees")
ANY_FLAG = "flagged"
MOST_SPLITS = 1_000
MOST_RULES = 100


@dataclass(frozen=True, kw_only=True)
class Exclusion(Options):
    """Screening and exclusions"""

    exclude: tuple[str, ...] = option(
        (),
        f"leave out participants with this flag ('{ANY_FLAG}' is any); repeats",
        choices=(*RULES, ANY_FLAG),
    )
    exclude_participant: tuple[str, ...] = option((), "leave out this participant; repeats", "ID")
    keep_participant: tuple[str, ...] = option(
        (), "keep this participant, whatever the flags and rules say; repeats", "ID"
    )
    exclude_if: tuple[str, ...] = option(
        (),
        "leave out participants by a column of their table, such as 'longest_run>=25'; repeats, "
        "and applies in order",
        "RULE",
    )
    exclude_from: str = option(
        "study",
        "what someone leaves who meets a flag or rule in one dimension",
        choices=("study", "dimension"),
    )
    drop_item_if: tuple[str, ...] = option(
        (),
        "leave out items by a column of their table, such as 'share_known<0.85'; repeats",
        "RULE",
    )
    check_item: tuple[str, ...] = option(
        (),
        "an attention check and its right answer, such as 'press seven=7', 'brick=6..7' or "
        "'valence:joy=7..9'; it takes no other part; repeats",
        "ITEM=ANSWER",
    )
    check_misses: int | None = option(
        None, "the check items that someone may miss (by default, a third)", "N", parse=int
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("check_misses", 0, 1_000_000)
        if max(len(self.exclude_if), len(self.drop_item_if)) > MOST_RULES:
            template = "There can be {most} rules at most."
            raise InputError("too_many_rules", template, most=MOST_RULES)
        if both := sorted(set(self.exclude_participant) & set(self.keep_participant)):
            template = (
                "{both:names} can't be in both {option.exclude_participant} and "
                "{option.keep_participant}."
            )
            raise InputError("excluded_and_kept", template, both=both)

    @property
    def excluded_rules(self) -> tuple[str, ...]:
        return tuple(r for r in RULES if r in self.exclude or ANY_FLAG in self.exclude)


@dataclass(frozen=True, kw_only=True)
class Screening(Exclusion):
    """Reliability and checks"""

    target_reliability: float = option(0.9, "the reliability to plan for", "SHARE", parse=float)
    check_model: bool = option(False, "also check the model against the ratings")
    splits: int = option(0, "repeat the split-sample comparison N times", "N", parse=int)
    latent_sds: bool = option(False, "also fit the unequal-variance model, for items' latent SDs")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("target_reliability", 0, 1, inclusive=False)
        self.check_range("splits", 0, MOST_SPLITS)
