"""Earlier results, from their folder or their report.zip. docs/formats.md describes the files."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats
from ..findings import InputError, UserError
from .read.files import File, load_files

# Only these are read, so a folder may hold raw data and figures of any size beside them.
WANTED = ("model*.json", "item_norms_*.csv", "merged_item_norms_*.csv", "key.csv", "items.csv")


@dataclass(frozen=True, repr=False)
class Earlier:
    """The files that an earlier run wrote, by name."""

    files: dict[str, bytes]

    @property
    def names(self) -> list[str]:
        return sorted(self.files)

    def document(self, name: str, newest: int) -> dict[str, Any]:
        """A JSON file, with its `format_version` filled in. `newest` is the last that is known."""
        with self.parsing(name):
            document = {"format_version": 1, **json.loads(self._content(name))}
            if document["format_version"] > newest:
                template = (
                    "{name:name} was written by a newer likertnorms, in version {version} of its "
                    "format. Update likertnorms to use it."
                )
                raise InputError(
                    "newer_format", template, name=name, version=document["format_version"]
                )
        return document

    def table(self, name: str) -> pd.DataFrame:
        """A CSV file as text, less the apostrophes that keep spreadsheets from running formulas."""
        with self.parsing(name):
            rows = pd.read_csv(
                io.BytesIO(self._content(name)), dtype="str", header=None, na_filter=False
            )
        rows = rows.apply(lambda text: text.str.replace(r"^'(\s*[=+\-@].)", r"\1", regex=True))
        return rows.iloc[1:].set_axis(rows.iloc[0].tolist(), axis=1).reset_index(drop=True)

    @staticmethod
    def numbers(table: pd.DataFrame, column: str) -> Floats:
        """An empty cell is NaN. Any other text is an error, which `parsing` explains."""
        return table[column].replace("", np.nan).to_numpy(float)

    @staticmethod
    @contextmanager
    def parsing(name: str) -> Iterator[None]:
        """Whatever goes wrong in reading this file becomes one message."""
        try:
            yield
        except UserError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            template = (
                "{name:name} isn't as likertnorms wrote it, so it can't serve as earlier results. "
                "Use the original, not a copy that was edited or saved again."
            )
            raise InputError("damaged_results", template, asks="anchor", name=name) from error

    def _content(self, name: str) -> bytes:
        if name not in self.files:
            template = "The earlier results have no {name:name}, only {names:names}."
            raise InputError(
                "incomplete_results", template, asks="anchor", name=name, names=self.names
            )
        return self.files[name]


EarlierSource: TypeAlias = Earlier | File | str | Path | Sequence[File | str | Path]


def read_earlier(source: EarlierSource) -> Earlier:
    """From a results folder, a zip of one, a report.zip, or the files themselves."""
    if isinstance(source, Earlier):
        return source
    given = [source] if isinstance(source, File | str | Path) else source
    files: dict[str, bytes] = {}
    for file in load_files([path for one in given for path in _in_folder(one)]):
        is_zip = file.data.startswith(b"PK")
        for name, data in _unzipped(file) if is_zip else [(file.name, file.data)]:
            if files.setdefault(name, data) != data:
                template = "The earlier results hold {name:name} twice. Give those of one run."
                raise InputError("several_results", template, asks="anchor", name=name)
    if not any(fnmatchcase(name, WANTED[0]) for name in files):
        raise InputError(
            "no_results",
            "There are no earlier results here. {option.anchor} needs the folder that likertnorms "
            "wrote, with its model's JSON file, or that run's report.zip.",
            asks="anchor",
        )
    return Earlier(files)


def _is_wanted(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in WANTED)


def _in_folder(path: File | str | Path) -> list[File | str | Path]:
    if isinstance(path, File) or not Path(path).is_dir():
        return [path]
    wanted = [one for pattern in WANTED for one in sorted(Path(path).glob(pattern))]
    return [*(wanted or Path(path).glob("report.zip"))]


def _unzipped(file: File) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            named = [(PurePosixPath(one.filename).name, one) for one in archive.infolist()]
            named = [(name, one) for name, one in named if _is_wanted(name)]
            limits.UNPACKED_MB.check(math.ceil(sum(one.file_size for _, one in named) / 1e6))
            return [(name, archive.read(one)) for name, one in named]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        template = "{name:name} is damaged, incomplete or locked with a password."
        raise InputError("damaged_zip", template, asks="anchor", name=file.name) from error
