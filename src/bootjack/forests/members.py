"""A fitted scikit-learn forest or bagging ensemble, seen member by member."""

import copy
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.utils import check_array, get_tags

from bootjack.errors import InputError
from bootjack.statistics.jackknife_variance import BLOCK_CELLS

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
BAGGERS = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
# Below this many rows, a tree predicts in less time than threads take to hand over.
_ROWS_FOR_THREADS = 1000


class Members:
    def __init__(self, forest: Any, threads: int = 1) -> None:
        self.forest, self.count, self._threads = forest, len(forest.estimators_), threads
        self.of_trees = isinstance(forest, FORESTS)
        self.classes = forest.classes_ if is_classifier(forest) else None

    def checked(self, X: Any) -> Any:
        """X as the members take it. Checking once here spares each of them doing so."""
        if not self.of_trees:
            return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        gaps = "allow-nan" if get_tags(self.forest).input_tags.allow_nan else True
        return check_array(X, accept_sparse="csr", dtype=np.float32, order="C", ensure_all_finite=gaps)

    def inbag(self, rows: int) -> np.ndarray:
        """(members, rows): the counts that the members really saw, whatever weights shaped the draws."""
        counts = np.zeros((self.count, rows), dtype=np.uint8)
        for member, drawn in enumerate(self._samples(rows)):
            row = np.bincount(drawn, minlength=rows)
            if len(row) > rows:
                raise InputError(f"The forest was fitted on more than these {rows:,} rows; pass its training data.")
            if row.max() > np.iinfo(counts.dtype).max:
                counts = counts.astype(np.uint32)
            counts[member] = row
        return counts

    def predict(self, X: Any, members: int | None = None) -> np.ndarray:
        """(members, rows, outputs) for a checked X. The outputs are a number, or each class's probability."""
        count = min(members or self.count, self.count)
        result = np.empty((count, X.shape[0], 1 if self.classes is None else len(self.classes)))

        def fill(member: int) -> None:
            result[member] = self.predict_one(member, X)

        self.each(fill, count, X.shape[0])
        return result

    def predict_one(self, member: int, X: Any) -> np.ndarray:
        estimator = self.forest.estimators_[member]
        options = {"check_input": False} if self.of_trees else {}
        if not self.of_trees:
            X = X[:, self.forest.estimators_features_[member]]
        if self.classes is None:
            return estimator.predict(X, **options).reshape(-1, 1)
        if self.of_trees:
            return estimator.predict_proba(X, **options)
        # A bagged member knows classes by position, and only those that it saw.
        if not hasattr(estimator, "predict_proba"):
            return np.eye(len(self.classes))[estimator.predict(X)]
        probabilities = np.zeros((X.shape[0], len(self.classes)))
        probabilities[:, estimator.classes_] = estimator.predict_proba(X)
        return probabilities

    def each(self, step: Callable[[int], None], count: int, rows: int) -> None:
        def share(first: int) -> None:
            for member in range(first, count, threads):
                step(member)

        threads = self._threads if self.of_trees and rows >= _ROWS_FOR_THREADS else 1
        if threads == 1:
            return share(0)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(share, range(threads)))
        return None

    def _samples(self, rows: int) -> Iterator[np.ndarray]:
        if not self.of_trees:
            if len(samples := self.forest.estimators_samples_) != self.count:
                raise InputError("A warm-started Bagging ensemble forgets its first draws; fit it in one go.")
            yield from samples
            return
        # The property draws every tree's rows at once; asking a few trees at a time bounds the memory.
        some, step = copy.copy(self.forest), max(1, BLOCK_CELLS // rows)
        for start in range(0, self.count, step):
            some.estimators_ = self.forest.estimators_[start : start + step]
            yield from some.estimators_samples_
