"""The standard error that each method gives an estimate, or a difference between two."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bootjack.statistics.evidence import Evidence

CROSS_VALIDATION = ("repeated-kfold", "kfold", "jackknife")
# Held-out losses are treated as independent, but each row also shapes the fits that score the others.
# Their variance is inflated to make up for that: least for a stable model, and most for an unstable one.
LEAST_INFLATION, MOST_INFLATION = 1.3, 2.2
FEWEST_DEGREES = 8


@dataclass(frozen=True)
class Design:
    method: str
    units: int  # rows, or groups
    groups: np.ndarray | None
    test_units: float  # in one test set
    resamples: np.ndarray  # the numbers of those that finished
    splits_per_half: int = 0  # for conservative z

    @property
    def times_held_out(self) -> float:
        return len(self.resamples) * self.test_units / self.units

    def by_unit(self, by_row: np.ndarray) -> np.ndarray:
        return by_row if self.groups is None else np.bincount(self.groups, by_row)


class StandardError(NamedTuple):
    value: float
    degrees: float  # of freedom


def standard_error(evidence: Evidence, design: Design) -> StandardError | None:
    scores = evidence.scores[np.isfinite(evidence.scores)]
    if design.method == "conservative-z":
        return _conservative_z(evidence.scores, design)
    if evidence.influence is not None and design.method in CROSS_VALIDATION:
        influence = design.by_unit(evidence.influence)
        wald = (influence**2).sum() * len(influence) / (len(influence) - 1)
        return StandardError(_inflated(wald, evidence, design), _degrees(influence))
    if evidence.replicates is not None:
        defined = evidence.replicates[np.isfinite(evidence.replicates)]
        if len(defined) < 0.9 * len(evidence.replicates):
            return None
        wald = defined.var(ddof=1) * design.units / (design.units - 1)
        return StandardError(_inflated(wald, evidence, design), len(defined) - 1)
    if evidence.influence is not None and design.method == "bootstrap":
        return _bootstrap(evidence, design)
    if len(scores) < 2 or design.method in ("jackknife", "rolling"):
        return None
    if design.method == "bootstrap":
        # One out-of-bag score rests on 37% of the rows, so their spread errs wide for a mean over all.
        return StandardError(float(scores.std(ddof=1)), len(scores) - 1)
    return _corrected_t(scores, design.test_units / (design.units - design.test_units))


def monte_carlo_error(evidence: Evidence, design: Design) -> float | None:
    """How far the estimate would move with other resamples of the same table."""
    scores = evidence.scores[np.isfinite(evidence.scores)]
    if design.method == "conservative-z":
        scores = evidence.scores[np.isfinite(evidence.scores) & (design.resamples < design.splits_per_half)]
    if design.method in ("kfold", "jackknife", "rolling"):
        return None  # each row is held out once, so there is no second draw to compare with
    if evidence.residuals is None:
        return float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else None
    # A row's mean has used up one of the times that it was held out.
    times = design.times_held_out
    total = (evidence.residuals**2).sum()
    return float(np.sqrt(total * times / (times - 1))) if times > 1.5 and np.isfinite(total) else None


def _corrected_t(scores: np.ndarray, test_to_train: float) -> StandardError:
    """Nadeau and Bengio (2003). Splits share rows, so more of them cannot bring the error to 0."""
    return StandardError(float(scores.std(ddof=1) * np.sqrt(1 / len(scores) + test_to_train)), len(scores) - 1)


def _conservative_z(scores: np.ndarray, design: Design) -> StandardError | None:
    """Nadeau and Bengio (2003): the gap between disjoint halves of the table. It errs wide."""
    defined = np.isfinite(scores)
    # Set 0 is the splits of the whole table; the sets after it are the halves, two by two.
    sets = design.resamples[defined] // design.splits_per_half
    size = (int(sets.max(initial=0)) + 1) // 2 * 2 + 1
    counts, sums = np.bincount(sets, minlength=size)[1:], np.bincount(sets, scores[defined], size)[1:]
    whole_pairs = counts.reshape(-1, 2).all(axis=1)
    if whole_pairs.sum() < 2:
        return None
    gaps = np.diff((sums / np.maximum(counts, 1)).reshape(-1, 2)[whole_pairs])
    return StandardError(float(np.sqrt((gaps**2).mean() / 2)), np.inf)


def _inflated(wald: float, evidence: Evidence, design: Design) -> float:
    """Wald's, inflated by how much the estimate moves between repeats. With a single repeat, that is unknown."""
    variance = MOST_INFLATION * wald
    if (monte_carlo := monte_carlo_error(evidence, design)) is not None:
        variance = min(variance, LEAST_INFLATION * wald + 2 * design.times_held_out * monte_carlo**2)
    return float(np.sqrt(variance))


def _bootstrap(evidence: Evidence, design: Design) -> StandardError | None:
    """Efron and Tibshirani (1997), less the part that is due to the finite number of resamples."""
    assert evidence.influence is not None and evidence.drift is not None and evidence.residuals is not None
    if len(evidence.residuals) < 2:
        return None
    influence = design.by_unit(evidence.influence)
    # The rows of a group share one count, and so one drift.
    drift = design.by_unit(evidence.drift) / design.by_unit(np.ones(len(evidence.drift)))
    monte_carlo = len(evidence.residuals) * evidence.residuals.var(ddof=1)
    corrected = ((influence + drift) ** 2).sum() - design.units * monte_carlo
    return StandardError(float(np.sqrt(max(corrected, (influence**2).sum()) + monte_carlo)), _degrees(influence))


def _degrees(influence: np.ndarray) -> float:
    """Satterthwaite's degrees of freedom: few when the variance hangs on a few rows."""
    units, squares = len(influence), (influence**2).sum()
    unevenness = ((influence**2 / squares) ** 2).sum() - 1 / units if squares else 0
    return float(np.clip(2 / max(unevenness, 1e-12), min(FEWEST_DEGREES, units - 1), units - 1))
