"""The metrics of each subgroup of rows, from the stored predictions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError
from bootjack.limits import MAX_SUBGROUPS
from bootjack.predictions import Target
from bootjack.records import Manifest, Subgroup
from bootjack.stages.estimates import stored_estimator
from bootjack.stages.metric_choice import find_metrics, guarded, settle_metrics
from bootjack.stages.run import Scorable
from bootjack.statistics.assessment import Withheld
from bootjack.statistics.metrics import METRICS, Metric
from bootjack.statistics.scoreboard import Scoreboard
from bootjack.store.fits import StoredFits
from bootjack.store.ledger import finished_resamples
from bootjack.store.outcomes import read_outcomes
from bootjack.store.runs import run_path
from bootjack.store.snapshots import read_columns, snapshot_columns
from bootjack.store.store import Store
from bootjack.tables.checks.columns import is_named_as_id
from bootjack.tables.dataset import Dataset
from bootjack.tables.names import find_column

_MOST_PLAIN_NUMBERS = 20
_CODE_NAME = re.compile(r"(?i)(site|code|cent(re|er)|zip|store|region)$")


def scorable(store: Store, manifest: Manifest, metrics: Mapping[str, Metric] | None = None) -> Scorable:
    """A stored evaluation, without its model. A metric that was a Python object is left out unless given."""
    if manifest.summary.command == "predict":
        raise InputError("Subgroups are for evaluations and comparisons, not predictions.")
    target, groups = read_outcomes(store, manifest.summary)
    if metrics is None:
        study = manifest.study
        wanted = [name for name in study.metrics if name.lower() in METRICS or ":" in name]
        offered = {"predictions", "scores", "probabilities"}
        found = find_metrics(wanted, study.python_path)
        found = {name: metric for name, metric in found.items() if _scores_alike(store, manifest, target, name, metric)}
        if not found:
            raise InputError("This run's metrics were Python objects, or have changed; call .by() on its result.")
        metrics = settle_metrics(found, target, offered, manifest.summary.method)
    return Scorable(store, manifest, Dataset(None, target, groups), metrics)


def _scores_alike(store: Store, manifest: Manifest, target: Target, name: str, metric: Metric) -> bool:
    """Whether it is the metric that the run had by this name, which a user's own may share with a built-in one."""
    stored = store.read_table(run_path(manifest.summary.run, "scores.parquet"))
    if name not in stored.column_names or metric.kind not in (None, manifest.study.task):
        return False
    board, fits = (
        Scoreboard({name: guarded(name, metric, {})}, target),
        StoredFits(store, manifest.fits, target.classes),
    )
    for entry in finished_resamples(store, manifest.summary):
        held = fits.read(entry.file)
        if (
            metric.needs != "predictions"
            and len(target.classes)
            and held.probabilities is None
            and (held.decision is None or metric.needs == "probabilities")
        ):
            return False
        board.add(held)
    return np.allclose(board.scores[name], stored[name].to_numpy(), rtol=1e-9, atol=0, equal_nan=True)


def stored_column(run: Scorable, name: str) -> pd.Series:
    if run.manifest.snapshot is None:
        raise InputError("This run kept no copy of its table, so give the column's values and not its name.")
    name = find_column(name, snapshot_columns(run.store, run.manifest.snapshot))
    return read_columns(run.store, run.manifest.snapshot, [name])[0].to_pandas().rename(name)


def subgroup_rows(column: pd.Series) -> dict[str, np.ndarray]:
    """Many numbers or dates are cut into quarters, unless they are named as codes."""
    column = column.reset_index(drop=True)
    if types.infer_dtype(column) == "date":
        column = pd.to_datetime(column)
    is_code = is_named_as_id(column.name) or _CODE_NAME.search(str(column.name))
    if column.dtype.kind in "iufmM" and column.nunique() > _MOST_PLAIN_NUMBERS and not is_code:
        # A value that fills a quarter by itself, as 0 often does, is a subgroup of its own.
        is_common = column.map(column.value_counts()) >= column.count() / 4
        ranks = column[~is_common].rank(method="min")
        bins = np.where(is_common, -column.rank(), ((ranks - 1) * 4 // ranks.count()).reindex(column.index))
        parts = sorted((part for _, part in column.groupby(bins)), key=lambda part: part.min())
        found = {" to ".join(dict.fromkeys(map(_label, [p.min(), p.max()]))): p.index.to_numpy() for p in parts}
    elif (count := column.nunique()) > MAX_SUBGROUPS:
        raise InputError(f"{column.name!r} has {count:,} values, and the limit for subgroups is {MAX_SUBGROUPS}.")
    else:
        found = {_label(value): part.index.to_numpy() for value, part in column.groupby(column)}
    return found | ({"(missing)": np.flatnonzero(column.isna())} if column.hasnans else {})


def subgroups(runs: Mapping[str, Scorable], column: pd.Series) -> list[Subgroup]:
    """By metric, then subgroup, then model."""
    rows = [row for model, run in runs.items() for row in _of_one_model(model, run, column)]
    order = {
        key: at
        for at, key in enumerate(dict.fromkeys(key for row in rows for key in [(0, row.metric), (1, row.value)]))
    }
    return sorted(rows, key=lambda row: (order[0, row.metric], order[1, row.value]))


def _of_one_model(model: str, run: Scorable, column: pd.Series) -> Iterator[Subgroup]:
    if len(column) != run.dataset.rows:
        raise InputError(f"There must be one subgroup label for each of the {run.dataset.rows:,} rows.")
    estimator = stored_estimator(run)
    for value, rows in subgroup_rows(column).items():
        assessment = estimator.within(rows)
        for metric, evidence in assessment.evidence.items():
            row = Subgroup(
                column=str(column.name), value=value, rows=assessment.board.rows_held_out, model=model, metric=metric
            )
            if np.isfinite(evidence.estimate):
                row.estimate = float(evidence.estimate)
                if not isinstance(ends := assessment.interval(metric, run.study.level), Withheld):
                    row.lower, row.upper = ends
            yield row


def _label(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
