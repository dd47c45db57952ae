"""The resampling schemes. Each yields how often every unit (a row, or a group) is trained on."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from bootjack.errors import InputError
from bootjack.resampling.resample import UNUSED, Resample
from bootjack.resampling.seeds import halves_generator, row_generator

FOLDS = 10


def _bootstrap(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    for k in range(count):
        yield np.bincount(row_generator(seed, k).integers(units, size=units), minlength=units)


def _subsample(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    for k in range(count):
        yield _all_but(row_generator(seed, k).choice(units, subsample_test_size(units), replace=False), units)


def _kfold(units: int, count: int, seed: int, repeat: int = 0) -> Iterator[np.ndarray]:
    for fold in np.array_split(row_generator(seed, repeat).permutation(units), count):
        yield _all_but(fold, units)


def default_folds(units: int) -> int:
    """At least two units in each fold, so that it has pairs to rank."""
    return max(2, min(FOLDS, units // 2))


def _repeated_kfold(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    repeats = (_kfold(units, default_folds(units), seed, repeat) for repeat in itertools.count())
    return itertools.islice(itertools.chain.from_iterable(repeats), count)


def halving_plan(units: int) -> tuple[int, int]:
    """For conservative z: how often the table is halved, and the splits of the whole and of each half."""
    return (25, 10) if units <= 100 else (10, 5)


def _conservative_z(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    halvings, splits = halving_plan(units)
    yield from _subsample(units, splits, seed)
    for halving in range(halvings):
        generator = halves_generator(seed, halving)
        for half in generator.permutation(units)[: units // 2 * 2].reshape(2, -1):
            for _ in range(splits):
                counts = np.full(units, UNUSED)
                counts[half] = 1
                counts[generator.choice(half, subsample_test_size(units), replace=False)] = 0
                yield counts


def _rolling(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    """Units are numbered in time order. Each fold trains on all that came before it, and the first on half."""
    for fold in np.array_split(np.arange(units // 2, units), count):
        counts = _all_but(fold, units)
        counts[fold[-1] + 1 :] = UNUSED
        yield counts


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
    "repeated-kfold": _repeated_kfold,
    "conservative-z": _conservative_z,
    "rolling": _rolling,
}


def draw(
    method: str, count: int, seed: int, rows: int, groups: np.ndarray | None, times: np.ndarray | None = None
) -> Iterator[Resample]:
    """`count` resamples of the rows or, given each row's group number or place in time, of those."""
    unit_of = groups if times is None else times
    for by_unit in _SCHEMES[method](rows if unit_of is None else int(unit_of.max()) + 1, count, seed):
        counts = by_unit if unit_of is None else by_unit[unit_of]
        if times is not None and groups is not None:
            counts[(counts > 0) & np.isin(groups, groups[counts == 0])] = UNUSED  # the past of the groups on test
            if not (counts > 0).any():
                raise InputError(
                    "Every earlier row is of a group on test, so nothing is left to fit; leave out the group."
                )
        yield Resample.from_counts(counts)


def test_units(method: str, count: int, units: int) -> float:
    """The units in a typical test set."""
    if method in ("subsample", "conservative-z"):
        return subsample_test_size(units)
    if method == "bootstrap":
        return units * (1 - 1 / units) ** units
    return units / {"repeated-kfold": default_folds(units), "rolling": 2 * count}.get(method, count)
