"""Calibrating `auto`: small ensembles on disjoint halves of the table, compared on rows that neither half holds."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bootjack.errors import InputError
from bootjack.resampling.seeds import calibration_seed, halves_generator

_MOST_HELD_OUT, _FEWEST_UNITS = 1000, 5


class Half(NamedTuple):
    rows: np.ndarray
    held_out: np.ndarray
    members: int
    seed: int


Pair = tuple[Half, ...]  # its predictions are those of the first half's members, then the second's


def check_enough_groups(groups: np.ndarray | None) -> None:
    if groups is not None and groups.max() + 1 < _FEWEST_UNITS:
        raise InputError(f"The variance method auto needs at least {_FEWEST_UNITS} groups, not {groups.max() + 1}.")


def draw_pairs(seed: int, rows: int, groups: np.ndarray | None, of_trees: bool) -> list[Pair]:
    # A small table gives each pair few rows to compare on. Whole models cost more than trees,
    # and their larger ratio is easier to measure.
    count, members = (32 if rows <= 2000 else 16, 3) if of_trees else (20, 2)
    unit_of = np.arange(rows) if groups is None else groups
    units = int(unit_of.max()) + 1
    size = (units - min(units // 5, _MOST_HELD_OUT)) // 2
    pairs = []
    for pair in range(count if units >= _FEWEST_UNITS else 0):
        generator = halves_generator(seed, pair)
        place = generator.permutation(units)[unit_of]
        held_out = np.flatnonzero(place >= 2 * size)
        if len(held_out) > _MOST_HELD_OUT:
            held_out = np.sort(generator.choice(held_out, _MOST_HELD_OUT, replace=False))
        sides = (np.flatnonzero(place // size == side).astype(np.int32) for side in range(2))
        halves = (Half(own, held_out, members, calibration_seed(seed, pair, side)) for side, own in enumerate(sides))
        pairs.append(tuple(halves))
    return pairs


def leaf_sizes(params: Mapping[str, Any], half: int, rows: int) -> dict[str, int]:
    """Smaller values for limits on a tree's nodes that would leave it hardly able to split on `half` rows."""
    smaller = {}
    for name, size in params.items():
        roomy = half // (16 if name.endswith("min_samples_leaf") else 8)
        if name.endswith(("min_samples_leaf", "min_samples_split")) and isinstance(size, Integral):
            smaller[name] = min(int(size), max(2, roomy, round(int(size) * half / rows)))
    return smaller
