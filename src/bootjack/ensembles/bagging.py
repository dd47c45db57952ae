"""Fitting members on bootjack's own resamples: a forest's trees, or whole copies of any other model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

from bootjack.ensembles.members import Members, outputs_of
from bootjack.ensembles.own_members import whole_member
from bootjack.ensembles.subsets import Subset, leaf_sizes
from bootjack.errors import InputError, one_line
from bootjack.models.coding import NumericTable
from bootjack.models.fitting import Fitter
from bootjack.models.preparation import Preparation
from bootjack.models.resolve import Model
from bootjack.models.trained import Trained
from bootjack.resampling.seeds import row_generator
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

Remarks = dict[str, list[str]]
Draws = Iterable[tuple[np.ndarray, int]]  # for each member: how often it drew each row, and its seed
_TRIAL_ROWS = 200


class Bagger(ABC):
    """Its table holds the training rows, and then the new ones."""

    estimator: Any  # what identifies its fits
    suits_threads: bool
    preparation: Preparation | None = None  # if its members share one

    def __init__(self, target: Target, groups: np.ndarray | None) -> None:
        self._target, self._groups = target, groups

    @abstractmethod
    def fit(
        self, rows: np.ndarray, draws: Draws, test: np.ndarray, remarks: Remarks, kept: list[Any] | None = None
    ) -> Iterator[np.ndarray]:
        """(test rows, outputs) for each member, fitted on its draw of `rows`. The members are added to `kept`."""

    def chances(self, rows: np.ndarray) -> np.ndarray | None:
        """Each row's chance in a draw, unless all are equal."""
        return None

    def draw(self, rows: np.ndarray, members: int, seed: int) -> Iterator[np.ndarray]:
        """Bootstrap counts for `rows`, of whole groups if there are any."""
        unit_of = np.unique(rows if self._groups is None else self._groups[rows], return_inverse=True)[1]
        units, chances = int(unit_of.max()) + 1, self.chances(rows)
        for member in range(members):
            yield np.bincount(row_generator(seed, member).choice(units, units, p=chances), minlength=units)[unit_of]

    def fit_subset(self, subset: Subset, remarks: Remarks) -> np.ndarray:
        drawn = self.draw(subset.rows, subset.members, subset.seed)
        draws = ((counts, subset.seed + 1000 * member) for member, counts in enumerate(drawn))
        return np.array(list(self.fit(subset.rows, draws, subset.held_out, remarks)))


class WholeModels(Bagger):
    def __init__(self, model: Model, X: pd.DataFrame, target: Target, groups: np.ndarray | None) -> None:
        super().__init__(target, groups)
        self._fitter = Fitter(model, X, target, groups)
        self.estimator, self.suits_threads = self._fitter.estimator, self._fitter.suits_threads

    def fit(
        self, rows: np.ndarray, draws: Draws, test: np.ndarray, remarks: Remarks, kept: list[Any] | None = None
    ) -> Iterator[np.ndarray]:
        def used(trained: Trained) -> tuple[Predictions, Trained]:
            return trained.predict(test), trained

        for counts, seed in draws:
            # A fixed random_state is part of the model, so members then differ by their rows alone.
            held, trained = self._fitter.fit_and(used, rows.repeat(counts), seed, to_keep=kept is not None)
            if kept is not None:
                kept.append(whole_member(trained))
            remarks |= held.remarks
            yield self._target.fitted_values(held)


