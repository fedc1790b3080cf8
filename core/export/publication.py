"""Everything that an analysis can publish. The app, the command and the report all read this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, ClassVar, Self

import pandas as pd

from ..analysis.verdict import Verdict
from ..findings import Finding
from ..settings import RunSettings
from .figures import Drawing
from .tables import csv_bytes, json_bytes, xlsx_bytes

_SUFFIXES = {
    "_se": "Standard error of {}.",
    "_lower": "Lower end of the interval of {}.",
    "_upper": "Upper end of the interval of {}.",
}


@dataclass(frozen=True)
class ResultFile:
    """One table or summary. Give a function as its content if that takes time to make."""

    name: str
    label: str  # in the app's list of downloads
    about: str
    content: Any  # a data frame, a mapping to write as JSON or bytes; or a function that gives one
    meanings: Mapping[str, str] = field(default_factory=dict)  # by column, or shell-style pattern
    dimension: str | None = None  # unless it is about the whole study
    sheet: str | None = None  # its name in the workbook, if it is there
    report_only: bool = False
    by_participant: bool = False  # whether its rows follow the IDs in its first column

    def made(self) -> Any:
        return self.content() if callable(self.content) else self.content

    def to_bytes(self) -> bytes:
        content = self.made()
        if isinstance(content, pd.DataFrame):
            return csv_bytes(content)
        return content if isinstance(content, bytes) else json_bytes(content)


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """One result's part of the report. All of it is plain text, which the template escapes."""

    title: str
    methods: str
    results: str = ""
    code: Mapping[str, str] = field(default_factory=dict)  # by caption
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[Finding] = ()
    verdicts: Sequence[Verdict] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # short ones, by caption
    figures: Sequence[Drawing] = ()


@dataclass(frozen=True, kw_only=True)
class Publication(ABC):
    """An analysis's results, with whichever checks were run. It computes no statistics."""

    command: ClassVar[str]
    title: ClassVar[str]
    workbook_name: ClassVar[str]
    references: ClassVar[tuple[str, ...]]

    settings: RunSettings  # those of the command that makes all of this
    sources: tuple[str, ...]  # the names of the files that were read
    personal_rules: tuple[str, ...]  # the row filters that may name a participant

    @abstractmethod
    def files(self) -> list[ResultFile]:
        """Every table and summary."""

    @abstractmethod
    def notes(self) -> list[Finding]:
        """What the command prints."""

    @abstractmethod
    def drawings(self) -> list[Drawing]:
        """Every figure, for those who ask for figures as files."""

    @abstractmethod
    def methods(self) -> dict[str, str]:
        """The methods paragraphs, by the name of what each describes."""

    @abstractmethod
    def chapters(self) -> list[Chapter]:
        """The report's text."""

    @abstractmethod
    def participants(self) -> tuple[list[str], bytes]:
        """Every ID that a file could hold, and the responses in their original order."""

    @abstractmethod
    def renamed(self, new_ids: Mapping[str, str], hide: Callable[[Finding], Finding]) -> Self:
        """The same results under new IDs, and with `hide` applied to their notes."""

    def workbook(self) -> ResultFile:
        about = "All the tables, with every name kept exactly as text."
        sheets = [file for file in self.files() if file.sheet]
        return ResultFile(self.workbook_name, "Workbook", about, partial(_workbook, sheets))


def _workbook(sheets: Sequence[ResultFile]) -> bytes:
    return xlsx_bytes({str(file.sheet): file.made() for file in sheets})


def meaning(column: str, meanings: Mapping[str, str]) -> str:
    """A column's codebook entry. Standard errors and intervals need none of their own."""
    if column in meanings:
        return meanings[column]
    for suffix, text in _SUFFIXES.items():
        if column.endswith(suffix) and meaning(column.removesuffix(suffix), meanings):
            return text.format(column.removesuffix(suffix))
    patterns = (pattern for pattern in meanings if "*" in pattern and fnmatchcase(column, pattern))
    return meanings.get(next(patterns, column), "")
