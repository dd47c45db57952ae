"""Those new rows that came with their outcome: the metrics on them, and how often they were covered."""

from collections.abc import Mapping
from copy import replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.ensembles.description import Description
from bootjack.errors import counted, listing
from bootjack.jobs.predict.summary import Band
from bootjack.methods.assessment import Assessment
from bootjack.methods.kfold import KFold
from bootjack.methods.method import Withheld
from bootjack.metrics.metric import Metric
from bootjack.metrics.own import guarded
from bootjack.notes import Note
from bootjack.store.records import MetricSummary
from bootjack.tables.checks.row_roles import checked_weights
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import TARGETS, Target

_FIFTHS = ("narrowest", "second", "middle", "fourth", "widest")


class Labelled:
    """Gathers them as the new rows go by."""

    def __init__(self, description: Description) -> None:
        self.description, self._target, self._weight, self.rows = description, description.target, description.weight, 0
        self._parts: list[tuple[pd.DataFrame, np.ndarray, np.ndarray]] = []

    def add(self, new: pd.DataFrame, means: np.ndarray, said: np.ndarray) -> None:
        if self._target in new and (known := new[self._target].notna().to_numpy()).any():
            self._parts.append((new.filter([self._target, self._weight])[known], means[known], said[known]))
            self.rows += int(known.sum())

    def gathered(self) -> tuple[Target, Predictions, np.ndarray]:
        """With what was said of each outcome. Classes that were never trained on come last."""
        tables, *rest = zip(*self._parts, strict=True)
        table, (means, said), own = pd.concat(tables), map(np.concatenate, rest), self.description
        rows, labels, classes = np.arange(self.rows), table[self._target], own.labels
        weights = checked_weights(table[self._weight], self.rows) if self._weight in table else None
        if own.classes is None:
            y = labels.to_numpy(dtype=float)
            return Target(y, y, classes, weights=weights), Predictions(rows, means[:, 0]), said
        values = labels.infer_objects().to_numpy()
        if len(unseen := pd.unique(values[~labels.isin(classes).to_numpy()])):
            classes, means, said = (
                np.append(classes, unseen),
                *(np.pad(v, [(0, 0), (0, len(unseen))]) for v in (means, said)),
            )
        target = TARGETS[own.task](values, pd.Index(classes).get_indexer(values), classes, own.positive, weights)
        return target, Predictions(rows, means.argmax(axis=1), means), said


def scored(labelled: Labelled, wanted: Mapping[str, Metric], level: float) -> tuple[dict[str, Any], list[Note]]:
    """Fields of the summary, and notes."""
    if not labelled.rows:
        return {}, []
    (target, held, said), notes, trained = labelled.gathered(), [], len(labelled.description.labels)
    if len(unseen := target.classes[trained:]):
        rows = counted(int((target.truth >= trained).sum()), "new row")
        message = f"{rows} of a class never trained on ({listing(unseen, 4)}) count as wrong."
        notes.append(Note(code="unseen-class", message=message))
    failures: dict[str, str] = {}
    guards, metrics = {name: guarded(name, metric, failures) for name, metric in wanted.items()}, {}
    # One test set is like one pass of cross-validation, whose widening also allows for the training rows' luck.
    assessment = Assessment(guards, target, KFold(labelled.rows, 1), lambda: [held])
    for name, [score] in assessment.board.scores.items():
        metrics[name] = MetricSummary(estimate=score if np.isfinite(score) else None)
        if not np.isfinite(score):
            cause = f" ({failures[name]})" if name in failures else ""
            notes.append(Note(code="undefined-score", message=f"{name} is undefined on the new rows{cause}."))
        elif not labelled.description.is_grouped:  # the new rows' groups are not known
            interval = assessment.interval(name, level)
            if not isinstance(interval, Withheld):
                metrics[name] = replace(metrics[name], **interval._asdict())
    bands = coverage_bands(said, target.truth, target.classes)
    coverage = sum(band.rows * band.coverage for band in bands) / labelled.rows
    found = {"labelled_rows": labelled.rows, "metrics": metrics, "outcome_coverage": coverage}
    return found | {"coverage": bands, "coverage_of": "new rows"}, notes


def coverage_bands(said: np.ndarray, truth: np.ndarray, classes: np.ndarray) -> list[Band]:
    """By fifths of the intervals' width, or by the true class."""
    if len(classes):
        sizes, holds = said.sum(axis=1), said[np.arange(len(truth)), truth]
        parts = {str(label): np.flatnonzero(truth == k) for k, label in enumerate(classes)}
    else:
        sizes, holds = said[:, 1] - said[:, 0], (said[:, 0] <= truth) & (truth <= said[:, 1])
        # Equal widths are shuffled, so that a sorted table cannot make a pattern of them.
        order = np.lexsort([np.random.default_rng(0).random(len(sizes)), sizes])
        parts = dict(zip(_FIFTHS, np.array_split(order, len(_FIFTHS)), strict=True))
    return [
        Band(
            of=name,
            rows=len(rows),
            coverage=holds[rows].mean(),
            size=sizes[rows].mean() if np.isfinite(sizes).all() else None,
        )
        for name, rows in parts.items()
        if len(rows)
    ]