class Trees(Bagger):
    """A member is the forest with one tree, or that tree by itself where this is shown to be the same."""

    def __init__(self, model: Model, X: pd.DataFrame, target: Target, groups: np.ndarray | None) -> None:
        super().__init__(target, groups)
        forest, rows = clone(model.estimator), np.arange(len(target.truth))
        if forest.max_samples is not None:
            raise InputError("predict draws a full bootstrap resample for each tree, so it cannot take max_samples.")
        if not isinstance(forest.random_state, int | None):
            raise InputError("The forest's random_state must be a whole number or None.")
        self._class_weight, self._offset = forest.class_weight, forest.random_state or 0
        self._per_draw = forest.bootstrap and self._class_weight == "balanced_subsample"
        # A forest that bootstraps draws its rows by their weight, where any other weighs them.
        is_weighted = target.weights is not None or (self._class_weight is not None and not self._per_draw)
        self._draws_by_weight = forest.bootstrap and is_weighted
        # One-hot encoding learns only which categories exist, so the trees can share it.
        numeric = NumericTable.of(X, forest, by_type=not model.named)
        self.preparation = Preparation.learnt(numeric, rows, False, False, forest)
        self._X = self.preparation.of_rows(numeric, np.arange(len(X))).astype(np.float32, copy=False)
        self._has_gaps, self.suits_threads = not np.isfinite(self._X).all(), len(rows) >= 500
        forest.set_params(n_estimators=1, bootstrap=False, oob_score=False, n_jobs=None, verbose=0, random_state=0)
        forest.class_weight = None
        try:
            self._weights(rows)
            member = self._simplest_member(forest, rows)
        except (TypeError, ValueError) as error:
            raise InputError(f"The forest cannot be fitted: {one_line(error, 300)}") from error
        self._type, self._params = type(member), member.get_params()
        self._is_tree = member is not forest
        # The number of trees is left out, so that asking for more reuses those already fitted.
        by_class = self._class_weight, self._per_draw, self._draws_by_weight, self._draws_by_weight and groups is None
        self.estimator = self._type, self._params, self._offset, by_class

    def chances(self, rows: np.ndarray) -> np.ndarray | None:
        if not self._draws_by_weight or self._groups is not None:
            return None
        weights = self._weights(rows)
        return weights / weights.sum()

    def fit(
        self, rows: np.ndarray, draws: Draws, test: np.ndarray, remarks: Remarks, kept: list[Any] | None = None
    ) -> Iterator[np.ndarray]:
        params, y, new = self._params, self._target.truth[rows], self._X[test]
        X, weights = self._X[: len(rows)], self._weights(rows)
        if len(rows) < len(self._target.truth):
            X, params = self._X[rows], params | leaf_sizes(params, len(rows), len(self._target.truth))
        checking, predicting = ({"check_input": own} if self._is_tree else {} for own in (self._has_gaps, False))
        for counts, seed in draws:
            if self._draws_by_weight and self._groups is not None:
                # Groups are drawn evenly, so the forest's own draw is made within them.
                chances, drawn = weights * (counts > 0), np.count_nonzero(counts)
                counts = counts * np.random.default_rng(seed).multinomial(drawn, chances / chances.sum())
            if self._per_draw:
                counts = counts * compute_sample_weight("balanced", y, indices=np.arange(len(y)).repeat(counts))
            member = self._type(**params | {"random_state": (seed + self._offset) % 2**32})
            # Counts go in as weights, as in scikit-learn's own forests.
            member.fit(X, y, sample_weight=counts * (1 if self._draws_by_weight else weights), **checking)
            if kept is not None:
                kept.append(member)
            yield outputs_of(member, new, len(self._target.classes), **predicting)

    def _simplest_member(self, forest: Any, rows: np.ndarray) -> Any:
        """Tries both on a few rows, which also has the forest check its parameters and the whole table."""
        X, y, classes = self._X[: len(rows)], self._target.truth, len(self._target.classes)
        few = rows[:: 1 + len(rows) // _TRIAL_ROWS]
        weights = np.bincount(few, minlength=len(rows))
        trial = clone(forest).fit(X, y, sample_weight=weights)
        members = Members.of(trial, X[few])
        if not members.direct:
            return forest
        tree = clone(trial.estimators_[0]).fit(X, y, sample_weight=weights)
        alike = np.array_equal(outputs_of(tree, self._X, classes), outputs_of(trial, self._X, classes))
        return tree if alike else forest

    def _weights(self, rows: np.ndarray) -> np.ndarray:
        """Each row's own, times its class's."""
        own, y = self._target.weights_of(rows), self._target.truth[rows]
        if self._class_weight is None or self._per_draw:
            return own
        if not isinstance(self._class_weight, str):
            # Of the whole table, as a subset may lack a class that it names.
            return own * compute_sample_weight(self._class_weight, self._target.values)[rows]
        weight, (present, at) = self._class_weight.removesuffix("_subsample"), np.unique(y, return_inverse=True)
        return own * np.nan_to_num(compute_class_weight(weight, classes=present, y=y, sample_weight=own), posinf=0)[at]
