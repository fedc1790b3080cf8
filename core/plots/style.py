"""The one visual style. It is set on each figure, so drawing never changes shared state.

Figures are always light, as a journal prints them; the app's stylesheet inverts them for dark mode.
"""

from dataclasses import dataclass
from io import BytesIO
from math import ceil
from typing import Any, Literal, cast
from unicodedata import east_asian_width

import matplotlib as mpl
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.patheffects import Normal
from matplotlib.text import Text

from ..arrays import Floats
from ..findings import Finding
from .fonts import families_for, font_note
from .view import View

# These two exist only as global settings, so they are set once and never again: SVG identifiers
# that aren't random, and TrueType in PDF, since journals refuse Type 3 fonts.
mpl.rcParams.update({"svg.hashsalt": "likertnorms", "pdf.fonttype": 42})

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
LATENT, RAW, ACCENT = PALETTE[0], "#7A828A", PALETTE[5]
INK, MUTED, FAINT = "#1F2429", "#59626B", "#E4E7EA"
SMALL, NORMAL = 8, 9  # points
NARROWEST_PANEL = 2.3  # inches

Kind = Literal["items", "participants"]
_NO_DATE: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


@dataclass(frozen=True)
class Points:
    """Where a panel drew each row of a table, for clicks and brushes. NaN: not drawn."""

    axes: Axes
    kind: Kind
    x: Floats
    y: Floats


class Figure(matplotlib.figure.Figure):
    """A figure whose every text is drawn as written, in whichever fonts have its characters."""

    def __init__(self, width: float, height: float):
        super().__init__(figsize=(width, height), facecolor="white")
        self.set_layout_engine("constrained", h_pad=0.06, hspace=0.04)
        self.clickable: list[Points] = []

    def draw(self, renderer: RendererBase) -> None:
        for artist in self.findobj(lambda artist: isinstance(artist, Text | Legend)):
            if isinstance(artist, Legend):
                artist.set_frame_on(False)
            elif isinstance(artist, Text):
                _style_text(artist)
        super().draw(renderer)

    def font_note(self) -> Finding | None:
        return font_note(text.get_text() for text in self.findobj(Text))


def new_figure(
    view: View, panels: int = 1, columns: int = 2, height: float = 3.2, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Styled panels, `height` inches a row, in as many of `columns` as the view has room for."""
    columns = max(1, min(columns, panels, int(view.width / NARROWEST_PANEL)))
    rows = ceil(panels / columns)
    figure = Figure(view.width, height * rows)
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[panels:]:
        spare.remove()
    for ax in axes[:panels]:
        style_axes(ax)
    return figure, axes[:panels]


def make_clickable(ax: Axes, kind: Kind, x: Floats, y: Floats) -> None:
    cast(Figure, ax.figure).clickable.append(Points(ax, kind, x, y))


def style_axes(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.7)
    ax.tick_params(labelsize=SMALL, color=MUTED, labelcolor=INK, length=3, width=0.7)
    ax.set_prop_cycle(color=PALETTE)
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(size=NORMAL, color=INK)


def heading(ax: Axes, text: str) -> None:
    """Name one panel of several."""
    ax.set_title(text, loc="left", size=NORMAL, weight="bold", color=INK)


def category_colours(k: int) -> Floats:
    """A colour for each of k ordered responses, from light to dark, even in greyscale."""
    return mpl.colormaps["GnBu"](np.linspace(0.2, 1, k))


def short(name: str, most: int = 28) -> str:
    """A name on one line. A long one loses its middle, since names often differ only at the end."""
    name = " ".join("".join(c if c >= " " else " " for c in name).split())
    wide = sum(east_asian_width(c) in "WF" for c in name)  # these take twice the room
    most = int(most / (1 + wide / max(len(name), 1)))
    tail = max(1, most // 3)
    return name if len(name) <= most else f"{name[: most - tail - 1]}…{name[-tail:]}"


def figure_bytes(figure: Figure, format: str, dpi: float = 300) -> bytes:
    """PNG, SVG or PDF. The same figure always gives the same bytes."""
    buffer = BytesIO()
    figure.savefig(buffer, format=format, dpi=dpi, metadata=_NO_DATE[format])
    return buffer.getvalue()


def _style_text(text: Text) -> None:
    text.set_parse_math(False)
    families = families_for(text.get_text())
    text.set_fontfamily(families)
    if len(families) > 1:  # as outlines, since not every font can be embedded in a PDF
        text.set_path_effects([Normal()])
    if text.get_fontsize() == mpl.rcParams["font.size"]:  # nobody chose a size
        text.set_fontsize(SMALL)
