"""Building on earlier results, and on other tables about the items."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class Anchor(Options):
    """Earlier results"""

    anchor: str | None = option(
        None, "put the results on the scale of earlier ones: their folder or report.zip", "PATH"
    )


@dataclass(frozen=True, kw_only=True)
class Extending(Anchor):
    """Other tables about the items"""

    item_table: tuple[str, ...] = option(
        (), "join a table with a row per item, such as labels or published norms; repeats", "FILE"
    )
