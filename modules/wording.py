"""Findings in the app's words, in which a setting is called by the label of its control."""

from typing import Any

from likertnorms.core.findings import Phrase, UserError

Wordable = str | Phrase | UserError

# A setting that isn't listed has its own name as its label, as `header_row` has "Header row".
LABELS = {
    "keep": "Keep only rows where",
    "drop": "Leave out rows where",
    "missing": "Codes for no answer",
    "unknown": "Codes for “don't know”",
    "recode": "Corrections",
    "scale": "Declare the scale",
    "labels": "Labels from low to high",
    "duplicates": "Copies of a row",
    "time": "Response time",
    "wide": "Columns of ratings",
    "raters": "Columns of ratings",
    "columns": "Each header names",
    "ignore": "Except",
    "trust": "Columns that you confirmed",
    "reverse": "Reverse the scale",
    "carry": "Copy into the norms",
    "rename": "Joined columns",
    "borrow": "Borrow strength by",
    "adjust": "Adjust for",
    "plain": "Plain model",
    "blank_ids": "Rows with no ID",
    "shared_ids": "One ID in several files",
    "skip_files": "Leave out files that lack the columns",
    "reverse_scored": "Are reversed items recoded?",
    "held_out": "Hold out a scale",
    "recovery": "Simulate my study",
    "group_thresholds": "Groups’ thresholds",
    "compare": "Compare the models",
    "level": "Intervals",
    "keep_ids": "Keep participants' real IDs",
    "exclude_participant": "Left out by name",
    "keep_participant": "Kept by name",
    "exclude_if": "Exclusion rules",
    "exclude_from": "A flag or rule excludes from that dimension only",
    "drop_item_if": "Leave out items by a rule",
    "check_misses": "Misses allowed",
    "anchor": "Earlier results",
    "item_table": "Item tables",
    "latent_sds": "Include the latent SDs",
    "predictor": "Predictors",
    "group_value": "Only these groups",
    "key_row": "The key",
    "scale_items": "Items a scale",
    "reversed_items": "Of those, reversed",
    "interact": "Interactions",
    "category": "Take as",
    "cluster": "Further groupings",
    "power_raters": "Raters",
    "power_items": "Items",
    "power_share": "Size of the effects",
    "participants": "Raters",
    "per_item": "Ratings an item",
}


def label_of(setting: str) -> str:
    return LABELS.get(setting, setting.replace("_", " ").capitalize())


def control(setting: str, value: Any = None) -> str:
    """A setting as the app's users see it: “Link”, or “Link: logit”."""
    if value is None or value is True:
        return f"“{label_of(setting)}”"
    shown = ", ".join(map(str, value)) if isinstance(value, tuple) else value
    return f"“{label_of(setting)}: {shown}”"


def worded(said: Wordable) -> str:
    if isinstance(said, UserError):
        said = said.finding
    return said if isinstance(said, str) else said.worded(control)
