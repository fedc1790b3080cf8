"""Installed fonts for the characters that the figures' own font lacks."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from ..findings import Finding, note

# Both come with matplotlib, so a figure is the same on every machine. The second has only boxes.
FONT = "DejaVu Sans"
BOXES = "Last Resort High-Efficiency"


def families_for(text: str) -> list[str]:
    """The fonts that together draw this text, in the order in which to try them."""
    others = (_family_with(character) for character in text if not character.isascii())
    return sorted({FONT, *others}, key=lambda family: (family != FONT, family == BOXES, family))


def font_note(texts: Iterable[str]) -> Finding | None:
    """What to install, if no font on this machine has some character of these texts."""
    missing = sorted({c for c in "".join(texts) if not c.isascii() and _family_with(c) == BOXES})
    if not missing:
        return None
    return note(
        "missing_font",
        "No installed font has {missing:list}, so figures show boxes instead; tables are not "
        "affected. Install the Noto font for that script from fonts.google.com/noto (on Debian or "
        "Ubuntu: fonts-noto-core, fonts-noto-cjk and, for emoji, fonts-symbola). Then delete the "
        "fontlist file in matplotlib's cache folder, and start again.",
        missing=missing,
    )


@cache
def _family_with(character: str) -> str:
    selector = "VARIATION SELECTOR" in unicodedata.name(character, "")
    if selector or unicodedata.category(character) == "Cf":  # joiners and the like draw nothing
        return FONT
    return next((name for name in _families() if ord(character) in _characters(name)), BOXES)


@cache
def _families() -> list[str]:
    """Ours first, then those that look most like it."""
    upright = {f.name for f in fontManager.ttflist if f.style == "normal" and f.weight == 400}
    return sorted(upright - {BOXES}, key=lambda name: (name != FONT, "Sans" not in name, name))


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
