"""The look of every figure, and how one is saved."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

WIDTH_IN = 10.0
DPI = 150
INK, GREY, PALE = "#1f2933", "#7b8794", "#d9dee4"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY, YELLOW = PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#d9c400",
)  # fmt: skip

_SETTINGS: Any = {
    "text.parse_math": False,  # "$5 or $6" is a stimulus, not a formula
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are both built and drawn inside this, since ticks are made only when drawn."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing from font|.*does not support .* natively"
        )
        yield


def panels(count: int, columns: int, height_in: float, **shared: Any) -> tuple[Figure, list[Any]]:
    """A page-wide figure of `count` axes in reading order, each `height_in` tall."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH_IN, rows * height_in + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend_above(figure: Figure) -> None:
    """One legend for all the axes."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    columns = min(len(entries), 6)
    figure.legend(entries.values(), list(entries), loc="outside upper right", ncols=columns)


def shortened(text: object, length: int = 18) -> str:
    """A label that cannot squeeze the axes away."""
    text = str(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def rendered(figure: Figure, kind: str) -> bytes:
    """The figure as a `png` or `pdf` file, the same on every run."""
    stream = io.BytesIO()
    metadata = {"CreationDate": None} if kind == "pdf" else None
    figure.savefig(stream, format=kind, dpi=DPI, metadata=metadata, facecolor="white")
    figure.set_layout_engine("none")  # laying out is half the work, and once is enough
    return stream.getvalue()
