"""One model's held-out predictions, turned by a method into evidence and intervals for each metric."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bootjack.methods.method import Method, Withheld
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits
from bootjack.metrics.metric import Metric
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.statistics.intervals import StandardError
from bootjack.targets.target import Target

# Below these, no method's interval held in the coverage study.
_FEWEST_UNITS, _FEWEST_EVENTS = 15, 5


class Interval(NamedTuple):
    lower: float
    upper: float
    standard_error: float


class Assessment:
    """`counts` are how often each fit trained on each row. If the fits predict only some rows, those are `scope`.

    `doubts` are further errors, where a setting was chosen; `optimism` is what the choice added to the plain scores.
    """

    def __init__(
        self,
        metrics: Mapping[str, Metric],
        target: Target,
        method: Method,
        fits: Fits,
        counts: Iterable[np.ndarray] = (),
        scope: np.ndarray | None = None,
        extras: Fits = tuple,
        doubts: Mapping[str, float] = frozendict(),
        optimism: Mapping[str, float] = frozendict(),
    ) -> None:
        self.metrics, self.method, self._doubts = metrics, method, doubts
        self.board = Scoreboard(metrics, target, fits(), method.groups, method.pools_pairs, method.ranks_within_groups)
        rows = np.arange(len(target.truth)) if scope is None else scope
        self.cases = Cases(
            self.board, rows[self.board.times_held_out[rows] > 0] if method.rests_on_tested_rows else rows
        )
        self.evidence = method.corrected(method.evidence(self.cases, fits, counts), self.cases, fits, extras)
        for name in optimism.keys() & metrics.keys():
            found = self.evidence[name]
            estimate = float(np.clip(found.estimate - optimism[name] * method.carried(found), *metrics[name].bounds))
            self.evidence[name] = replace(
                found, estimate=estimate, correction=found.correction + estimate - found.estimate
            )

    def interval(self, name: str, level: float) -> Interval | Withheld:
        metric, found = self.metrics[name], self.evidence[name]
        if isinstance(error := self._error(name, found), Withheld):
            return error
        sign, metric = (1, metric) if metric.negation_of is None else (-1, metric.negation_of)
        ends = self.method.ends(metric, estimate := sign * found.estimate, error, level, self.cases.trials(metric))
        if isinstance(ends, Withheld):
            return ends
        lower, upper = np.clip(ends, *metric.bounds)
        if metric.worst_loss:
            upper = estimate + np.hypot(upper - estimate, self.cases.unseen_blunder(metric))
        if lower == upper:
            return Withheld("no-spread", "every held-out loss was the same, which says nothing of how far it may vary")
        lower, upper = sorted([sign * lower, sign * upper])
        return Interval(float(lower), float(upper), error.value)

    def paired(
        self, other: Assessment, name: str, is_same_model: bool, mirrored: bool = False
    ) -> tuple[float, StandardError | None]:
        """This model's estimate less another's on the same resamples, and its error if one can be given.

        `mirrored` first moves the other's to the far side of the metric's ideal.
        """
        metric, theirs = self.metrics[name], other.evidence[name]
        gap = self.evidence[name] - (theirs.mirrored(metric.ideal or 0) if mirrored else theirs)
        # What rules out an interval, or widens it, can lie with either model.
        own, others = self._error(name, gap), other._error(name, gap)
        if isinstance(own, Withheld) or isinstance(others, Withheld):
            return gap.estimate, None
        error, span = max(own, others), metric.bounds[1] - metric.bounds[0]
        spread = error.value if gap.influence is None else np.abs(gap.influence).max()
        if spread < 1e-12 and np.isfinite(span) and not is_same_model:
            # Two models that never disagreed may yet; this gives about the rule of three.
            error = error._replace(value=max(error.value, 2 * span / self.cases.trials(metric)))
        return gap.estimate, error

    def _error(self, name: str, evidence: Evidence) -> StandardError | Withheld:
        metric, method, cases = self.metrics[name], self.method, self.cases
        if withheld := method.withheld(evidence):
            return withheld
        if metric.no_interval:
            return Withheld("no-interval", metric.no_interval)
        if cases.count() < _FEWEST_UNITS:
            return Withheld("too-few-units", f"it needs at least {_FEWEST_UNITS} {cases.name}")
        if cases.events(metric) < _FEWEST_EVENTS:
            return Withheld("too-few-events", f"it needs at least {_FEWEST_EVENTS} {cases.name} of the rarer class")
        if cases.calls(metric) < _FEWEST_EVENTS:
            called = getattr(metric, "of_calls", None)
            return Withheld("too-few-events", f"the model must call at least {_FEWEST_EVENTS} {cases.name} {called}")
        if not (evidence.is_pooled and metric.pooling) and (reason := method.coarseness(metric, cases)):
            return Withheld("small-test-sets", reason)
        if not np.isfinite(evidence.estimate) or (error := method.standard_error(metric, evidence)) is None:
            return Withheld("no-interval", "too few resamples gave it a score")
        error = error._replace(value=float(np.hypot(error.value, np.nan_to_num(self._doubts.get(name, 0)))))
        if evidence.replicates is not None:  # which cannot show how few rows the variance hangs on
            return error._replace(degrees=min(error.degrees, cases.count() / 3))
        if evidence.influence is None:
            return error
        return error._replace(value=float(np.sqrt(error.value**2 + cases.unseen_variance(metric))))
