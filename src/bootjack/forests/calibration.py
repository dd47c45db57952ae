"""Measuring a scikit-learn forest's variance ratio on its training data."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sklearn.base import clone

from bootjack.forests.members import Members
from bootjack.resampling.halves import Halves, calibration_size, check_enough_groups, draw_halves, leaf_sizes_for_half
from bootjack.resampling.seeds import calibration_seed
from bootjack.statistics import variance_ratio
from bootjack.statistics.variance_ratio import Ratio

# Below this, fits are mostly Python, and threads only get in each other's way.
_CELLS_FOR_THREADS = 10_000


def calibrate(
    members: Members,
    inbag: np.ndarray,
    X: Any,
    y: np.ndarray,
    weights: np.ndarray | None,
    groups: np.ndarray | None,
    seed: int,
    threads: int,
) -> Ratio:
    check_enough_groups(groups)
    rows = len(y)
    pairs, size = calibration_size(rows, of_trees=True)

    def fit_pair(numbered: tuple[int, Halves]) -> np.ndarray | None:
        number, halves = numbered
        outputs = []
        for side, half in enumerate([halves.first, halves.second]):
            small = _small_twin(
                members.forest, size, int(inbag[0].sum()), len(half), rows, calibration_seed(seed, number, side)
            )
            try:
                small.fit(X[half], y[half], sample_weight=None if weights is None else weights[half])
                outputs.append(_with_every_class(Members(small), X[halves.probes], members.classes))
            except ValueError:  # a half can be too small for the model, or hold one class
                return None
        return np.array(outputs)

    is_large = members.of_trees and rows * X.shape[1] >= _CELLS_FOR_THREADS
    with ThreadPoolExecutor(threads if is_large else 1) as pool:
        fitted = list(pool.map(fit_pair, enumerate(draw_halves(pairs, seed, rows, groups))))
    pooled = None
    # The forest drew rows, so its own counts know nothing of groups.
    if groups is None and rows <= variance_ratio.POOLED_UNITS:
        counts = inbag[: variance_ratio.POOLED_MEMBERS]
        predictions = members.predict(X, len(counts))
        pooled = variance_ratio.pooled_ratio(counts, members.forest.bootstrap, predictions, counts == 0)
    units = rows if groups is None else int(groups.max()) + 1
    halves_ratio = variance_ratio.halves_ratio([pair for pair in fitted if pair is not None], units)
    return variance_ratio.combined_ratio(pooled, halves_ratio)


def _small_twin(forest: Any, size: int, draws: int, half: int, rows: int, seed: int) -> Any:
    """The forest, scaled down to `half` of its `rows`."""
    twin = clone(forest).set_params(n_estimators=size, random_state=seed, oob_score=False, n_jobs=1, verbose=0)
    if forest.max_samples is not None:
        # As a count: a fraction would be taken of the sum of the weights, whose scale may be unknown.
        twin.set_params(max_samples=max(1, round(draws * half / rows)))
    return twin.set_params(**leaf_sizes_for_half(twin.get_params(), half, rows))


def _with_every_class(small: Members, X: Any, classes: np.ndarray | None) -> np.ndarray:
    predictions = small.predict(X)
    if classes is None or small.classes is None:
        return predictions
    complete = np.zeros((*predictions.shape[:2], len(classes)))
    complete[:, :, np.searchsorted(classes, small.classes)] = predictions
    return complete
