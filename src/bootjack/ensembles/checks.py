"""Refusing forests, and data, that a variance cannot rightly be taken from."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.validation import has_fit_parameter

from bootjack.ensembles.members import BAGGERS, Members, outputs_of
from bootjack.errors import InputError
from bootjack.models.parts import FORESTS, is_sampler
from bootjack.models.preparation import take_rows


def check_resamples(steps: list[Any], forest: Any) -> None:
    for step in steps:
        if is_sampler(step):
            raise InputError(
                f"{type(step).__name__} changes the rows before the forest draws them, so its draws are not of your "
                "rows; use class_weight, or put the sampler inside each member: BaggingClassifier(pipeline)."
            )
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


def check_is_mean(members: Members, X: Any) -> None:
    if not np.allclose(members.predict(X).mean(axis=0), outputs_of(members.forest, X, len(members.classes)), atol=0):
        raise InputError(f"This {type(members.forest).__name__} does not predict the mean of its members.")


def check_training_data(members: Members, inbag: np.ndarray, X: Any, y: np.ndarray, weighted: bool) -> None:
    """Other rows, or the same in another order, would give plausible wrong numbers. The first member can tell."""
    if len(members.classes) and not np.isin(y, members.classes).all():
        raise InputError("y has a class that the forest was not fitted on; pass its training data.")
    undrawn_tail = int(np.flip(inbag.any(axis=0)).argmax())
    if not weighted and undrawn_tail * inbag.sum() / len(y) > 25:
        raise InputError(
            f"The forest never drew the last {undrawn_tail:,} rows; pass only those it was fitted on, or their weights."
        )
    forest, drawn = members.forest, np.flatnonzero(inbag[0])
    first, counts, own = forest.estimators_[0], inbag[0, drawn].astype(float), take_rows(X, drawn)
    classes, features = members.classes, own
    if not members.of_trees:
        features = check_array(own, "csr", dtype=None, ensure_all_finite=False)[:, forest.estimators_features_[0]]
    outcomes = np.searchsorted(classes, y[drawn]) if len(classes) else y[drawn].astype(float)
    if hasattr(first, "tree_"):
        by_forest = members.of_trees and not members.direct
        leaves = members.part(0, 1).apply(own)[:, 0] if by_forest else first.apply(features)
        fitted = members.predict_one(0, own) @ (np.arange(len(classes)) if len(classes) else [1])
        matches = _tree_matches(first, leaves, fitted, outcomes, counts, getattr(forest, "class_weight", None))
    else:
        matches = _refit_matches(first, features, outcomes, counts)
    if not matches:
        name = type(forest).__name__
        raise InputError(f"X and y are not the rows that this {name}'s members drew from, in the same order.")


# Both checks leave a little slack, for a transform that rounds differently the second time.


def _tree_matches(tree: Any, leaves: Any, fitted: Any, y: np.ndarray, counts: np.ndarray, class_weight: Any) -> bool:
    is_leaf = tree.tree_.children_left < 0
    landed = np.bincount(leaves, minlength=len(is_leaf))
    if np.abs(landed - tree.tree_.n_node_samples)[is_leaf].sum() > 0.01 * len(y):
        return False
    is_mean = tree.criterion != "absolute_error" and tree.monotonic_cst is None and not tree.class_weight
    if not is_mean or class_weight == "balanced_subsample":
        return True
    # Each leaf holds the mean outcome of its rows, so their residuals add up to nothing.
    imbalance = np.abs(np.bincount(leaves, weights=counts * (y - fitted))).sum()
    return bool(imbalance <= 0.01 * counts @ np.abs(y - y.mean()) + 1e-9 * counts @ np.abs(y))


def _refit_matches(member: Any, X: Any, y: np.ndarray, counts: np.ndarray) -> bool:
    """Looser still, as a member that samples its own rows does not come out the same twice."""
    if has_fit_parameter(member, "sample_weight"):
        twin = clone(member).fit(X, y, sample_weight=counts)
    else:
        copies = np.repeat(np.arange(len(y)), counts.astype(int))
        twin = clone(member).fit(X[copies], y[copies])
    own, again = member.predict(X), twin.predict(X)
    return bool(np.mean((own - again) ** 2) <= 0.7 * own.var() + 1e-6 * np.mean(own**2))
