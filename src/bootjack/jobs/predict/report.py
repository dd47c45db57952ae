"""A prediction run's sections of the report."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bootjack.jobs.predict.summary import TABLE, PredictionManifest, PredictionSummary
from bootjack.reports.drawing import INK, Plot, Table, label
from bootjack.reports.methods import opening_sentences
from bootjack.store.records import RunManifest
from bootjack.store.runs import run_path
from bootjack.store.store import Store
from bootjack.targets.target import TARGETS
from bootjack.wording import number

_BARS, _POINTS, _LEAST_SURE = 50, 4000, 10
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
    if summary.coverage_of is None and summary.loaded is None:  # a run by a release that had no such calibration
        if summary.has_outcome_intervals:
            yield f"{summary.percent} intervals for outcomes are jackknife+-after-bootstrap (Kim, Xu and Barber, 2020)."
    elif summary.has_outcome_intervals:
        yield (
            f"{summary.percent} intervals for outcomes come from a quantile forest of held-out residuals, "
            "conformalised out of bag (after Gupta, Kuchibhotla and Ramdas, 2022)."
        )
    else:
        yield (
            f"{summary.percent} sets of plausible classes are conformal within each class, from held-out "
            "probabilities (Sadinle, Lei and Wasserman, 2019)."
        )


def exhibits(store: Store, manifest: PredictionManifest) -> Iterator[Plot | Table]:
    if (summary := manifest.summary).coverage:
        yield _coverage_table(summary)
    if summary.table is None:
        return
    subject = TARGETS[summary.task].prediction.format(target=summary.target, positive=summary.positive)
    sample, least_sure = [], []
    with store.parquet_reader(run_path(summary.run, TABLE)) as reader:
        for group in range(reader.num_row_groups):
            lines = reader.read_row_group(group).to_pandas()
            rows = lines[lines["class"] == lines.predicted_class] if "class" in lines else lines
            sample.append(rows.sample(frac=min(1, 2 * _POINTS / summary.new_rows), random_state=0))
            least_sure.append(_least_sure(rows))
    table = pd.concat(sample).sort_values(["prediction", "row"])

    def evenly(count: int) -> pd.DataFrame:
        return table.iloc[np.unique(np.linspace(0, len(table) - 1, count).round().astype(int))]

    yield _predictions_plot(evenly(_BARS), summary.new_rows, subject, summary.percent)
    yield _errors_plot(evenly(_POINTS), subject)
    if summary.new_rows > 1:
        yield _least_sure_table(_least_sure(pd.concat(least_sure)), subject, summary.percent)


def _coverage_table(summary: PredictionSummary) -> Table:
    title, header = "Coverage by width", ["fifth", "rows", "mean width", "covered"]
    caption = f"How often the outcome was in its {summary.percent} interval. Each fifth should be near that."
    if not summary.has_outcome_intervals:
        title, header = "Coverage by class", ["true class", "rows", "plausible classes", "covered"]
        caption = (
            f"How often the true class was among the plausible ones. Each should be near {summary.percent} or above."
        )
    caption += (
        " These are the new rows that have an outcome."
        if summary.coverage_of == "new rows"
        else (
            " These are training rows, each judged without the members that saw it. The level was set on them, "
            "so only new rows can test it."
        )
    )
    chance = 2 * (summary.level * (1 - summary.level) / min(band.rows for band in summary.coverage)) ** 0.5
    caption += f" Chance alone moves the smallest group's figure by up to {100 * chance:.0f} points." * (
        0.01 < chance < 0.3
    )
    rows = [[band.of, f"{band.rows:,}", number(band.size), f"{band.coverage:.1%}"] for band in summary.coverage]
    return Table(title, caption, [header, *rows])


def _least_sure(rows: pd.DataFrame) -> pd.DataFrame:
    """By their interval's width; or by how many classes are plausible, and then by how likely the likeliest is."""
    if "outcome_lower" in rows:
        keys = [-rows.se.fillna(0), rows.outcome_lower - rows.outcome_upper]
    else:
        keys = [rows.prediction if "class" in rows else (rows.prediction - 0.5).abs()]
        keys += [-rows.plausible_classes.map(len)] if "plausible_classes" in rows else []
    return rows.iloc[np.lexsort(keys)[:_LEAST_SURE]]


def _least_sure_table(rows: pd.DataFrame, subject: str, level: str) -> Table:
    columns = {
        "row": rows.row.map(str),
        subject: rows.prediction.map(number),
        "se": rows.se.map(number).where(rows.se.notna(), "-"),
    }
    if "outcome_lower" in rows:
        columns[f"outcome ({level})"] = rows.outcome_lower.map(number) + " to " + rows.outcome_upper.map(number)
    elif "plausible_classes" in rows:
        columns[f"plausible ({level})"] = rows.plausible_classes.map(lambda own: ", ".join(map(str, own)))
    caption = "Numbered as in the table of predictions, from 0."
    return Table(
        "The rows that the model is least sure of", caption, [[*columns], *zip(*columns.values(), strict=True)]
    )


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

    return Plot("errors", "Standard errors", "The standard error of each prediction.", draw)
