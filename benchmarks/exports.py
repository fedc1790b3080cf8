"""Seconds to start the command, and to turn norms into files."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from common import SIZES, print_table, ratings, seconds

from likertnorms.core import fit_norms
from likertnorms.core.export.norms import norms_outputs, workbook


def main() -> None:
    command = [Path(sys.executable).with_name("likertnorms"), "--help"]
    start = seconds(partial(subprocess.run, command, check=True, capture_output=True))
    print(f"`likertnorms --help` takes {start:.2f} s.\n")
    rows = []
    for size, (n_items, *_) in SIZES.items():
        results = [fit_norms(ratings(size))]
        times = [seconds(partial(write, results), 3) for write in (norms_outputs, workbook)]
        rows.append([f"{n_items:,}", *times])
    print_table(["Items", "CSV and JSON", "Workbook"], rows)


if __name__ == "__main__":
    main()
