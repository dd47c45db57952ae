"""Pairs of disjoint halves of a table, each with rows that neither half holds. They calibrate `auto`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from bootjack.errors import InputError
from bootjack.resampling.seeds import halves_generator

_MOST_PROBES = 1000
_FEWEST_UNITS = 5


@dataclass(frozen=True)
class Halves:
    first: np.ndarray
    second: np.ndarray
    probes: np.ndarray


def calibration_size(rows: int, of_trees: bool) -> tuple[int, int]:
    """The number of pairs, and of members in each half."""
    if not of_trees:
        return 20, 2  # whole models cost more than trees, and their larger ratio is easier to measure
    return (32 if rows <= 2000 else 16), 3  # a small table gives each pair few rows to compare on


def leaf_sizes_for_half(params: Mapping[str, Any], half: int, rows: int) -> dict[str, int]:
    """Smaller values for limits on a tree's nodes that would leave it hardly able to split on `half` rows."""
    smaller = {}
    for name, size in params.items():
        roomy = half // (16 if name.endswith("min_samples_leaf") else 8)
        if name.endswith(("min_samples_leaf", "min_samples_split")) and isinstance(size, Integral):
            smaller[name] = min(int(size), max(2, roomy, round(int(size) * half / rows)))
    return smaller


def check_enough_groups(groups: np.ndarray | None) -> None:
    if groups is not None and groups.max() + 1 < _FEWEST_UNITS:
        raise InputError(f"The variance method auto needs at least {_FEWEST_UNITS} groups, not {groups.max() + 1}.")


def draw_halves(pairs: int, seed: int, rows: int, groups: np.ndarray | None) -> Iterator[Halves]:
    unit_of = np.arange(rows) if groups is None else groups
    units = int(unit_of.max()) + 1
    if units < _FEWEST_UNITS:
        return
    set_aside = max(1, min(units // 5, _MOST_PROBES))
    size = (units - set_aside) // 2
    for pair in range(pairs):
        generator = halves_generator(seed, pair)
        place = generator.permutation(units)[unit_of]
        probes = np.flatnonzero(place >= 2 * size)
        if len(probes) > _MOST_PROBES:
            probes = np.sort(generator.choice(probes, _MOST_PROBES, replace=False))
        yield Halves(np.flatnonzero(place < size), np.flatnonzero((size <= place) & (place < 2 * size)), probes)
