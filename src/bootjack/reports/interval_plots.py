"""Plots of estimates with their intervals: differences, subgroups, predictions and nights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from bootjack.reports.drawing import ALERT, GREY, INK, Plot, label

Ranged = Any  # anything with an estimate, a lower and an upper


def intervals_plot(
    kind: str, title: str, caption: str, metric: str, rows: Sequence[tuple[str, Ranged]], line_at: float | None = None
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


def predictions_plot(table: pd.DataFrame, total: int, subject: str, level: str) -> Plot:
    """`table` is some of the output table's rows, in order of their predictions."""
    at = np.arange(len(table))
    has_outcomes = "outcome_lower" in table and bool(np.isfinite(table.outcome_lower).all())

    def draw(axes: Axes) -> None:
        if has_outcomes:
            axes.vlines(
                at, table.outcome_lower, table.outcome_upper, color="#bbb", linewidth=1.2, label="for the outcome"
            )
        axes.vlines(at, table.lower, table.upper, color=INK, linewidth=2.4, label="for the fitted value")
        axes.plot(at, table.prediction, "o", color="black", markersize=2.5)
        axes.set(xticks=[], xlabel="new rows, in order of prediction", ylabel=label(subject, 36))
        if has_outcomes:
            axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)

    shown = "Each new row" if len(table) == total else f"{len(table)} of the {total:,} new rows, evenly spread"
    caption = f"{shown}. A thick bar ({level}) is how far the prediction would move with fresh training data."
    return Plot(
        "predictions",
        "Predictions with error bars",
        caption + " A thin one is where the outcome may fall." * has_outcomes,
        draw,
        is_key=True,
    )


def errors_plot(table: pd.DataFrame, subject: str) -> Plot:
    def draw(axes: Axes) -> None:
        axes.scatter(table.prediction, table.se, s=9, color=INK, alpha=0.5, linewidths=0, rasterized=True)
        axes.set(xlabel=label(subject, 44), ylabel="standard error", ylim=(0, None))

    return Plot("errors", "Where the model is least sure", "The standard error of each prediction.", draw)


def trend_plot(name: str, nights: pd.DataFrame, is_first: bool) -> Plot:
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
