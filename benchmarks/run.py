"""Runs every timing, each in a process of its own, and prints the tables of docs/speed.md.

python benchmarks/run.py [NAME...]
"""

import subprocess
import sys
from pathlib import Path

NAMES = [
    "equal_variance",
    "models",
    "effects",
    "questionnaire",
    "reading",
    "features",
    "figures",
    "browser",
    "load",
]

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}\n", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run(
            [sys.executable, script, *(["--all"] if name == "browser" else [])], check=True
        )
