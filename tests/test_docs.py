"""The manual's commands and examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from likertnorms.cli import COMMANDS, build_parser, main
from likertnorms.core.settings.option import flag
from likertnorms.core.simulation.example import example_csv
from likertnorms.core.simulation.example_questionnaire import example_answers, example_key

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXT = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
BLOCKS = {name: re.findall(r"```(sh|python)\n(.*?)```", text, re.S) for name, text in TEXT.items()}


@pytest.mark.parametrize("title", [name for name, blocks in BLOCKS.items() if blocks])
def test_examples_run(title, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ratings.csv").write_bytes(example_csv())
    example_answers().to_csv("answers.csv", index=False)
    example_key().to_csv("key.csv", index=False)
    names = {}
    for language, block in BLOCKS[title]:
        if language == "python":
            exec(block, names)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True) or [""]
            if program != "likertnorms":
                continue
            if words[:1] in ([], ["app"]):  # it would serve for ever
                assert build_parser().parse_args(words or ["app"]).command == "app"
            else:
                assert main(words) == 0, line


@pytest.mark.parametrize("title", PAGES)
def test_links_lead_somewhere(title):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXT[title]):
        path = PAGES[title].parent / target if target else PAGES[title]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_option_is_in_the_manual():
    options = {
        flag(spec.name) for _, settings, _ in COMMANDS.values() for spec in settings.offered()
    }
    assert options - set(re.findall(r"--[a-z-]+", " ".join(TEXT.values()))) == set()


def test_the_library_reference_follows_the_docstrings():
    page = runpy.run_path(str(ROOT / "docs" / "library.py"))["page"]()
    assert page == TEXT["library.md"], "Run python docs/library.py"
