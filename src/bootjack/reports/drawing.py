"""Plots as functions that draw on axes, so that one plot serves the page, a notebook and the Prefect UI."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from bootjack.store.records import Manifest
from bootjack.store.store import Store
from bootjack.studies.commands import command_named
from bootjack.wording import printable

INK, GREY, ALERT = "#1f5f99", "#767676", "#b3261e"
MOST_INTERVALS, _WIDTH = 30, 4.6
# Text stays text in the SVG, so the reader's own fonts draw any script.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bootjack",
    "font.family": "sans-serif",
    "font.size": 10,
    "text.usetex": False,
}


@dataclass(frozen=True)
class Plot:
    kind: str
    title: str
    caption: str
    draw: Callable[[Axes], None]
    height: float = 3.3
    is_key: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: Sequence[Sequence[str]]  # the first is the header
    shades: Any = None  # from 0 to 1, for the cells after the first row and column


def exhibits_of(store: Store, manifest: Manifest) -> list[Plot | Table]:
    return [shown for name in manifest.summary.commands for shown in command_named(name).exhibits(store, manifest)]


def label(text: object, width: int = 26) -> str:
    """A user's text, which matplotlib is not to take for mathematics or for a hidden entry of a legend."""
    lines = textwrap.wrap(printable(str(text)), width, max_lines=2, placeholder="...")
    escaped = "\n".join(lines).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def as_data_uri(plot: Plot) -> str:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, image = Figure((_WIDTH, plot.height), layout="constrained"), io.BytesIO()
        _draw(plot, figure.subplots())
        figure.savefig(image, format="svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def as_figure(plots: Sequence[Plot]) -> Figure:
    """Side by side, on a figure of pyplot's, which a notebook or `plt.show()` displays."""

    across = min(2, len(plots))
    heights = [max(plot.height for plot in plots[at : at + across]) + 0.3 for at in range(0, len(plots), across)]
    figure = pyplot.figure(figsize=(_WIDTH * across, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(heights), across, height_ratios=heights)
    for at, plot in enumerate(plots):
        axes = figure.add_subplot(grid[divmod(at, across)])
        _draw(plot, axes)
        axes.set_title(label(plot.title, 44), loc="left")
    return figure


def _draw(plot: Plot, axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    plot.draw(axes)


def intervals_plot(
    kind: str, title: str, caption: str, metric: str, rows: Sequence[tuple[str, Any]], line_at: float | None = None
) -> Plot:
    def draw(axes: Axes) -> None:
        for at, (_, row) in enumerate(rows):
            if row.lower is not None:
                axes.hlines(at, row.lower, row.upper, color=INK, linewidth=2)
            if row.estimate is not None:
                axes.plot(row.estimate, at, "o", color=INK)
        if line_at is not None:
            axes.axvline(line_at, color=GREY, linestyle="--", linewidth=1)
        axes.set_yticks(range(len(rows)), [label(name, 22) for name, _ in rows])
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=label(metric))
        axes.locator_params("x", nbins=5)

    return Plot(kind, title, caption, draw, height=0.8 + 0.38 * len(rows), is_key=True)
