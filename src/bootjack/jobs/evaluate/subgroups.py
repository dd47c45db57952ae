"""The metrics of each subgroup of rows, from the stored predictions."""

import re
from collections.abc import Iterator, Mapping
from copy import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError
from bootjack.jobs.evaluate.scoring import Scoring
from bootjack.jobs.evaluate.stored import stored_scoring
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.limits import MAX_SUBGROUPS
from bootjack.methods.method import Method, Withheld
from bootjack.metrics.metric import Metric
from bootjack.pipeline.job import Job
from bootjack.store.records import Manifest, RunManifest, Subgroup
from bootjack.store.runs import manifests_of
from bootjack.store.snapshots import read_columns, snapshot_columns
from bootjack.store.store import Store
from bootjack.tables.checks.columns import is_named_as_id
from bootjack.tables.dataset import Dataset
from bootjack.tables.names import find_column

# By model: its run, and the metrics if they are at hand.
type Members = Mapping[str, tuple[RunManifest, Mapping[str, Metric] | None]]

_MOST_PLAIN_NUMBERS, _LEAST_PART = 20, 10
_CODE_NAME = re.compile(r"(?i)(site|code|cent(re|er)|zip|store|region)$")


def subgroups(job: Job) -> Job:
    """The stage, for a study that names a column or leaves out a centre at a time."""
    members = {model: (run.manifest, run.metrics) for model, run in job.runs.items()}
    labels = getattr(job.manifest.study, "by", None) or getattr(next(iter(job.runs.values())), "parts", None)
    return job.with_summary(subgroups=_subgroups(job.store, members, labels)).saved()


def parts_left_out(dataset: Dataset, method: Method, study: Any) -> pd.Series | None:
    """Each row's label, if each test set has a name and is worth a score of its own."""
    role = "cv" if "cv" in dataset.labels else "group" if method.leaves_groups_out else ""
    if role not in dataset.labels or method.count > MAX_SUBGROUPS or dataset.rows < _LEAST_PART * method.count:
        return None
    return dataset.labels[role].astype("category").rename(study.roles()[role])


def with_subgroups(store: Store, manifest: Manifest, column: str) -> Manifest:
    members = {model: (own, None) for model, own in manifests_of(store, manifest).items()}
    return replace(manifest, summary=replace(manifest.summary, subgroups=_subgroups(store, members, column)))


def subgroup_table(store: Store, members: Members, labels: Any) -> pd.DataFrame:
    table = pd.DataFrame(row.model_dump() for row in _subgroups(store, members, labels))
    index = ["metric", "value", "model"][: 2 + (len(members) > 1)]
    return (
        table.set_index(index)[["rows", "estimate", "lower", "upper", "standard_error"]]
        .astype(float)
        .astype({"rows": int})
    )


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


def _subgroups(store: Store, members: Members, labels: Any) -> list[Subgroup]:
    """By metric, then subgroup, then model."""
    rows: list[Subgroup] = []
    for model, (manifest, metrics) in members.items():
        if not isinstance(manifest, EvaluationManifest):
            raise InputError("Subgroups are for evaluations and comparisons.")
        if manifest.summary.is_scored:
            rows += _of_one_model(model, stored_scoring(store, manifest, metrics), _column(store, manifest, labels))
    names, values = (list(dict.fromkeys(getattr(row, key) for row in rows)) for key in ("metric", "value"))
    return sorted(rows, key=lambda row: (names.index(row.metric), values.index(row.value)))


def _column(store: Store, manifest: RunManifest, labels: Any) -> pd.Series:
    """`labels` are a column's name, or its values."""
    if not isinstance(labels, str):
        if np.shape(labels) != (manifest.summary.rows,):
            raise InputError(f"There must be one subgroup label for each of the {manifest.summary.rows:,} rows.")
        return pd.Series(labels).rename(getattr(labels, "name", None) or "subgroup")
    if manifest.snapshot is None:
        raise InputError("This run kept no copy of its table, so give the column's values and not its name.")
    name = find_column(labels, snapshot_columns(store, manifest.snapshot))
    return read_columns(store, manifest.snapshot, [name])[0].to_pandas().rename(name)


def _of_one_model(model: str, scoring: Scoring, column: pd.Series) -> Iterator[Subgroup]:
    for value, rows in subgroup_rows(column).items():
        assessment = scoring.within(rows)
        for metric, evidence in assessment.evidence.items():
            found: dict[str, Any] = {"column": str(column.name), "value": value, "model": model, "metric": metric}
            if np.isfinite(evidence.estimate):
                found["estimate"] = float(evidence.estimate)
                if not isinstance(ends := assessment.interval(metric, scoring.level), Withheld):
                    found |= ends._asdict()
            yield Subgroup(**found, rows=assessment.board.rows_held_out)


def _label(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
