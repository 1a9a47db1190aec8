"""What all figures share."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unittest import mock

from fontTools import subset
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, with markers that also tell the curves apart in grey.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^DvP*X<>hpd"
NOTE_COLOUR = "#B00020"
GREY = "0.4"
_SETTINGS = {
    "text.parse_math": False,  # a `$` in a name is text
    "svg.hashsalt": "voxtune",
    "pdf.fonttype": 42,  # journals refuse type 3
    "axes.titley": 1.0,  # or each drawing measures all the ticks to place the title
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {"Software": None}}
_DPI = 150
_PANELS_ACROSS = 5
_PANEL, _GAP, _ABOVE, _MARGIN = 1.5, 0.22, 0.42, 0.7  # inches
_TITLE_LETTERS = 22


def style_of(number: int) -> tuple[str, str]:
    """The colour and the marker of the nth curve or class."""
    return _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save in this, so that a user's own settings, such as TeX, change nothing."""
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def saved_as(figure: Figure, *kinds: str) -> dict[str, bytes]:
    """By format. It is laid out once: matplotlib would do that for each, and draw it twice."""
    figure.set_dpi(_DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    files = {kind: io.BytesIO() for kind in kinds}
    with mock.patch.object(subset, "Options", _WithoutShaping):
        for kind, file in files.items():
            figure.savefig(file, format=kind, dpi=_DPI, metadata=_UNDATED[kind])
    return {kind: file.getvalue() for kind, file in files.items()}


class _WithoutShaping(subset.Options):  # type: ignore[misc]
    """A PDF places each glyph itself. Cutting down a font's tables for that would take most of its saving."""

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH"]


def panels(titles: Sequence[str], across: str, up: str, note: str) -> tuple[Figure, list[Axes]]:
    """A small panel for each title. They are placed by hand, since a layout engine would take most of the time."""
    columns = min(len(titles), _PANELS_ACROSS)
    rows = -(-len(titles) // columns)
    notes = note.split("; ") if note else []
    width = max(_MARGIN + columns * (_PANEL + _GAP), 4.2)
    height = _MARGIN + rows * (_PANEL + _ABOVE) + 0.16 * len(notes)
    figure, found = Figure(figsize=(width, height)), []
    for number, title in enumerate(titles):
        row, column = divmod(number, columns)
        left, bottom = _MARGIN + column * (_PANEL + _GAP), _MARGIN + (rows - 1 - row) * (_PANEL + _ABOVE)
        axes = figure.add_axes((left / width, bottom / height, _PANEL / width, _PANEL / height))
        axes.text(
            0,
            1.04,
            textwrap.fill(title, _TITLE_LETTERS, max_lines=2, placeholder="…"),
            transform=axes.transAxes,
            size=8,
            weight="bold",
            va="bottom",
        )
        axes.tick_params(labelsize=8, labelleft=column == 0, labelbottom=number + columns >= len(titles))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_coords(0, 0)  # it has none, and placing it would measure the ticks
        found.append(axes)
    figure.supxlabel(across, x=(_MARGIN + columns * (_PANEL + _GAP) / 2) / width, size=9)
    figure.supylabel(up, x=0.08 / width, size=9)
    figure.text(_MARGIN / width, 1 - 0.03 / height, "\n".join(notes), color=NOTE_COLOUR, size=8, va="top")
    return figure, found
