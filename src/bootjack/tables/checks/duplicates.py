"""Copies of a row. With one copy on each side of a split, a model scores for remembering."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from bootjack.errors import counted
from bootjack.notes import Note
from bootjack.tables.checks.sample import as_codes, is_tabular
from bootjack.targets.target import Target

_LEAST_SHARE, _MOST_COLUMNS = 0.01, 100


def groups_with_copies(
    X: Any, target: Target, groups: np.ndarray | None, forced: bool
) -> tuple[np.ndarray | None, list[Note]]:
    """Groups that keep rows with equal features together, and a note; or `groups` as they were, and no note."""
    fewest = 1 if forced else max(3, _LEAST_SHARE * X.shape[0])
    if not is_tabular(X) or (parts := _column_hashes(pd.DataFrame(X, copy=False), fewest)) is None:
        return groups, []
    whole = sum(parts, np.uint64(0))
    if (copies := _repeats(whole)) < fewest or not (
        forced or _beyond_chance(parts, whole, copies) or _is_multiplied(parts, target)
    ):
        return groups, []
    joined = pd.factorize(whole)[0]
    if groups is not None:
        joined = _merged(groups, joined)
        # Where copies link most groups they are chance after all, such as rows of zeros.
        if not groups.max() / 4 <= joined.max() < groups.max():
            return groups, []
    if joined.max() < 3:
        return groups, []
    message = f"Kept copies on one side of every split, as {counted(copies, 'row')} had an earlier row's features."
    return joined, [Note(code="duplicate-rows", message=message)]


def _column_hashes(table: pd.DataFrame, fewest: float) -> list[np.ndarray] | None:
    """None as soon as one column shows that there are too few copies."""
    parts, generator = [], np.random.default_rng(0)
    for _, column in table.items():
        codes = as_codes(column) + 1
        if len(codes) - codes.max() < fewest:
            return None
        parts.append(generator.integers(2**64, size=codes.max() + 1, dtype=np.uint64)[codes])
        if len(parts).bit_count() == 1 and _repeats(sum(parts, np.uint64(0))) < fewest:
            return None
    return parts


def _beyond_chance(parts: list[np.ndarray], whole: Any, copies: int) -> bool:
    """Where rows agree by chance, shuffled columns agree too, and other rows differ from them in just one column."""
    generator = np.random.default_rng(0)
    if 5 * _repeats(sum((generator.permutation(part) for part in parts), np.uint64(0))) > copies:
        return False
    _, first, counts = np.unique(whole, return_index=True, return_counts=True)
    has_neighbour = np.zeros(len(first), dtype=bool)
    for part in sorted(parts, key=lambda part: _repeats(part[:5000]))[:_MOST_COLUMNS]:
        has_neighbour |= pd.Index((whole - part)[first]).duplicated(keep=False)
    return bool((counts[~has_neighbour] - 1).sum() > copies / 2)


def _is_multiplied(parts: list[np.ndarray], target: Target) -> bool:
    """Whether the table was stacked on itself, or a class oversampled: chance repeats only the commonest rows."""
    generator = np.random.default_rng(0)

    def share_repeated(columns: Iterable[np.ndarray]) -> float:
        counts = np.unique(sum(columns, np.uint64(0)), return_counts=True)[1]
        return float((counts > 1).mean()) if len(counts) >= 30 else 0

    for rows in pd.Series(target.strata).groupby(target.strata).indices.values():
        share = share_repeated(part[rows] for part in parts)
        if share >= 0.3 and share > 2.5 * share_repeated(generator.permutation(part[rows]) for part in parts):
            return True
    return False


def _repeats(hashes: Any) -> int:
    return len(hashes) - len(pd.unique(hashes))


def _merged(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:

    nodes = groups.max() + copies.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + copies)), shape=(nodes, nodes))
    return pd.factorize(connected_components(links, directed=False)[1][groups])[0]
