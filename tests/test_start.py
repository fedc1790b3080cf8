"""The files that start likertnorms at a double-click."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def start(tmp_path, monkeypatch):
    """The script's `main` in a copy of a small project, and the commands that it would run."""
    (tmp_path / "deploy").mkdir()
    (tmp_path / "pyproject.toml").write_text("first")
    commands = []

    def run(command, **options):
        (tmp_path / ".venv").mkdir(exist_ok=True)
        commands.append(command[2])
        return 0

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(subprocess, "call", run)
    script = shutil.copy(ROOT / "deploy" / "start.py", tmp_path / "deploy")
    return runpy.run_path(script)["main"], commands


def test_it_sets_up_once_and_again_after_an_update(start, tmp_path):
    main, commands = start
    main(), main()
    (tmp_path / "pyproject.toml").write_text("second")
    main()
    first_use = ["venv", "pip", "likertnorms.cli"]
    assert commands == [*first_use, "likertnorms.cli", *first_use]


def test_a_failed_installation_is_explained_and_tried_again(start, tmp_path, monkeypatch, capsys):
    def fail(command, **options):
        raise subprocess.CalledProcessError(1, command)

    monkeypatch.setattr(subprocess, "run", fail)
    assert start[0]() == 1
    assert "needs the internet" in capsys.readouterr().out
    assert not list(tmp_path.glob(".venv/*"))


def test_without_python_the_file_says_where_to_get_it(tmp_path):
    if os.name == "nt":
        command = [os.environ["COMSPEC"], "/c", "call", ROOT / "Start likertnorms (Windows).bat"]
    else:  # each Python is hidden behind one that fails
        for minor in range(11, 15):
            (tmp_path / f"python3.{minor}").write_text("#!/bin/sh\nexit 1\n")
            (tmp_path / f"python3.{minor}").chmod(0o755)
        command = [ROOT / "Start likertnorms (macOS).command"]
    path = str(tmp_path) if os.name == "nt" else f"{tmp_path}:{os.environ['PATH']}"
    shown = subprocess.run(
        command, env=os.environ | {"PATH": path}, input=b"\n", capture_output=True
    )
    assert (shown.returncode, b"python.org" in shown.stdout) == (1, True)
