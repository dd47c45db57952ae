"""Refusing forests, and data, that a variance cannot rightly be taken from."""

from typing import Any

import numpy as np

from bootjack.errors import InputError
from bootjack.forests.members import BAGGERS, FORESTS, Members


def check_resamples(forest: Any) -> None:
    name = type(forest).__name__
    if not isinstance(forest, FORESTS + BAGGERS):
        raise InputError(
            f"{name} is not a RandomForest, ExtraTrees or Bagging estimator; wrap it in BaggingRegressor or "
            "BaggingClassifier."
        )
    takes_all = isinstance(forest, FORESTS) or forest.max_samples is None or repr(forest.max_samples) == "1.0"
    if not forest.bootstrap and takes_all:
        raise InputError(f"This {name} fits every member on all the rows, so it has no variance; set bootstrap=True.")
    if forest.n_estimators < 2:
        raise InputError("A variance needs at least 2 members; raise n_estimators.")


def check_training_data(members: Members, inbag: np.ndarray, X: Any, y: np.ndarray, weighted: bool) -> None:
    """Other rows, or the same in another order, would give plausible wrong numbers. The first tree can tell."""
    undrawn_tail = int(np.flip(inbag.any(axis=0)).argmax())
    if not weighted and undrawn_tail * inbag.sum() / len(y) > 25:
        raise InputError(
            f"The forest never drew the last {undrawn_tail:,} rows; pass only those it was fitted on, or their weights."
        )
    first = members.forest.estimators_[0]
    if not hasattr(first, "tree_"):
        return
    drawn = np.flatnonzero(inbag[0])
    features = X[drawn] if members.of_trees else X[drawn][:, members.forest.estimators_features_[0]]
    leaves = first.tree_.children_left < 0
    landed = np.bincount(first.apply(features), minlength=len(leaves))
    # A little slack, for a transform that rounds differently the second time.
    matches = np.abs(landed - first.tree_.n_node_samples)[leaves].sum() <= 0.01 * len(drawn)
    if members.classes is not None:
        matches &= np.array_equal(np.unique(y), members.classes)
    elif first.criterion != "absolute_error" and first.monotonic_cst is None:
        root_mean = np.average(y[drawn].astype(float), weights=inbag[0, drawn])
        matches &= abs(root_mean - first.tree_.value[0, 0, 0]) <= 1e-6 * np.abs(y).max()
    if not matches:
        raise InputError("X and y are not the rows that this forest was fitted on, in the same order.")
