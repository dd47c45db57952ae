"""Calibrating a user's fitted forest on the rows that it was fitted on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bootjack.ensembles.members import Members, on_threads
from bootjack.ensembles.outcomes import Outcomes, calibrated
from bootjack.ensembles.subsets import Pair, Subset, check_enough_groups, draw_folds, draw_pairs
from bootjack.ensembles.variances import POOLED_MEMBERS, POOLED_UNITS, OutOfBag, inbag_matrix, measure_ratio
from bootjack.ensembles.votes import calibration_rows, seldom_out, with_folds
from bootjack.errors import InputError, one_line
from bootjack.models.preparation import take_rows
from bootjack.statistics.jackknife_variance import VarianceForm, unequal_chances
from bootjack.statistics.variance_ratio import Ratio

# Below this, fits are mostly Python, and threads only get in each other's way.
_CELLS_FOR_THREADS = 10_000
_MEMBERS_AT_ONCE, _MEMBERS_CHECKED = 50, 26


@dataclass
class Training:
    members: Members
    X: Any  # as the forest takes it
    y: np.ndarray
    arguments: dict[str, Any]  # of the forest's fit
    groups: np.ndarray | None
    seed: int

    @cached_property
    def some_counts(self) -> np.ndarray:
        """Of enough members to check the rows by. Drawing all again would take as long as predicting does."""
        return self._counts(_MEMBERS_CHECKED)

    def variance_basis(self, method: str) -> VarianceForm | Ratio:
        replace, groups = self.members.forest.bootstrap, self.groups
        if method == "auto":
            return self._ratio()
        inbag = self._counts(len(self.members))
        if groups is None:
            return VarianceForm(inbag, method, replace)
        if not replace:
            raise InputError(f"With groups, {method} needs bootstrap=True; use auto.")
        # A group's influence is the sum of its rows'.
        return VarianceForm(np.array([np.bincount(groups, weights=counts) for counts in inbag]), method, True)

    def outcomes(self) -> Outcomes:
        members, classes = self.members, len(self.members.classes)
        truth = np.searchsorted(members.classes, self.y) if classes else self.y.astype(float)
        strata, weights = truth if classes else np.zeros(len(truth), dtype=int), self.arguments.get("sample_weight")
        rows = calibration_rows(strata, classes, weights if hasattr(weights, "__len__") else None)
        if self.groups is None:
            inbag = inbag_matrix(own[rows] for own in members.counts(len(truth)))
            wanted = seldom_out(rows, (inbag == 0).sum(axis=0), len(members), strata)
        else:  # the forest drew rows, so it has left hardly any group out
            inbag, wanted = np.empty((0, 0)), rows
        folds = draw_folds(self.seed, strata, self.groups, wanted, len(members), _MEMBERS_AT_ONCE // 2)
        out_of_bag = ((rows, *own) for own in self._out_of_bag(take_rows(self.X, rows), inbag))
        blocks = with_folds(out_of_bag, on_threads(self._fit_fold, folds, self._threads))
        return calibrated(self.X, truth, classes, self.groups, rows, blocks, self.seed, members.threads).outcomes

    def _ratio(self) -> Ratio:
        check_enough_groups(self.groups)
        units = len(self.y) if self.groups is None else int(self.groups.max()) + 1
        pairs = draw_pairs(self.seed, len(self.y), self.groups, of_trees=True)
        fitted = [pair for pair in on_threads(self._fit_pair, pairs, self._threads) if pair is not None]
        # The forest's own counts know nothing of groups.
        inbag = self._counts(POOLED_MEMBERS) if self.groups is None and units <= POOLED_UNITS else np.empty((0, 0))
        out_of_bag = self._out_of_bag(self.X, inbag)
        return measure_ratio(fitted, units, out_of_bag, lambda count: inbag[:count], self.members.forest.bootstrap)

    def _fit_pair(self, pair: Pair) -> np.ndarray | None:
        try:
            return np.concatenate([self._fit(half) for half in pair])
        except ValueError:  # a half can be too small for the model, or hold one class
            return None

    def _fit_fold(self, fold: Subset) -> tuple[np.ndarray, np.ndarray]:
        try:
            return fold.held_out, self._fit(fold)
        except ValueError as error:
            raise InputError(f"The forest cannot be fitted on a fold to calibrate it ({one_line(error)}).") from error

    def _fit(self, subset: Subset) -> np.ndarray:
        return self.members.fit_subset(subset, self.X, self.y, int(self.some_counts[0].sum()), self._weighed)

    @cached_property
    def _weighed(self) -> dict[str, Any]:
        """The arguments of its fit. A frozen forest's weights show in its counts."""
        is_told = "sample_weight" in self.arguments or getattr(self.members.forest, "class_weight", None) is not None
        if is_told or unequal_chances(self.some_counts) is None:
            return self.arguments
        return self.arguments | {"sample_weight": self._counts(len(self.members)).mean(axis=0)}

    @property
    def _threads(self) -> int:
        return (
            self.members.threads if self.members.of_trees and len(self.y) * self.X.shape[1] >= _CELLS_FOR_THREADS else 1
        )

    def _counts(self, members: int) -> np.ndarray:
        return inbag_matrix(self.members.counts(len(self.y), members))

    def _out_of_bag(self, X: Any, inbag: np.ndarray) -> OutOfBag:
        for first in range(0, len(inbag), _MEMBERS_AT_ONCE):
            mask = inbag[first : first + _MEMBERS_AT_ONCE] == 0
            yield self.members.predict(X, mask, first), mask


@dataclass
class WhenAsked:
    """Outcomes are calibrated at their first use, as many want only variances. The rows are then let go."""

    source: Training | Outcomes

    def __call__(self) -> Outcomes:
        if isinstance(source := self.source, Training):
            source = self.source = source.outcomes()
        return source
