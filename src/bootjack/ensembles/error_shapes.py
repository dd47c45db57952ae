"""How a prediction errs, row by row: a quantile forest of held-out residuals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from bootjack.ensembles.members import on_threads
from bootjack.ensembles.votes import Votes
from bootjack.errors import InputError
from bootjack.models.coding import Coding, NumericTable
from bootjack.resampling.seeds import shapes_generator

_TREES, _MOST_COLUMNS, _QUANTILES = 32, 30, np.array([0.05, 0.5, 0.95])
_ROWS_FOR_THREADS = 1000


@dataclass(frozen=True)
class ErrorShapes:
    """A shape is the 5%, 50% and 95% points of a row's residual, over its scale. Shapes are (3, rows)."""

    coding: Coding | None  # None for a table that only the user's own model can read
    columns: np.ndarray  # those of the coded table that the trees split on, besides the votes
    centre: float  # taken from the mean, so that single precision can tell means apart
    unit: float  # the usual spread between members, or their usual error if that is larger
    trees: list[DecisionTreeRegressor]
    leaves: list[np.ndarray]  # for each tree: (nodes, 3)

    @classmethod
    def fit(
        cls, X: Any, residuals: np.ndarray, votes: Votes, groups: np.ndarray | None, seed: int, threads: int
    ) -> tuple[ErrorShapes, np.ndarray]:
        """With each row's own shape, from the trees that never saw it or its group."""
        try:
            coding = NumericTable.of(X, DecisionTreeRegressor(), by_type=False).coding
        except InputError:
            coding = None
        coded, noise = _coded(coding, X), float(np.abs(residuals).mean())
        # Where members differ by far less than they err, as shallow trees do, their spread says little of a row.
        unit = max(float(votes.spread.mean()), noise) or 1.0
        found = cls(coding, _related(coded, votes), float(votes.mean.mean()), unit, [], [])
        features, scaled = found._features(coded, votes), residuals / found.scale(votes)
        # Splitting on the two sides apart finds skew and bias as well as size.
        sides = np.maximum(np.column_stack([scaled, -scaled]), 0) / (np.abs(scaled).mean() or 1)
        unit_of = np.unique(np.arange(len(scaled)) if groups is None else groups, return_inverse=True)[1]
        # Each tree gets one share of the rows. A few thousand are enough, as the forest sees them all.
        shares = 2 if len(scaled) < 8000 or unit_of.max() < 8 else 4 if len(scaled) < 16_000 else 8
        leaf, has_gaps = max(15, round(1.25 * (2 * len(scaled) / shares) ** 0.5)), bool(np.isnan(features).any())

        def grown(k: int) -> tuple[DecisionTreeRegressor, np.ndarray, np.ndarray]:
            generator = shapes_generator(seed, k // shares)
            is_own = generator.permutation(unit_of.max() + 1)[unit_of] % shares == k % shares
            is_own |= not is_own.any()  # there is a single row
            tree = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=k)
            landed = tree.fit(features[is_own], sides[is_own], check_input=has_gaps).apply(features, check_input=False)
            leaves = _quantiles_by_leaf(scaled[is_own], landed[is_own], tree.tree_.node_count)
            return tree, leaves, leaves[landed] * ~is_own[:, None]

        with sklearn.config_context(skip_parameter_validation=True):
            grove = on_threads(grown, range(_TREES), threads if len(scaled) >= _ROWS_FOR_THREADS else 1)
        found.trees.extend(tree for tree, _, _ in grove)
        found.leaves.extend(leaves for _, leaves, _ in grove)
        return found, np.sum([own for _, _, own in grove], axis=0).T / (_TREES - _TREES // shares)

    def __call__(self, X: Any, votes: Votes) -> np.ndarray:
        features, total = self._features(_coded(self.coding, X), votes), np.zeros((len(votes.spread), 3))
        for tree, leaves in zip(self.trees, self.leaves, strict=True):
            total += leaves.take(tree.apply(features, check_input=False), axis=0)
        return total.T / len(self.trees)

    def scale(self, votes: Votes) -> np.ndarray:
        """It grows with the members' disagreement, also beyond what the trees have seen."""
        return votes.spread + self.unit

    def _features(self, coded: Any, votes: Votes) -> np.ndarray:
        own = coded[:, self.columns]
        own = [own.toarray() if sparse.issparse(own) else own, (votes.mean - self.centre) / self.unit]
        return np.column_stack([*own, votes.spread / self.unit]).clip(-1e30, 1e30).astype(np.float32, order="C")


def _coded(coding: Coding | None, X: Any) -> Any:
    if coding is None:
        return np.empty((len(X), 0))
    numbers, codes = coding.coded(X)
    return np.hstack([numbers, codes]) if codes.size else numbers


def _related(coded: Any, votes: Votes) -> np.ndarray:
    """The columns that go most with the votes. Choosing them by the residuals would flatter the calibration."""
    if coded.shape[1] <= _MOST_COLUMNS:
        return np.arange(coded.shape[1])
    if sparse.issparse(coded):
        X = sparse.csr_array((np.nan_to_num(coded.data).astype(float), coded.indices, coded.indptr), coded.shape)
    else:
        X = np.nan_to_num(coded - pd.DataFrame(coded, copy=False).mean().to_numpy())
    both = np.column_stack([votes.mean, votes.spread])
    both = (both - both.mean(axis=0)) / both.std(axis=0).clip(1e-300)
    sizes = np.sqrt(((X * X).mean(axis=0) - X.mean(axis=0) ** 2).clip(1e-300))
    return np.sort(np.argsort(-np.abs(X.T @ both).max(axis=1) / sizes, kind="stable")[:_MOST_COLUMNS])


def _quantiles_by_leaf(values: np.ndarray, leaves: np.ndarray, nodes: int) -> np.ndarray:
    counts = np.bincount(leaves, minlength=nodes)[:, None]
    places = counts.cumsum(axis=0) - counts + np.clip(_QUANTILES * (counts + 1) - 1, 0, (counts - 1).clip(0))
    return np.interp(places, np.arange(len(values)), values[np.lexsort((values, leaves))])
