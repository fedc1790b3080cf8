"""The questionnaire's reading still imports this from here."""

from .blocks import answer_columns

__all__ = ["answer_columns"]
