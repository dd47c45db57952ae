"""The resampling schemes. Each yields how often every unit (a row, or a group) is trained on."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from bootjack.resampling.resample import Resample
from bootjack.resampling.seeds import row_generator


def _bootstrap(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    for k in range(count):
        yield np.bincount(row_generator(seed, k).integers(units, size=units), minlength=units)


def _subsample(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    for k in range(count):
        yield _all_but(row_generator(seed, k).choice(units, subsample_test_size(units), replace=False), units)


def _kfold(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    for fold in np.array_split(row_generator(seed, 0).permutation(units), count):
        yield _all_but(fold, units)


def _jackknife(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    for k in range(count):
        yield _all_but(k, units)


def _all_but(held_out: np.ndarray | int, units: int) -> np.ndarray:
    counts = np.ones(units, dtype=np.intp)
    counts[held_out] = 0
    return counts


def subsample_test_size(units: int) -> int:
    return math.ceil(units / 10)


_SCHEMES: dict[str, Callable[[int, int, int], Iterator[np.ndarray]]] = {
    "bootstrap": _bootstrap,
    "subsample": _subsample,
    "kfold": _kfold,
    "jackknife": _jackknife,
}


def draw(method: str, count: int, seed: int, rows: int, groups: np.ndarray | None) -> Iterator[Resample]:
    """`count` resamples of the rows or, given each row's group number, of whole groups."""
    units = rows if groups is None else int(groups.max()) + 1
    for counts in _SCHEMES[method](units, count, seed):
        yield Resample.from_counts(counts if groups is None else counts[groups])
