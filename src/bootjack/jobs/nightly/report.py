"""A night's section of the report."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from bootjack.reports.drawing import ALERT, GREY, INK, Plot, label
from bootjack.store.history import read_history
from bootjack.store.records import Manifest
from bootjack.store.store import Store

_NIGHTS = 90


def exhibits(store: Store, manifest: Manifest) -> Iterator[Plot]:
    night, is_one_model = manifest.summary.night, len(manifest.summary.member_runs()) == 1
    assert night is not None
    rows = [row for row in read_history(store, night.study) if row["started"] <= night.started]
    rows = [row for row in rows if row["estimate"] is not None and row["status"] == "complete"]
    for at, check in enumerate(night.checks):
        own = [row for row in rows if row["metric"] == check.metric and (is_one_model or row["model"] == check.model)]
        if len(own) > 1:
            nights = pd.DataFrame(own[-_NIGHTS:]).astype(dict.fromkeys(["lower", "upper"], float))
            yield _trend_plot(night.name_of(check), nights, is_first=at == 0)


def _trend_plot(name: str, nights: pd.DataFrame, is_first: bool) -> Plot:
    """`nights` are one model's and one metric's rows of the history."""

    def draw(axes: Axes) -> None:
        when, last = nights.started.dt.tz_localize(None), nights.iloc[-1]
        axes.vlines(when, nights.lower, nights.upper, color=INK, alpha=0.35, linewidth=2)
        axes.plot(when, nights.estimate, "o-", color=INK, markersize=3.5, linewidth=1)
        if (failed := nights.metric_verdict.isin(["worse", "lost"]) | nights.past_floor).any():
            axes.plot(when[failed], nights.estimate[failed], "X", color=ALERT, markersize=8, label="failed")
        for value, style, colour, text in [
            (last.reference_estimate, "--", GREY, "reference"),
            (last.floor, ":", ALERT, "floor"),
        ]:
            if pd.notna(value):
                axes.axhline(value, linestyle=style, color=colour, linewidth=1, label=text)
        axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=2, maxticks=6))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
        axes.set_ylabel(label(last.metric))
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)

    return Plot(
        "trend", f"{name}, night by night", "Each night's estimate and interval. Times are UTC.", draw, is_key=is_first
    )
