"""Which estimate and interval each method gives for each metric, and what the reader must be told of them."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bootjack.errors import counted, listing, one_line
from bootjack.predictions import Predictions, Target
from bootjack.records import MetricSummary, Note
from bootjack.resampling.schemes import subsample_test_size
from bootjack.stages.metric_choice import jackknife_refusal, reportable
from bootjack.stages.run import Run
from bootjack.statistics.corrected_t import corrected_t, weighted_by_size
from bootjack.statistics.metrics import Metric, RowMetric, SetMetric
from bootjack.statistics.scoreboard import Scoreboard

_FEW_TEST_UNITS = 10


class Estimator:
    def __init__(self, run: Run, predictions: Iterable[Predictions]) -> None:
        self._method, self._level = run.manifest.summary.method, run.study.level
        self._dataset = run.dataset
        self._errors: dict[str, str] = {}
        self._concerns: dict[tuple[str, str], list[str]] = defaultdict(list)  # (code, wording) -> metrics
        self._metrics = {name: guarded(name, metric, self._errors) for name, metric in run.metrics.items()}
        scored = {name: m for name, m in self._metrics.items() if reportable(m, self._method)}
        self._board = Scoreboard(scored, run.dataset.target)
        self._pooled: list[Predictions] = []
        for held in predictions:
            self._board.add(held)
            if self._method == "jackknife":
                self._pooled.append(held)

    def scores(self) -> dict[str, np.ndarray]:
        nothing = [np.nan] * len(self._board.test_sizes)
        return {name: np.array(self._board.scores.get(name, nothing), dtype=float) for name in self._metrics}

    def summarise(self, name: str) -> MetricSummary:
        metric = self._metrics[name]
        if not self._board.test_sizes:
            return MetricSummary()
        if not reportable(metric, self._method):
            self._concerns["jackknife-ranking", jackknife_refusal("{}")].append(name)
            return MetricSummary()
        if self._method == "jackknife":
            # Scores of single rows mislead: their mean turns RMSE into MAE.
            summary = MetricSummary(estimate=_finite(self._pooled_score(metric)))
        else:
            summary = self._from_scores(name, metric)
        if summary.estimate is None and not summary.undefined:
            self._concern("undefined-score", "{} is undefined for these predictions" + self._cause(name), name)
        return summary

    def notes(self) -> list[Note]:
        """Call once every metric has been summarised."""
        notes = [
            Note(code=code, message=wording.replace("{}", listing(names), 1))
            for (code, wording), names in self._concerns.items()
        ]
        if not self._board.test_sizes:
            return notes
        unseen = int((self._board.times_held_out == 0).sum())
        if unseen and self._method != "subsample":
            message = f"{counted(unseen, 'row')} never held out, and so not part of the estimate."
            notes.append(Note(code="never-held-out", message=message))
        tested = subsample_test_size(self._dataset.units)
        if self._method == "subsample" and tested < _FEW_TEST_UNITS:
            size = counted(tested, "row" if self._dataset.groups is None else "group")
            message = f"Each test set has only {size}, so the interval may hold less often than it should."
            notes.append(Note(code="small-test-sets", message=message))
        return notes

    def _from_scores(self, name: str, metric: Metric) -> MetricSummary:
        scores = self._board.defined_scores(name)
        total = len(self._board.test_sizes)
        summary = MetricSummary(
            resample_mean=float(scores.mean()) if len(scores) else None,
            resample_sd=float(scores.std(ddof=1)) if len(scores) > 1 else None,
            undefined=total - len(scores),
        )
        if summary.undefined:
            share = f"{summary.undefined:,} of {counted(total, 'resample')}"
            self._concern("undefined-score", f"{{}} had no value in {share}{self._cause(name)}", name)
        summary.estimate = summary.resample_mean
        if not isinstance(metric, RowMetric):
            return self._with_interval(name, metric, summary, scores) if self._method == "subsample" else summary
        if self._method == "subsample":
            target = self._dataset.target
            if not (metric.averages_classes and target.task == "multiclass" and self._board.lacking_a_class):
                return self._with_interval(name, metric, summary, scores)
            # A split that lacks a class is scored without it, and the rare classes are the hard ones.
            wording = "No interval for {}: some test sets lack a class, so the estimate pools all of them"
            self._concern("class-not-tested", wording, name)
        summary.estimate = _finite(self._board.per_row_estimate(metric))
        return summary

    def _with_interval(self, name: str, metric: Metric, summary: MetricSummary, scores: np.ndarray) -> MetricSummary:
        if len(scores) < 2:
            return summary
        sizes = np.array(self._board.test_sizes)[np.isfinite(self._board.scores[name])]
        if np.ptp(sizes):
            scores = weighted_by_size(scores, sizes)
            summary.estimate = float(scores.mean())
        if np.ptp(scores) <= 1e-14 * np.abs(scores).max():
            wording = "No interval for {}: every split scored the same, which does not show that it is certain"
            self._concern("no-spread", wording, name)
            return summary
        tested = subsample_test_size(self._dataset.units)
        interval = corrected_t(scores, tested / (self._dataset.units - tested), self._level)
        summary.lower, summary.upper = (float(end) for end in np.clip(interval, *metric.bounds))
        return summary

    def _pooled_score(self, metric: Metric) -> float:
        if isinstance(metric, RowMetric):
            return self._board.per_row_estimate(metric)
        assert isinstance(metric, SetMetric)
        order = np.argsort(np.concatenate([held.rows for held in self._pooled]))
        joined: dict[str, Any] = {
            field: np.concatenate([getattr(held, field) for held in self._pooled])[order]
            for field in ("rows", "predicted", "probabilities", "decision")
            if getattr(self._pooled[0], field) is not None
        }
        return metric.score(replace(self._pooled[0], **joined), self._dataset.target)

    def _cause(self, name: str) -> str:
        if name in self._errors:
            return f" ({self._errors[name]})"
        return ", as a class was too rare to be in every test set" if self._board.lacking_a_class else ""

    def _concern(self, code: str, wording: str, name: str) -> None:
        self._concerns[code, wording + "."].append(name)


def guarded(name: str, metric: Metric, errors: dict[str, str]) -> Metric:
    """A user's function that raises on a resample has no value there; the other metrics go on."""
    if not isinstance(metric, SetMetric) or metric.kind is not None:
        return metric
    unguarded: Callable[[Predictions, Target], float] = metric.score

    def score(held: Predictions, target: Target) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return unguarded(held, target)
        except Exception as error:
            errors.setdefault(name, one_line(error, 200))
            return np.nan

    return replace(metric, score=score)


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None
