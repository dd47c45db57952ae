"""A prediction run's sections of the report."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bootjack.jobs.predict.summary import PredictionManifest
from bootjack.reports.drawing import INK, Plot, label
from bootjack.reports.methods import opening_sentences
from bootjack.store.records import RunManifest
from bootjack.store.runs import run_path
from bootjack.store.store import Store
from bootjack.targets.target import TARGETS

_BARS, _POINTS = 50, 4000
_VARIANCES = {
    "auto": "the variance between members, scaled by a ratio that was estimated from the training rows",
    "ij": "the infinitesimal jackknife",
    "ij-u": "the bias-corrected infinitesimal jackknife",
    "j": "the jackknife after bootstrap",
    "j-u": "the bias-corrected jackknife after bootstrap",
    "mean-u": "the mean of the bias-corrected jackknife and infinitesimal jackknife",
}


def methods_sentences(store: Store, manifest: PredictionManifest, members: Mapping[str, RunManifest]) -> Iterator[str]:
    summary = manifest.summary
    yield from opening_sentences(manifest, members, "fitted", summary.ensemble)
    source = "" if summary.method == "auto" else " (Wager, Hastie and Efron, 2014)"
    yield f"The variance of each prediction is {_VARIANCES[summary.method]}{source}."
    if summary.has_outcome_intervals:
        yield f"{summary.percent} intervals for outcomes are jackknife+-after-bootstrap (Kim, Xu and Barber, 2020)."


def exhibits(store: Store, manifest: PredictionManifest) -> Iterator[Plot]:
    if (summary := manifest.summary).table is None:
        return
    with store.parquet_reader(run_path(summary.run, "predictions.parquet")) as reader:
        groups = np.unique(np.linspace(0, reader.num_row_groups - 1, 8).astype(int))
        table = reader.read_row_groups(groups.tolist()).to_pandas()
    table = (table[table["class"] == table.predicted_class] if "class" in table else table).sort_values("prediction")
    subject = TARGETS[summary.task].prediction.format(target=summary.target, positive=summary.positive)

    def evenly(count: int) -> pd.DataFrame:
        return table.iloc[np.unique(np.linspace(0, len(table) - 1, count).round().astype(int))]

    yield _predictions_plot(evenly(_BARS), summary.new_rows, subject, summary.percent)
    yield _errors_plot(evenly(_POINTS), subject)


def _predictions_plot(table: pd.DataFrame, total: int, subject: str, level: str) -> Plot:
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
    if has_outcomes:
        caption += " A thin one is where the outcome may fall."
    return Plot("predictions", "Predictions with error bars", caption, draw, is_key=True)


def _errors_plot(table: pd.DataFrame, subject: str) -> Plot:
    def draw(axes: Axes) -> None:
        axes.scatter(table.prediction, table.se, s=9, color=INK, alpha=0.5, linewidths=0, rasterized=True)
        axes.set(xlabel=label(subject, 44), ylabel="standard error", ylim=(0, None))

    return Plot("errors", "Where the model is least sure", "The standard error of each prediction.", draw)
