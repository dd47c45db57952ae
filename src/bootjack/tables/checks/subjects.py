"""Noticing that several rows may be of one subject. Left unsaid, that makes any model look too good."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError
from bootjack.options import option
from bootjack.statistics.likeness import within_groups
from bootjack.tables.checks.columns import is_named_as_id, is_named_as_subject, whole_numbers
from bootjack.tables.checks.sample import as_codes, as_matrix

_MOST_ROWS, _MOST_COLUMNS, _CHANCE = 5000, 40, 1e-3


def refuse_repeated_subjects(columns: pd.DataFrame, X: pd.DataFrame, outcome: pd.Series) -> None:
    """`columns` may hold the identifier."""
    found = []
    for name, groups, is_named in _candidates(columns):
        others = X.iloc[:, np.asarray(X.columns != name)]
        if others.shape[1] and (strength := _strength(groups, is_named, columns[name], others, outcome)):
            found.append((is_named, strength, str(name), int(groups.max()) + 1))
    if found:
        *_, name, count = max(found)
        raise InputError(
            f"Rows with the same {name!r} are much alike, as if of one subject ({count:,} in {len(X):,} rows), "
            f"which would flatter any model; pass {option('group', name)}, or {option('no_group')} if the rows are "
            "independent."
        )


def _candidates(columns: pd.DataFrame) -> Iterable[tuple[object, np.ndarray, bool]]:
    """Columns that could be identifiers by their values alone, with each row's group, or -1."""
    is_float = np.array([dtype.kind == "f" for dtype in columns.dtypes])
    is_ruled_out = columns.columns.duplicated(keep=False)
    is_ruled_out[is_float] |= (columns.iloc[:20, is_float].to_numpy(dtype=float).clip(-1e18, 1e18) % 1 > 0).any(axis=0)
    for at, (name, dtype) in enumerate(columns.dtypes.items()):
        if dtype.kind not in "iufO" or is_ruled_out[at]:
            continue
        column, is_named = columns.iloc[:, at], is_named_as_id(name)
        values = column.dropna()
        numbers = whole_numbers(values)
        if len(values) < len(column) / 2 or (numbers is None and not types.is_string_dtype(values)):
            continue
        groups = as_codes(column) if numbers is None else pd.factorize(column, sort=True)[0]
        sizes = np.bincount(groups[groups >= 0])
        repeated = int(sizes[sizes > 1].sum()) / len(column)
        if is_named:
            is_plausible = len(sizes) >= (3 if is_named_as_subject(name) else 15) and repeated >= 0.1
        else:
            # An ordinary category has few values for its rows, or some that fill much of the table.
            is_plausible = (
                repeated >= 0.5 and int(sizes.max()) <= 0.15 * len(column) and _are_labels(values, numbers, len(sizes))
            )
        if is_plausible:
            yield name, groups, is_named


def _are_labels(values: pd.Series, numbers: np.ndarray | None, distinct: int) -> bool:
    if numbers is not None:
        is_serial = np.ptp(numbers) < 1.5 * distinct or (numbers.min() >= 10_000 and numbers.max() < 10 * numbers.min())
        in_blocks = np.count_nonzero(np.diff(numbers)) < 1.05 * distinct
        return distinct >= 15 and bool(is_serial or in_blocks or str(values.name).lower().endswith("id"))
    are_codes = values.iloc[:200].astype("str").str.fullmatch(r"[\w.-]*\d[\w.-]*").all()
    return distinct >= (10 if are_codes else max(30, len(values) ** 0.5))


def _strength(groups: np.ndarray, is_named: bool, column: pd.Series, X: pd.DataFrame, outcome: pd.Series) -> float:
    """How alike the groups' rows are in their features; 0 unless that is enough to matter."""
    rows = _whole_groups(groups)
    X = X.iloc[:, :: -(-X.shape[1] // _MOST_COLUMNS)]
    cells = pd.DataFrame(as_matrix(X, rows)).assign(outcome=as_matrix(outcome.to_frame(), rows), group=groups[rows])
    cells = cells.drop_duplicates()  # copies of a row are dealt with apart
    groups = np.unique(cells.pop("group"), return_inverse=True)[1]
    if groups.max() < 2 or len(groups) - groups.max() < 6:
        return 0
    ranks = cells.rank(na_option="bottom").to_numpy()
    varies = ranks.std(axis=0) > 0
    if not varies[-1] or varies.sum() < 2:
        return 0
    alike = within_groups(ranks[:, varies], groups)
    shares = np.where(alike.chance < _CHANCE, alike.share, 0)
    # A model can recognise a subject by its steadiest features, so the better half counts.
    features, target = np.sort(shares[:-1])[(len(shares) - 1) // 2 :].mean(), shares[-1]
    if is_named:
        return features + target if target >= 0.3 or (target >= 0.1 and features >= 0.3) else 0
    # Neighbouring values of a measurement have similar rows; neighbouring IDs do not.
    is_measured = column.dtype.kind in "iuf" and np.average(alike.smoothness, weights=shares + 1e-9) > 0.35
    is_alike = (features >= 0.6 and target >= 0.2) or (np.sort(shares[:-1])[-3:].mean() >= 0.6 and target >= 0.7)
    return features + target if is_alike and not is_measured else 0


def _whole_groups(groups: np.ndarray) -> np.ndarray:
    """The rows of a run of neighbouring groups, thinned within groups if those are large."""
    rows = np.flatnonzero(groups >= 0)
    if len(rows) <= _MOST_ROWS:
        return rows
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy() < 20]
    rows = rows[np.argsort(groups[rows], kind="stable")]
    return rows[max(0, (len(rows) - _MOST_ROWS) // 2) :][:_MOST_ROWS]
