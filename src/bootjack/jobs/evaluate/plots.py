"""Plots of an evaluation's scores and held-out predictions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from bootjack.jobs.evaluate.summary import CurvePoint
from bootjack.reports.drawing import GREY, INK, Plot, label
from bootjack.store.records import MetricSummary
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

_MOST_POINTS, _MOST_REFITS = 4000, 200


def spread_plot(name: str, scores: np.ndarray, metric: MetricSummary) -> Plot:
    def draw(axes: Axes) -> None:
        values, counts = np.unique(scores.round(9), return_counts=True)
        if len(values) <= 12:
            axes.vlines(values, 0, counts, color=INK, alpha=0.55, linewidth=6)
        else:
            axes.hist(scores, bins=int(np.clip(len(scores) ** 0.5 * 1.5, 6, 30)), color=INK, alpha=0.55, rwidth=0.92)
        if metric.estimate is not None:
            axes.axvline(metric.estimate, color="black", linewidth=1.2)
        axes.set(xlabel=label(name), ylabel="resamples", ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))

    caption = "Each resample's own score; the line is the estimate. This spread is not the interval."
    return Plot("spread", f"Spread of {name} over resamples", caption, draw, height=2.6)


def convergence_plot(name: str, scores: np.ndarray) -> Plot:
    def draw(axes: Axes) -> None:
        counts = np.arange(1, len(scores) + 1)
        axes.plot(counts, scores.cumsum() / counts, color=INK)
        axes.axhline(scores.mean(), color=GREY, linestyle="--", linewidth=1)
        axes.set(xlabel="resamples", ylabel=f"mean {label(name)}")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    caption = "The mean score as resamples are added. Once it is flat, more of them would change little."
    return Plot("convergence", "Convergence", caption, draw, height=2.6)


def learning_plot(curve: list[CurvePoint], metric: MetricSummary, percent: str) -> Plot:
    """`curve` is one metric's."""

    def draw(axes: Axes) -> None:
        rows, values = [point.rows for point in curve], [point.estimate for point in curve]
        axes.plot(rows[:2], values[:2], "o-", color=INK)
        axes.plot(rows[1:], values[1:], "--", color=INK)
        if metric.lower is not None and metric.upper is not None:
            axes.vlines(rows[-1], metric.lower, metric.upper, color=INK, alpha=0.35, linewidth=3)
        axes.plot(rows[-1], values[-1], "o", color=INK, markerfacecolor="white")
        axes.set(xlabel="training rows", ylabel=label(curve[0].metric))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))

    caption = f"Two sizes were fitted. The open point is extrapolated to the whole table, with its {percent} interval."
    return Plot("learning", "Learning curve", caption, draw, height=2.6, is_key=True)


def time_plot(name: str, tables: Mapping[str, pd.DataFrame], metric: MetricSummary | None, percent: str) -> Plot:
    """`tables` are each model's scores over time. `metric` is the overall one, if there is just one model."""
    starts = next(iter(tables.values())).groupby("resample")["from"].min()
    refits = list(starts) * (len(starts) > 1)

    def draw(axes: Axes) -> None:
        for model, table in tables.items():
            middles = table["from"] + (table["to"] - table["from"]) / 2
            axes.plot(middles, table[name], "o-", markersize=3, color=INK if metric else None, label=label(model, 20))
        for start in refits[:_MOST_REFITS]:
            axes.axvline(start, color=GREY, linestyle=":", linewidth=0.8)
        if metric is None:
            axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(0, -0.2), ncols=3)
        elif metric.lower is not None and metric.upper is not None:
            axes.axhspan(metric.lower, metric.upper, color=INK, alpha=0.12, linewidth=0)
        if middles.dtype.kind == "M":
            axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=7))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
        axes.set(ylabel=label(name))

    caption = "Each point scores a stretch of time." + " At each dotted line the model is fitted again." * bool(refits)
    caption += f" The band is the {percent} interval of the whole." * bool(metric and metric.lower is not None)
    return Plot("time", f"{name} over time", caption, draw, height=2.8, is_key=True)


def actual_plot(held: Predictions, target: Target, name: str) -> Plot:
    some = np.random.default_rng(0).permutation(np.unique(held.rows, return_index=True)[1])[:_MOST_POINTS]
    predicted, actual = held.predicted[some], target.truth[held.rows[some]]

    def draw(axes: Axes) -> None:
        axes.scatter(predicted, actual, s=10, color=INK, alpha=0.5, linewidths=0, rasterized=True)
        axes.axline((actual.mean(), actual.mean()), slope=1, color=GREY, linestyle="--", linewidth=1)
        axes.set(xlabel=f"predicted {label(name)}", ylabel=f"actual {label(name)}")

    caption = f"One held-out prediction for each of {len(some):,} rows. A perfect one lies on the line."
    return Plot("actual", "Predicted against actual", caption, draw, is_key=True)
