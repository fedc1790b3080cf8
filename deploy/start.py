"""What the two "Start likertnorms" files run: it sets up on first use, and then opens the app.

It needs only Python's own library. likertnorms goes into the folder .venv of this download, so
nothing else on the computer changes, and deleting the download removes it all.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
ENVIRONMENT = PROJECT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = ENVIRONMENT / "likertnorms-installed.txt"
SOURCE = ("pyproject.toml", "*.py", "core/**/*.*", "hosting/*.py", "modules/**/*.py", "www/*")


def fingerprint() -> str:
    """It changes when the download is updated or moved, and either needs a new installation."""
    digest = hashlib.sha256(f"{PROJECT} {sys.version}".encode())
    for path in sorted(path for pattern in SOURCE for path in PROJECT.glob(pattern)):
        digest.update(b"" if path.suffix == ".pyc" else path.read_bytes())
    return digest.hexdigest()


def install() -> None:
    print("Setting up likertnorms. This happens once, and takes a few minutes.", flush=True)
    subprocess.run([sys.executable, "-m", "venv", "--clear", ENVIRONMENT], check=True)
    # Only ready-made packages are taken, so that no compiler is ever needed.
    options = ["--only-binary", ":all:", "--disable-pip-version-check"]
    subprocess.run([PYTHON, "-m", "pip", "install", *options, PROJECT], check=True)
    INSTALLED.write_text(fingerprint())


def main() -> int:
    try:
        if not INSTALLED.exists() or INSTALLED.read_text() != fingerprint():
            install()
    except (OSError, subprocess.CalledProcessError):
        print(
            "\nSetting up failed, for the reason above. It needs the internet, Python 3.11 to 3.14,"
            "\nand a folder that you can write to. Put that right, and start likertnorms again."
        )
        return 1
    print("likertnorms opens in your browser. Leave this window open while you work.", flush=True)
    try:
        return subprocess.call([PYTHON, "-m", "likertnorms.cli", *sys.argv[1:]], cwd=ENVIRONMENT)
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main())
