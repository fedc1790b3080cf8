"""The library's keywords as types, so that editors can offer them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

import pandas as pd

Several = str | float | Iterable[str | float]  # an option that repeats in the command


class SharedOptions(TypedDict, total=False):
    settings: str | Path
    plain: bool
    exclude: Several
    exclude_participant: Several
    keep_participant: Several
    exclude_if: Several
    exclude_from: str
    drop_item_if: Several
    check_item: Several
    check_misses: int | None
    item_table: str | Path | pd.DataFrame | Iterable[str | Path | pd.DataFrame]
    encoding: str | None
    separator: str | None
    sheet: str | None
    header_row: int | None
    keep: Several
    drop: Several
    participant: str | None
    missing: Several
    unknown: Several
    recode: Several
    scale: Several
    labels: Several
    duplicates: str | None
    trust: Several
    rename: Several
    time: str | None
    level: float
    figures: Several
    keep_ids: bool
    shared_ids: str | None


class NormsOptions(SharedOptions, total=False):
    model: str
    link: str
    thresholds: str
    effects: str
    group_thresholds: bool
    borrow: Several
    adjust: Several
    target_reliability: float
    splits: int
    anchor: str | Path | None
    group: Several
    item: Several
    rating: Several
    dimension: str | None
    wide: Several
    raters: Several
    columns: Several
    ignore: Several
    reverse: Several
    carry: Several
    slope: Several
    blank_ids: str | None
    skip_files: bool


class ScoreOptions(SharedOptions, total=False):
    key_row: Several
    reverse_scored: str | None
    group_value: Several
    predictor: Several
    carry: Several
    anchor: str | Path | None
    group: str | None


class EffectsOptions(SharedOptions, total=False):
    link: str
    thresholds: str
    item: Several
    rating: Several
    dimension: str | None
    wide: Several
    raters: Several
    columns: Several
    ignore: Several
    reverse: Several
    blank_ids: str | None
    skip_files: bool
    predictor: Several
    interact: Several
    category: Several
    cluster: Several
    formula: str | None
    spread: str
    power: int
    power_raters: Several
    power_items: Several
    power_share: float
