"""A run's result files, and the command that makes them again."""

import os
import shlex
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..findings import Finding, InputError, uncoded
from ..settings.option import Options
from ..words import listed

REPORT = "report.zip"


@dataclass(frozen=True)
class Outputs:
    """Every file is complete before any is written."""

    files: Mapping[str, bytes]
    notes: tuple[Finding, ...] = ()

    @classmethod
    def joined(cls, parts: Iterable["Outputs"]) -> "Outputs":
        files: dict[str, bytes] = {}
        notes: dict[Finding, None] = {}
        for part in parts:
            files |= part.files
            notes |= dict.fromkeys(part.notes)
        return cls(files, tuple(notes))


def command_line(command: str, files: Sequence[str], settings: Options) -> str:
    names = [f"./{name}" if name.startswith("-") else name for name in files]
    return shlex.join(["likertnorms", command, *names, "--out", "results", *settings.arguments()])


def write_outputs(
    outputs: Outputs, folder: Path, inputs: Sequence[Path] = ()
) -> tuple[Finding, ...]:
    """Write all of the files or none, and never over one of the run's own inputs.

    Gives a caution if an earlier run's other results may be left beside them.
    """
    targets = [folder / name for name in outputs.files]
    replaced = list(filter(Path.exists, targets))
    for target in replaced:
        if target.is_dir() or any(target.samefile(path) for path in inputs):
            raise InputError(f"The results would replace {target}. Choose another --out folder.")
    try:
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                target.open("ab").close()  # fails now if a spreadsheet has it locked
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            staged = [Path(staging, str(n)) for n in range(len(targets))]
            for path, content in zip(staged, outputs.files.values(), strict=True):
                path.write_bytes(content)
            for path, target in zip(staged, targets, strict=True):
                os.replace(path, target)
    except OSError as error:
        raise InputError(
            f"The results couldn't be written to {folder}: {error.strerror}. "
            "Close any program that has them open, or choose another --out folder."
        ) from error
    return _left_over(folder, [*targets, *inputs]) if replaced else ()


def _left_over(folder: Path, own: Sequence[Path]) -> tuple[Finding, ...]:
    kinds = {".csv", ".json", ".xlsx", ".zip", ".png", ".svg", ".pdf"}
    others = {path.resolve() for path in folder.iterdir() if path.suffix in kinds}
    names = sorted(path.name for path in others - {path.resolve() for path in own})
    text = f"Left as they were, and so perhaps from other data or settings: {listed(names)}."
    return (uncoded(text, caution=True),) if names else ()
