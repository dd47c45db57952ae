"""One model's held-out predictions, turned into evidence and intervals for each metric."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from bootjack.predictions import Target
from bootjack.statistics import parts
from bootjack.statistics.cases import Cases
from bootjack.statistics.evidence import Evidence, Fits, mean_of_scores, pooled
from bootjack.statistics.interval_shapes import shaped, symmetric
from bootjack.statistics.metrics import Metric, RowMetric, SetMetric
from bootjack.statistics.scoreboard import Scoreboard
from bootjack.statistics.standard_errors import CROSS_VALIDATION, MOST_INFLATION, Design, StandardError, standard_error

# Below these, no method's interval held in the coverage study.
FEWEST_UNITS, FEWEST_EVENTS = 15, 5
# Scores of single test sets are too coarse for an interval below these.
FEWEST_TESTED, FEWEST_TESTED_EVENTS = 10, 5
_CERTAIN_ROWS = 2


class Withheld(NamedTuple):
    code: str
    reason: str


class Assessment:
    """`fits` gives the finished fits, in the order of `design.resamples`, each time it is called.

    If they hold the predictions of only some rows, those are `scope`.
    """

    def __init__(
        self,
        metrics: Mapping[str, Metric],
        target: Target,
        design: Design,
        fits: Callable[[], Fits],
        scope: np.ndarray | None = None,
    ) -> None:
        self.design, self.target, method = design, target, design.method
        self.board = board = Scoreboard(
            metrics, target, method in ("repeated-kfold", "kfold", "rolling"), design.groups
        )
        for held, _ in fits():
            board.add(held)
        self.cases = Cases(board, design.groups, np.arange(len(target.truth)) if scope is None else scope)
        self.evidence = {name: mean_of_scores(board, name, by_size=method != "bootstrap") for name in metrics}
        if method == "conservative-z":
            for name, found in self.evidence.items():
                found.scores = np.array(board.scores[name])
                of_whole = np.isfinite(found.scores) & (design.resamples < design.splits_per_half)
                sizes = np.array(board.test_weights)[of_whole]
                found.estimate = float(np.average(found.scores[of_whole], weights=sizes)) if sizes.any() else np.nan
        if method in ("subsample", "conservative-z"):
            self._pool_where_coarse(fits)
        else:
            self.evidence |= pooled(board, fits, method, design.groups)

    def interval(self, name: str, level: float) -> tuple[float, float] | Withheld:
        metric, found = self.board.metrics[name], self.evidence[name]
        error = self.error(name, found)
        if isinstance(error, Withheld):
            return error
        if self.design.method in ("subsample", "conservative-z") and error.value > 1e-14 * abs(found.estimate):
            ends = symmetric(found.estimate, error, level)
        else:
            ends = shaped(metric, found.estimate, error, level, self.cases.trials(metric))
        lower, upper = np.clip(ends, *metric.bounds)
        if isinstance(metric, RowMetric) and metric.parts is parts.log_loss:
            upper = found.estimate + np.hypot(upper - found.estimate, self._unseen_blunder())
        if self.design.method == "subsample" and isinstance(metric, SetMetric) and metric.of_pairs and upper < 0.5:
            reason = "corrected t often calls a model with no skill worse than chance; the method auto gives one"
            return Withheld("no-interval", reason)
        if lower == upper:
            return Withheld("no-spread", "every held-out loss was the same, which says nothing of how far it may vary")
        return float(lower), float(upper)

    def error(self, name: str, evidence: Evidence) -> StandardError | Withheld:
        """The standard error of this metric's evidence, or of its difference from another model's."""
        metric, design, cases = self.board.metrics[name], self.design, self.cases
        if design.method == "rolling":
            return Withheld("no-interval", "the future need not be like the past, so none can be trusted")
        if cases.count() < FEWEST_UNITS:
            return Withheld("too-few-units", f"it needs at least {FEWEST_UNITS} {cases.name}")
        if cases.events(metric) < FEWEST_EVENTS:
            return Withheld("too-few-events", f"it needs at least {FEWEST_EVENTS} {cases.name} of the rarer class")
        if cases.calls(metric) < FEWEST_EVENTS:
            return Withheld("too-few-events", f"the model must call at least {FEWEST_EVENTS} {cases.name} positive")
        if not evidence.is_pooled and (reason := self._scores_too_coarse(name)):
            return Withheld("small-test-sets", reason)
        if not np.isfinite(evidence.estimate) or (error := standard_error(evidence, design)) is None:
            return Withheld("no-interval", "too few resamples gave it a score")
        if evidence.replicates is not None:  # which cannot show how few rows the variance hangs on
            return error._replace(degrees=min(error.degrees, cases.count() / 3))
        if evidence.influence is None:
            return error
        variance = error.value**2 + cases.unseen_variance(metric)
        if design.method == "bootstrap" and metric.needs == "probabilities":
            # With little signal, a table that looks predictable both flatters the estimate and misleads the fit.
            variance = max(variance, MOST_INFLATION * (design.by_unit(evidence.influence) ** 2).sum())
        return error._replace(value=float(np.sqrt(variance)))

    def _unseen_blunder(self) -> float:
        """A forest that is certain and wrong loses 36 on one row. The table may just not have shown such a row."""
        board = self.board
        certain_rows = board.certain_calls / board.calls * board.rows_held_out
        return min(1, certain_rows / _CERTAIN_ROWS) * parts.WORST_LOG_LOSS / board.rows_held_out

    def _scores_too_coarse(self, name: str) -> str | None:
        metric, design, unit = self.board.metrics[name], self.design, self.cases.name
        pools = isinstance(metric, RowMetric) or (isinstance(metric, SetMetric) and metric.of_pairs)
        if isinstance(metric, SetMetric) and metric.of_passes and design.method != "bootstrap":
            return "its score on a single test set runs high; the method auto gives one"
        auto_pools = pools or (isinstance(metric, SetMetric) and not metric.ranks)
        advice = "; the method auto gives one" if auto_pools and design.method not in CROSS_VALIDATION else ""
        # A share holds up on small test sets, unless it is of pairs that mostly lie within one group.
        is_share = np.isfinite(metric.bounds).all() and (isinstance(metric, RowMetric) or design.groups is None)
        tested = design.test_units * len(self.cases.rows) / len(self.target.truth)
        if tested < FEWEST_TESTED and not (pools and is_share):
            return f"each test set has under {FEWEST_TESTED} {unit}{advice or '; the method bootstrap has larger ones'}"
        if isinstance(metric, RowMetric) and not is_share and tested < FEWEST_TESTED * self.cases.heaviest():
            return f"each test set weighs less than {FEWEST_TESTED} of the heaviest rows{advice}"
        fewest_events = 2 if pools else FEWEST_TESTED_EVENTS
        events = self.cases.events(metric) * design.test_units / design.units
        if (metric.by_class and events < fewest_events) or self._misses_classes(name):
            return f"test sets have too few {unit} of the rarer class{advice}"
        return None

    def _misses_classes(self, name: str) -> bool:
        return self.board.metrics[name].by_class and self.target.task == "multiclass" and self.board.lacking_a_class > 0

    def _pool_where_coarse(self, fits: Callable[[], Fits]) -> None:
        """A mean of scores is biased when test sets are tiny or lack a class; the splits are then pooled instead."""
        design, metrics = self.design, self.board.metrics
        coarse = {name: m for name, m in metrics.items() if self._scores_too_coarse(name)}
        if coarse:
            board = Scoreboard(coarse, self.target, pool_pairs=True, groups=design.groups)

            def of_whole_table() -> Fits:
                numbered = zip(design.resamples, fits(), strict=True)
                return (fit for k, fit in numbered if design.method == "subsample" or k < design.splits_per_half)

            for held, _ in of_whole_table():
                board.add(held)
            for name, found in (
                pooled(board, of_whole_table, design.method, design.groups).items() if board.calls else []
            ):
                self.evidence[name].estimate = found.estimate
