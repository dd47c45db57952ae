"""Deciding whether the outcome is a class or a number, and checking that it can be learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, counted, listing, unknown
from bootjack.limits import MAX_CLASSES
from bootjack.notes import Note
from bootjack.targets.target import Binary, Multiclass, Target

_MOST_NUMBERED_CLASSES = 10


def make_target(
    y: Any, name: str, kind: str | None, hint: str | None, positive: str | None, absent: Sequence[Any] = ()
) -> tuple[Target, list[Note]]:
    """`kind` is classification or regression. If it is None the values decide and, where they cannot, `hint`.

    `absent` are classes that no row has.
    """
    column = _one_column(y)
    if missing := int(column.isna().sum()):
        raise InputError(f"The target {name!r} is missing in {counted(missing, 'row')}; leave those rows out.")
    values = np.asarray(column.astype(float) if types.infer_dtype(column) == "decimal" else column.infer_objects())
    distinct = column.nunique()
    if distinct + len(absent) < 2:
        raise InputError(f"The target {name!r} is {column.iloc[0]} in every row, so there is nothing to predict.")
    is_number = values.dtype.kind in "iuf"
    if is_number and not np.isfinite(values).all():
        raise InputError(f"The target {name!r} holds an infinite value.")
    is_whole = is_number and bool((values % 1 == 0).all())
    notes = []
    if kind is None and hint is not None and is_whole and (distinct <= 100 or hint == "regression"):
        kind = hint
    if kind is None:
        few = distinct == 2 or distinct <= min(_MOST_NUMBERED_CLASSES, len(values) // 2)
        is_class = not is_number or isinstance(column.dtype, pd.CategoricalDtype) or (is_whole and few)
        kind = "classification" if is_class else "regression"
        if is_whole and 2 < distinct <= 30:
            taken, other = ("classes", "regression") if is_class else ("a number", "classification")
            message = f"{name!r} has {distinct} whole values, taken as {taken}; task {other} changes that."
            notes.append(Note(code="task-inferred", message=message))
    if kind == "regression":
        if not is_number and values.dtype.kind != "b":
            raise InputError(f"Regression needs a numeric target, but {name!r} holds {column.iloc[0]!r}.")
        if positive is not None:
            raise InputError(f"A positive class was given, but {name!r} is taken as a number.")
        return Target(values, values.astype(float), np.array([])), notes
    if is_number and not is_whole:
        raise InputError(f"Classification needs labels, but {name!r} holds fractions; use a regression model and task.")
    return _classes(values.astype(np.int64) if values.dtype.kind == "f" else values, name, positive, absent), notes


def distinct_values(y: Any) -> list[Any]:
    """Up to one more than there can be classes."""
    return _one_column(y).dropna().unique()[: MAX_CLASSES + 1].tolist()


def _one_column(y: Any) -> pd.Series:
    if isinstance(y, pd.Series):
        return y
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        raise InputError(f"y has the fields {listing(fields)}, but must be one class or number for each row.")
    shape = np.shape(y)
    if not shape or shape[1:] not in [(), (1,)]:
        raise InputError(f"y must be a single column, not of shape {shape}.")
    return pd.DataFrame(y).iloc[:, 0]


def _classes(values: np.ndarray, name: str, positive: str | None, absent: Sequence[Any]) -> Target:
    if values.dtype.kind not in "biu" and not types.is_string_dtype(pd.Series(values, dtype=object)):
        raise InputError(f"The labels in {name!r} must be all text, all whole numbers or all booleans.")
    truth, classes = pd.factorize(np.append(values, np.array(absent, dtype=values.dtype)), sort=True)
    truth = truth[: len(values)]
    if len(classes) > MAX_CLASSES:
        raise InputError(f"The target {name!r} has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    if len(values) > 20 and len(classes) - len(absent) > len(values) / 2:
        raise InputError(f"The target {name!r} differs in most rows, so its values cannot be learnt as classes.")
    labels = [str(label) for label in classes]
    if len(classes) > 2:
        if positive is not None:
            raise InputError(f"A positive class needs two classes, but {name!r} has {listing(labels)}.")
        return Multiclass(values, truth, classes)
    return Binary(values, truth, classes, _positive_position(labels, positive))


def _positive_position(labels: list[str], positive: str | None) -> int:
    if positive is None:
        return 1
    for spellings in (labels, [label.lower() for label in labels]):
        for wanted in (positive, positive.lower(), positive.removesuffix(".0")):
            if wanted in spellings:
                return spellings.index(wanted)
    raise unknown("positive class", positive, labels)
