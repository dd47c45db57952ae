"""Small ensembles on subsets of the table: halves that calibrate `auto`, and folds that calibrate outcomes."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bootjack.errors import InputError
from bootjack.resampling.seeds import calibration_seed, fold_seed, folds_generator, halves_generator

_FEWEST_UNITS, _LARGE = 5, 20_000


class Subset(NamedTuple):
    rows: np.ndarray
    held_out: np.ndarray
    members: int
    seed: int


Pair = tuple[Subset, ...]  # its predictions are those of the first half's members, then the second's


def check_enough_groups(groups: np.ndarray | None) -> None:
    if groups is not None and groups.max() + 1 < _FEWEST_UNITS:
        raise InputError(f"The variance method auto needs at least {_FEWEST_UNITS} groups, not {groups.max() + 1}.")


def draw_pairs(seed: int, rows: int, groups: np.ndarray | None, of_trees: bool) -> list[Pair]:
    # A small table gives each pair few rows to compare on. Whole models cost more than trees,
    # and their larger ratio is easier to measure.
    count, members = (32 if rows <= 2000 else 16, 3) if of_trees else (20, 2)
    unit_of = np.arange(rows) if groups is None else groups
    units = int(unit_of.max()) + 1
    # A large one can spare more rows to compare on, which cost less than more pairs.
    count, most_held_out = (10, 4000) if of_trees and units >= _LARGE else (count, 1000)
    size = (units - min(units // 5, most_held_out)) // 2
    pairs = []
    for pair in range(count if units >= _FEWEST_UNITS else 0):
        generator = halves_generator(seed, pair)
        place = generator.permutation(units)[unit_of]
        held_out = np.flatnonzero(place >= 2 * size)
        if len(held_out) > most_held_out:
            held_out = np.sort(generator.choice(held_out, most_held_out, replace=False))
        sides = (np.flatnonzero(place // size == side).astype(np.int32) for side in range(2))
        halves = (Subset(own, held_out, members, calibration_seed(seed, pair, side)) for side, own in enumerate(sides))
        pairs.append(tuple(halves))
    return pairs


def draw_folds(
    seed: int, strata: np.ndarray, groups: np.ndarray | None, wanted: np.ndarray, members: int, block: int
) -> list[Subset]:
    """Each fold's members come in blocks of that size, and predict those of the `wanted` rows that they never saw."""
    unit_of = np.arange(len(strata)) if groups is None else groups
    order = folds_generator(seed).permutation(int(unit_of.max()) + 1)
    stratum_of = np.empty(len(order), dtype=int)
    stratum_of[unit_of] = strata
    # Fits on fewer rows flatter the common class. With groups that too is calibrated here, so the folds are smaller.
    count = 5 if groups is None else 10
    fold_of = np.argsort(order[np.argsort(stratum_of[order], kind="stable")])[unit_of] % count
    # A fold with few members errs more than the ensemble does, which would make the intervals too wide.
    each = min(members, int(np.clip(members, 250, 500)) // count)
    folds = []
    for fold in np.unique(fold_of[wanted]).tolist():
        rows, held_out = np.flatnonzero(fold_of != fold), wanted[fold_of[wanted] == fold]
        folds += [
            Subset(rows, held_out, min(block, each - at), fold_seed(seed, fold, at)) for at in range(0, each, block)
        ]
    return folds


def leaf_sizes(params: Mapping[str, Any], half: int, rows: int) -> dict[str, int]:
    """Smaller values for limits on a tree's nodes that would leave it hardly able to split on `half` rows."""
    smaller = {}
    for name, size in params.items():
        roomy = half // (16 if name.endswith("min_samples_leaf") else 8)
        if name.endswith(("min_samples_leaf", "min_samples_split")) and isinstance(size, Integral):
            smaller[name] = min(int(size), max(2, roomy, round(int(size) * half / rows)))
    return smaller
