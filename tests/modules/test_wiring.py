import ast
from pathlib import Path

MODULES = Path(__file__).parents[2] / "modules"


def test_every_reactive_value_is_named():
    """Or Shiny searches the stack for a name, while it holds the lock that all visitors share."""
    named = {
        f"{path.name}:{node.lineno}": "name" in [keyword.arg for keyword in node.keywords]
        for path in MODULES.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("reactive.value")
    }
    assert len(named) > 10
    assert [where for where, has_name in named.items() if not has_name] == []
