"""Refusing forests, and data, that a variance cannot rightly be taken from."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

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
    """Other rows, or the same in another order, would give plausible wrong numbers. The first member can tell."""
    undrawn_tail = int(np.flip(inbag.any(axis=0)).argmax())
    if not weighted and undrawn_tail * inbag.sum() / len(y) > 25:
        raise InputError(
            f"The forest never drew the last {undrawn_tail:,} rows; pass only those it was fitted on, or their weights."
        )
    forest, drawn = members.forest, np.flatnonzero(inbag[0])
    first, counts = forest.estimators_[0], inbag[0, drawn].astype(float)
    features = X[drawn] if members.of_trees else X[drawn][:, forest.estimators_features_[0]]
    if members.classes is not None and not np.isin(y, members.classes).all():
        matches = False
    else:
        outcomes = y[drawn].astype(float) if members.classes is None else np.searchsorted(members.classes, y[drawn])
        if hasattr(first, "tree_"):
            matches = _tree_matches(first, features, outcomes, counts, getattr(forest, "class_weight", None))
        else:
            matches = _refit_matches(first, features, outcomes, counts)
    if not matches:
        raise InputError("X and y are not the rows that this forest was fitted on, in the same order.")


# Both checks leave a little slack, for a transform that rounds differently the second time.


def _tree_matches(tree: Any, X: Any, y: np.ndarray, counts: np.ndarray, class_weight: Any) -> bool:
    is_leaf, leaves = tree.tree_.children_left < 0, tree.apply(X)
    landed = np.bincount(leaves, minlength=len(is_leaf))
    if np.abs(landed - tree.tree_.n_node_samples)[is_leaf].sum() > 0.01 * len(y):
        return False
    is_mean = tree.criterion != "absolute_error" and tree.monotonic_cst is None and not tree.class_weight
    if not is_mean or class_weight == "balanced_subsample":
        return True
    # Each leaf holds the mean outcome of its rows, so their residuals add up to nothing.
    fitted = tree.predict_proba(X) @ tree.classes_ if is_classifier(tree) else tree.predict(X)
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
