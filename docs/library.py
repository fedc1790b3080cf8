"""Writes library.md from the docstrings, so that the two can't disagree.

python docs/library.py
"""

import inspect
import re
from pathlib import Path

from likertnorms import core

OPENING = """# The library

Every name here comes from `likertnorms.core`. This page is made from their docstrings, which
`help()` shows too. The examples use the app's simulated files: `ratings.csv`, `answers.csv` and
`key.csv`.
"""


def section(heading: str, body: str) -> str:
    if heading == "Examples":
        return f"```pycon\n{body}\n```"
    entries = re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.MULTILINE)
    rows = (f"- `{name}` {' '.join(about.split())}".rstrip() for name, about in entries)
    return f"**{heading}**\n\n" + "\n".join(rows)


def entry(name: str, keywords_listed: dict[str, str]) -> str:
    text = inspect.getdoc(getattr(core, name)) or ""
    summary, *parts = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", text)
    sections = []
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        first = keywords_listed.setdefault(body, name) if heading == "Other Parameters" else name
        if first == name:
            sections.append(section(heading.replace("Other Parameters", "Options"), body.strip()))
        else:
            sections.append(f"Its options are those of [{first}](#{first}).")
    return "\n\n".join([f"## {name}", summary, *sections])


def page() -> str:
    first = ["fit_norms", "fit_dimensions", "score_questionnaire", "fit_effects"]
    names = [*first, *sorted(set(core.__all__) - set(first), key=str.casefold)]
    keywords_listed: dict[str, str] = {}
    return "\n".join([OPENING, *(entry(name, keywords_listed) + "\n" for name in names)])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
