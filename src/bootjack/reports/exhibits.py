"""The plots and tables that apply to a stored run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bootjack.predictions import Predictions, Target, joined
from bootjack.records import ComparisonSummary, Manifest, PredictionSummary
from bootjack.reports import fit_plots, interval_plots
from bootjack.reports.drawing import Plot
from bootjack.resampling.schemes import halving_plan
from bootjack.statistics.diagnostics import RowTally
from bootjack.store.fits import StoredFits
from bootjack.store.history import read_history
from bootjack.store.ledger import finished_resamples
from bootjack.store.outcomes import read_outcomes
from bootjack.store.runs import AnyManifest, run_path
from bootjack.store.snapshots import read_columns, snapshot_columns
from bootjack.store.store import Store
from bootjack.wording.text import number

_POOLED_CELLS, _WORST_ROWS, _SHOWN_CLASSES, _BARS, _POINTS, _NIGHTS, _INTERVALS = 400_000, 10, 20, 50, 4000, 90, 30


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: list[list[str]]  # the first is the header
    shades: np.ndarray | None = None  # from 0 to 1, for the cells after the first row and column


class Exhibits:
    def __init__(self, store: Store, manifest: AnyManifest) -> None:
        self._store, self._manifest, self._summary = store, manifest, manifest.summary
        self._level = f"{manifest.summary.level * 100:g}%"
        self._is_evaluation = manifest.summary.command == "evaluate" and manifest.summary.is_scored

    def plots(self) -> list[Plot]:
        return [*self._trends(), *self._comparisons(), *self._fits(), *self._subgroups(), *self._predictions()]

    def tables(self) -> list[Table]:
        return [*self._confusion(), *self._worst_rows()] if self._is_evaluation else []

    @cached_property
    def _target(self) -> Target:
        return read_outcomes(self._store, self._summary)[0]

    @cached_property
    def _resamples(self) -> int:
        """Those that test a fit of the full size: the rest of conservative z's are of half the table."""
        summary = self._summary
        return (
            halving_plan(summary.groups or summary.rows)[1] if summary.method == "conservative-z" else summary.resamples
        )

    @cached_property
    def _held_out(self) -> tuple[RowTally, Predictions]:
        """A tally of all the predictions, and an even share of each fit's, pooled."""
        assert isinstance(self._manifest, Manifest)
        fits, tally = StoredFits(self._store, self._manifest.fits, self._target.classes), RowTally(self._target)
        finished = finished_resamples(self._store, self._summary)
        entries = [entry for entry in finished if entry.resample < self._resamples] or finished
        room = max(1, _POOLED_CELLS // (len(entries) * max(2, len(self._target.classes))))
        generator, pooled = np.random.default_rng(0), []
        for entry in entries:
            tally.add(held := fits.read(entry.file))
            pooled.append(held.of_rows(generator.permutation(len(held.rows))[:room]))
        return tally, joined(pooled)

    def _fits(self) -> Iterator[Plot]:
        if not self._is_evaluation:
            return
        summary, held = self._summary, self._held_out[1]
        if summary.task == "regression":
            yield fit_plots.actual_plot(held, self._target, summary.target)
        elif (held.probabilities is not None or held.decision is not None) and summary.method != "jackknife":
            yield fit_plots.roc_plot(held, self._target)  # pooling the jackknife's would bias it
        if held.probabilities is not None:
            yield fit_plots.calibration_plot(held, self._target)
        table = self._store.read_table(run_path(summary.run, "scores.parquet")).to_pandas()
        name, metric = next(iter(summary.metrics.items()))
        scores = table[name][table["resample"] < self._resamples].to_numpy()
        if len(scores := scores[np.isfinite(scores)]) > 1 and summary.method != "jackknife":
            yield fit_plots.spread_plot(name, scores, metric)
            if summary.method not in ("kfold", "rolling"):
                yield fit_plots.convergence_plot(name, scores)

    def _comparisons(self) -> Iterator[Plot]:
        if not isinstance(summary := self._summary, ComparisonSummary):
            return
        for name in dict.fromkeys(row.metric for row in summary.differences):
            own = [(model, metrics[name]) for model, metrics in summary.models.items() if name in metrics]
            caption = f"{self._level} intervals. They can overlap though one model is clearly ahead."
            yield interval_plots.intervals_plot("models", f"{name} of each model", caption, name, own)
            gaps = [(f"{row.a} - {row.b}", row) for row in summary.differences if row.metric == name][:_INTERVALS]
            caption = "Paired on the same resamples. An interval that crosses 0 means that we cannot tell."
            yield interval_plots.intervals_plot(
                "gaps", f"Differences in {name}", caption, f"difference in {name}", gaps, 0
            )

    def _subgroups(self) -> Iterator[Plot]:
        if not (rows := self._summary.subgroups):
            return
        name, is_one_model = rows[0].metric, len({row.model for row in rows}) == 1
        shown = [
            (row.value if is_one_model else f"{row.value}: {row.model}", row) for row in rows if row.metric == name
        ]
        overall = self._summary.metrics[name].estimate if name in self._summary.metrics else None
        caption = f"{self._level} intervals, where a subgroup is large enough." + " The line is for all rows." * (
            overall is not None
        )
        caption += f" The first {_INTERVALS} are shown." * (len(shown) > _INTERVALS)
        yield interval_plots.intervals_plot(
            "subgroups", f"{name} by {rows[0].column}", caption, name, shown[:_INTERVALS], overall
        )

    def _predictions(self) -> Iterator[Plot]:
        if not isinstance(summary := self._summary, PredictionSummary) or summary.table is None:
            return
        with self._store.parquet_reader(run_path(summary.run, "predictions.parquet")) as reader:
            groups = np.unique(np.linspace(0, reader.num_row_groups - 1, 8).astype(int))
            table = reader.read_row_groups(groups.tolist()).to_pandas()
        subject = (
            f"predicted {summary.target}" if summary.task == "regression" else f"probability of {summary.positive}"
        )
        if summary.task == "multiclass":
            table, subject = table[table["class"] == table.predicted_class], "probability of the likeliest class"
        table = table.sort_values("prediction")

        def evenly(count: int) -> pd.DataFrame:
            return table.iloc[np.unique(np.linspace(0, len(table) - 1, count).round().astype(int))]

        yield interval_plots.predictions_plot(evenly(_BARS), summary.new_rows, subject, self._level)
        yield interval_plots.errors_plot(evenly(_POINTS), subject)

    def _trends(self) -> Iterator[Plot]:
        if (night := self._summary.night) is None:
            return
        rows = [row for row in read_history(self._store, night.study) if row["started"] <= night.started]
        rows = [row for row in rows if row["estimate"] is not None and row["status"] == "complete"]
        is_comparison = isinstance(self._summary, ComparisonSummary)
        for at, check in enumerate(night.checks):
            own = [r for r in rows if r["metric"] == check.metric and (r["model"] == check.model or not is_comparison)]
            if len(own) > 1:
                nights = pd.DataFrame(own[-_NIGHTS:]).astype(dict.fromkeys(["lower", "upper"], float))
                name = f"{check.metric} of {check.model}" if is_comparison else check.metric
                yield interval_plots.trend_plot(name, nights, is_first=at == 0)

    def _confusion(self) -> Iterator[Table]:
        if not len(classes := self._target.classes):
            return
        sizes = np.bincount(self._target.truth, minlength=len(classes))
        shown = np.sort(np.argsort(-sizes, kind="stable")[:_SHOWN_CLASSES])
        shares = self._held_out[0].confusion()[np.ix_(shown, shown)]
        rows = [
            [f"{classes[k]} ({sizes[k]:,})", *("-" if np.isnan(share) else f"{share:.1%}" for share in row)]
            for k, row in zip(shown, shares, strict=True)
        ]
        caption = "Each row is an actual class, with its size, and shows what it was predicted to be."
        caption += f" The {_SHOWN_CLASSES} commonest are shown." * (len(shown) < len(classes))
        yield Table(
            "Confusion matrix",
            caption,
            [["actual \\ predicted", *map(str, classes[shown])], *rows],
            np.nan_to_num(shares),
        )

    def _worst_rows(self) -> Iterator[Table]:
        tally, target = self._held_out[0], self._target
        if not len(rows := tally.worst(_WORST_ROWS)):
            return
        columns = {"row": [str(row) for row in rows]}
        if target.task == "regression":
            means = {
                "actual": target.truth,
                "predicted": tally.predicted / tally.times.clip(1),
                "mean error": tally.losses / tally.times.clip(1),
            }
            columns |= {title: [number(value) for value in values[rows]] for title, values in means.items()}
        else:
            columns["actual"] = list(map(str, target.values[rows]))
            columns["taken for" if target.task == "binary" else "last taken for"] = list(
                map(str, target.classes[tally.predicted[rows].astype(int)])
            )
            columns["wrong"] = [f"{tally.losses[row]:.0f} of {tally.times[row]:.0f}" for row in rows]
        cells = [*columns.items(), *self._first_cells(rows)]
        caption = "Worth a look for wrong labels. Rows count from 0, among those with a target."
        title = "The rows with the largest errors" if target.task == "regression" else "The rows most often wrong"
        yield Table(
            title, caption, [[name for name, _ in cells], *map(list, zip(*(texts for _, texts in cells), strict=True))]
        )

    def _first_cells(self, rows: np.ndarray) -> Iterator[tuple[str, list[str]]]:
        """A table's first columns, which are usually how its owner knows a row."""
        assert isinstance(self._manifest, Manifest)
        if (snapshot := self._manifest.snapshot) is not None:
            hidden = (self._summary.target, *self._manifest.study.drop)
            names = [name for name in snapshot_columns(self._store, snapshot) if name not in hidden][:2]
            table = read_columns(self._store, snapshot, names).take(rows)
            for name, column in zip(table.column_names, table.columns, strict=True):
                yield (
                    name,
                    [
                        "" if c is None else f"{c:.6g}" if isinstance(c, float) else str(c)[:40]
                        for c in column.to_pylist()
                    ],
                )
