"""A report: sections of figures and tables, as one HTML file that needs nothing else."""

import base64
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from actr_parse import __version__
from actr_parse.report.style import house_style, rendered

MAX_TABLE_ROWS = 80


@dataclass(frozen=True)
class Plot:
    """`name` is the stem of its files in `figures/`. It is drawn only when the page is made."""

    name: str
    draw: Callable[[], Figure]
    caption: str


@dataclass(frozen=True)
class Table:
    """`formats` maps a column to a format such as `.1f`; other numbers get 3 significant digits."""

    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[str, str] | None = None

    def rows(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it is a number."""
        specs = [(self.formats or {}).get(column) for column in self.frame.columns]
        rows = self.frame.head(MAX_TABLE_ROWS).itertuples(index=False)
        return [[_cell(*pair) for pair in zip(row, specs, strict=True)] for row in rows]


@dataclass(frozen=True)
class Headlines:
    """A few figures in large type: (figure, what it is)."""

    figures: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Facts:
    entries: Mapping[str, object]


@dataclass(frozen=True)
class Alert:
    heading: str
    messages: Sequence[str]


@dataclass(frozen=True)
class Section:
    """A block is a paragraph (str), one of the classes above, a `ParseView` or a `TreeList`."""

    heading: str
    blocks: Sequence[Any]


@dataclass(frozen=True)
class Page:
    """An `alert` stands straight under the title."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    alert: Alert | None = None

    def write(self, folder: Path) -> None:
        """Write `report.html`, and each figure into `figures/` as PNG and PDF."""
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        html = self._html("page.html", folder / "figures")
        (folder / "report.html").write_text(html, encoding="utf-8")

    def fragment(self) -> str:
        """The page's content, for a notebook cell."""
        return self._html("content.html", None)

    def _html(self, template: str, figures: Path | None) -> str:
        def image(plot: Plot) -> str:
            with house_style():
                figure = plot.draw()
                png = rendered(figure, "png")
                if figures:
                    (figures / f"{plot.name}.png").write_bytes(png)
                    (figures / f"{plot.name}.pdf").write_bytes(rendered(figure, "pdf"))
            return "data:image/png;base64," + base64.b64encode(png).decode()

        groups = itertools.count()
        return _templates().get_template(template).render(
            page=self, image=image, saved=bool(figures), version=__version__,
            new_group=lambda: f"tabs-{next(groups)}", kind=lambda block: type(block).__name__,
        )  # fmt: skip


def _cell(value: Any, spec: str | None) -> tuple[str, bool]:
    if not pd.api.types.is_number(value) or pd.api.types.is_bool(value):
        return ("" if value is None else str(value)), False
    if pd.isna(value):
        return "", True
    whole = pd.api.types.is_integer(value) or abs(value) >= 1000
    return format(value, spec or (",.0f" if whole else ".3g")).replace("-", "−"), True


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
