"""Imports run one way, in the order that data flows."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import likertnorms.core

ROOT = Path(__file__).parents[1]
BASICS = ["arrays", "words", "findings", "progress", "limits"]
CORE = [*BASICS, "settings", "data", "simulation", "models", "analysis", "plots", "export", "runs"]
ORDER = [*(f"core.{part}" for part in CORE), "core", "hosting", "modules", "app", "cli"]
SOURCE = [path for part in ("core", "hosting", "modules") for path in (ROOT / part).rglob("*.py")]


def imports(path):
    package = ".".join(["likertnorms", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def place(name):
    return next(n for n, part in enumerate(ORDER) if f"{name}.".startswith(f"likertnorms.{part}."))


def test_imports_run_one_way():
    backwards = []
    for path in SOURCE:
        own = place(module_of(path))
        ours = [name for name in imports(path) if name.startswith("likertnorms.")]
        backwards += [(path.name, name) for name in ours if place(name) > own]
    assert len(SOURCE) > 50
    assert backwards == []


def test_the_core_knows_no_interface():
    used = {name.split(".")[0] for path in (ROOT / "core").rglob("*.py") for name in imports(path)}
    assert "numpy" in used
    assert not used & {"shiny", "starlette", "htmltools", "uvicorn"}


@pytest.mark.parametrize("name", likertnorms.core.__all__)
def test_every_public_name_exists(name):
    assert getattr(likertnorms.core, name).__name__ == name


def module_of(path):
    return ".".join(["likertnorms", *path.relative_to(ROOT).with_suffix("").parts])


def test_there_is_no_import_circle():
    modules = {module_of(path): path for path in SOURCE}
    graph = {
        name: {one for x in imports(path) for one in (x, x.rpartition(".")[0]) if one in modules}
        for name, path in modules.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)


def test_no_users_text_becomes_part_of_a_template():
    """It could then hold a format of its own, and the anonymiser would miss it."""
    makers = {"note": 1, "caution": 1, "InputError": 1, "FitError": 1, "UserError": 1, "phrase": 0}
    calls = [
        (path.name, node.lineno, node.args[makers[node.func.id] :][:1])
        for path in SOURCE
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in makers
    ]
    assert len(calls) > 100
    assert [call for call in calls if not call[2] or isinstance(call[2][0], ast.JoinedStr)] == []
