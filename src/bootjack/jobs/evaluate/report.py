"""An evaluation's sections of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bootjack.errors import counted, listing
from bootjack.jobs.evaluate import plots
from bootjack.jobs.evaluate.class_plots import Band
from bootjack.jobs.evaluate.decisions import decisions_of
from bootjack.jobs.evaluate.mistakes import MISTAKES
from bootjack.jobs.evaluate.stored import stored_scoring
from bootjack.jobs.evaluate.summary import EvaluationManifest, EvaluationSummary
from bootjack.models.named import NAMED
from bootjack.reports.drawing import MOST_INTERVALS, Plot, Table, intervals_plot
from bootjack.reports.methods import opening_sentences
from bootjack.store.outcomes import read_over_time
from bootjack.store.runs import run_path
from bootjack.store.snapshots import places_of, read_columns, snapshot_columns
from bootjack.store.store import Store
from bootjack.targets.predictions import joined

_POOLED_CELLS, _WORST_ROWS, _FEATURES = 400_000, 10, 20


def exhibits(store: Store, manifest: EvaluationManifest) -> Iterator[Plot | Table]:
    if not (summary := manifest.summary).is_scored:
        return
    design, scoring = summary.design, stored_scoring(store, manifest, {})
    target, tested = scoring.target, min(design.estimating, summary.test_sets)
    # All the predictions are tallied, and an even share of each fit's is pooled.
    room = max(1, _POOLED_CELLS // (tested * max(2, len(target.classes))))
    mistakes, generator, pooled = MISTAKES[target.kind](target), np.random.default_rng(0), []
    for held in scoring.held.estimating():
        mistakes.add(held)
        pooled.append(held.of_rows(generator.permutation(len(held.rows))[:room]))
    yield from time_plots(store, summary)
    has_intervals = any(metric.lower is not None for metric in summary.metrics.values())
    yield from mistakes.exhibits(
        joined(pooled), summary, Band(scoring.units(), summary.level) if has_intervals else None
    )
    if (decisions := decisions_of(scoring)) is not None:
        yield decisions.plot()
        yield decisions.shown()
    table = store.read_table(run_path(summary.run, "scores.parquet")).to_pandas()
    name, metric = next(iter(summary.metrics.items()))
    if curve := [point for point in summary.learning_curve if point.metric == name]:
        yield plots.learning_plot(curve, metric, summary.percent)
    scores = table[name][table["resample"] < design.estimating].dropna().to_numpy()
    if len(scores := scores[np.isfinite(scores)]) > 1 and design.has_scores:
        yield plots.spread_plot(name, scores, metric)
        if not design.is_one_pass:
            yield plots.convergence_plot(name, scores)
    yield from subgroup_plots(summary)
    yield from importance_plots(summary)
    if summary.has_labels and len(rows := mistakes.worst(_WORST_ROWS)):
        places = places_of(store, manifest.lines, rows)
        cells = [("where", places), *mistakes.columns(rows).items(), *_first_cells(store, manifest, rows)]
        caption = "Worth a look for wrong labels." + " Positions count from 0." * (manifest.lines is None)
        yield Table(mistakes.title, caption, list(zip(*([title, *texts] for title, texts in cells), strict=True)))


def time_plots(store: Store, summary: EvaluationSummary) -> Iterator[Plot]:
    name = next((name for metrics in summary.model_metrics().values() for name in metrics), "")
    tables = {model: own for model, run in summary.member_runs().items() if name in (own := read_over_time(store, run))}
    if tables:
        yield plots.time_plot(name, tables, summary.metrics.get(name), summary.percent)


def importance_plots(summary: EvaluationSummary) -> Iterator[Plot]:
    for model in (models := dict.fromkeys(row.model for row in summary.importance)):
        rows = [(row.feature, row) for row in summary.importance if row.model == model]
        caption = f"How much worse it gets with each column shuffled, with {summary.percent} intervals."
        caption += f" The first {_FEATURES} of {len(rows):,} are shown." * (len(rows) > _FEATURES)
        title = f"What {model if len(models) > 1 else 'the model'} depends on"
        yield intervals_plot("importance", title, caption, f"worsening in {rows[0][1].metric}", rows[:_FEATURES], 0)


def subgroup_plots(summary: EvaluationSummary) -> Iterator[Plot]:
    if not (rows := summary.subgroups):
        return
    name, is_one_model = rows[0].metric, len({row.model for row in rows}) == 1
    shown = [(row.value if is_one_model else f"{row.value}: {row.model}", row) for row in rows if row.metric == name]
    overall = summary.metrics[name].estimate if name in summary.metrics else None
    caption = f"{summary.percent} intervals, where a subgroup is large enough."
    caption += " The line is for all rows." * (overall is not None)
    caption += f" The first {MOST_INTERVALS} are shown." * (len(shown) > MOST_INTERVALS)
    yield intervals_plot("subgroups", f"{name} by {rows[0].column}", caption, name, shown[:MOST_INTERVALS], overall)


def methods_sentences(
    store: Store, manifest: Any, members: Mapping[str, EvaluationManifest], verb: str = "evaluated"
) -> Iterator[str]:
    summary: EvaluationSummary = manifest.summary
    design, named = summary.design, [NAMED[m.study.model] for m in members.values() if m.study.model in NAMED]
    yield from opening_sentences(manifest, members, verb, design.scheme_in_full(summary.unit))
    yield from summary.aim_lines()
    yield "The model and its preprocessing were refitted in every resample."
    if summary.stratified:
        yield "Folds were stratified by class."
    if any(model.module != "lightgbm" for model in named):
        yield "Any text features were one-hot encoded."
    if any(model.needs_scaling for model in named):
        yield "For the linear model, missing numbers took the median and numbers were standardised."
    yield design.worded(design.estimation, summary.unit)
    averaged = []
    for member in (member for member in members.values() if member.summary.is_scored):
        pooled = store.read_table(run_path(member.summary.run, "influence.parquet")).column_names
        averaged += [name for name in member.summary.metrics if name not in pooled + member.resampled_metrics]
    if averaged and design.tests_every_row and design.has_scores:
        yield f"For {listing(dict.fromkeys(averaged))}, the estimate and its interval come from the test sets' scores."
    yield from interval_sentences(summary, members)


def interval_sentences(summary: EvaluationSummary, members: Mapping[str, EvaluationManifest]) -> Iterator[str]:
    if repeats := [own.summary.shuffles[0] for own in members.values() if own.summary.shuffles]:
        yield f"Importance is the mean worsening over {counted(repeats[0], 'shuffle')} of a column among held-out rows."
    if summary.interval_for:
        if resampled := dict.fromkeys(name for member in members.values() for name in member.resampled_metrics):
            yield f"For {listing(resampled)}, the standard error is from resampling the held-out predictions."
        yield f"The {summary.percent} intervals are for {summary.interval_for}."


def _first_cells(store: Store, manifest: EvaluationManifest, rows: np.ndarray) -> Iterator[tuple[str, list[str]]]:
    """A table's first columns, which are usually how its owner knows a row."""
    if manifest.snapshot is not None:
        hidden = (manifest.summary.target, *manifest.study.drop)
        names = [name for name in snapshot_columns(store, manifest.snapshot) if name not in hidden][:2]
        for name, cells in read_columns(store, manifest.snapshot, names).take(rows).to_pydict().items():
            yield (
                name,
                [
                    "" if c is None else f"{c:.6g}" if isinstance(c, float) else str(c).removesuffix(" 00:00:00")[:40]
                    for c in cells
                ],
            )
