"""What a run gives."""

from dataclasses import dataclass

from .option import Options, option

FIGURE_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True, kw_only=True)
class Results(Options):
    """Results"""

    level: float = option(0.95, "the intervals' level", "SHARE", parse=float)
    xlsx: bool = option(False, "also write the tables as an Excel workbook")
    figures: tuple[str, ...] = option((), "also write the figures; repeats", choices=FIGURE_FORMATS)
    report: bool = option(False, "also write report.zip, made to be shared")
    keep_ids: bool = option(False, "keep participants' real IDs in report.zip")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("level", 0, 1, inclusive=False)


@dataclass(frozen=True, kw_only=True)
class Showing(Options):
    """In the figures"""

    show_item: tuple[str, ...] = option((), "pick out this item; repeats", "NAME")
    show_participant: tuple[str, ...] = option((), "pick out this rater; repeats", "ID")
