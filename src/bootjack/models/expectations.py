"""The columns and categories that a fitted model was trained on, and a table as it would have been given them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, counted, listing
from bootjack.models.lightgbm import is_lightgbm
from bootjack.notes import Note
from bootjack.options import option
from bootjack.tables.cells import MISSING_MARKERS
from bootjack.tables.names import alike_names


def by_name(model: Any, table: pd.DataFrame, label: str) -> pd.DataFrame | None:
    """The model's columns, under its names and in its order. None if it was fitted without names."""
    if (names := getattr(model, "feature_names_in_", None)) is None:
        return None
    columns = {str(name): name for name in table.columns}
    found = alike_names(map(str, names), list(columns))
    if is_lightgbm(model):  # it has written each space as an underscore
        spaced = alike_names([name.replace("_", " ") for name in names], [own.replace("_", " ") for own in columns])
        written = {own.replace("_", " "): own for own in columns}
        found = {name: written[own] for name in names if (own := spaced.get(name.replace("_", " ")))} | found
    if missing := [name for name in names if str(name) not in found]:
        raise InputError(f"The table lacks the column {listing(map(repr, map(str, missing)))}, which {label} needs.")
    return table[[columns[found[str(name)]] for name in names]].set_axis(list(names), axis=1)


def by_position(model: Any, table: pd.DataFrame, label: str) -> tuple[Any, list[Note]]:
    if (count := getattr(model, "n_features_in_", None)) is None:
        return table.iloc[:, 0] if table.shape[1] == 1 else table, []  # a text Pipeline takes one column
    if count != table.shape[1]:
        raise InputError(
            f"{label} was fitted on {counted(count, 'column')} with no names, and the table has {table.shape[1]} "
            f"({listing(table.columns)}); name in {option('drop')} those that it was not fitted on."
        )
    message = f"The model was fitted without column names, so it got these in order: {listing(table.columns, 30)}."
    return table.to_numpy(), [Note(code="columns-by-position", message=message)]


def with_known_categories(model: Any, X: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """Undoes what reading a file does to labels: spaces are trimmed, and a marker such as ? is made a gap."""
    X, notes, native = X.copy(deep=False), [], _native_categories(model)
    if (preparation := getattr(model, "preparation", None)) is not None:
        return X, _never_trained_on(X, preparation.coding)
    encoded = [list(own) for part in _fitted_parts(model, set()) for own in getattr(part, "categories_", [])]
    for name, column in X.items():
        is_text = types.is_string_dtype(column.dropna()) or isinstance(column.dtype, pd.CategoricalDtype)
        if name not in native and not (is_text and encoded):
            continue
        held = set(column.dropna().unique())
        known = native.get(name) or max(encoded, key=lambda own: len(held & set(map(_trimmed, own))))
        spellings = {_trimmed(label): label for label in known}
        if name not in native and not held & spellings.keys():
            continue
        cells = column.astype(object).map({label: spellings.get(label, label) for label in held})
        if marker := next((spellings[mark] for mark in ("?", "") if mark in spellings), None):
            cells = cells.fillna(marker)
        if unseen := held - spellings.keys() - set(MISSING_MARKERS):
            notes.append(_unseen_note(column, unseen))
        X[name] = cells.where(cells.isin(known)).astype(pd.CategoricalDtype(known)) if name in native else cells
    return X, notes


def _never_trained_on(X: pd.DataFrame, coding: Any) -> list[Note]:
    columns = [(X.iloc[:, at].astype("str"), labels) for at, labels in coding.texts.items()]
    return [_unseen_note(own, unseen) for own, labels in columns if (unseen := set(own.dropna()) - set(labels))]


def _unseen_note(column: pd.Series, unseen: set[Any]) -> Note:
    rows = counted(int(column.isin(unseen).sum()), "row")
    message = f"{column.name!r} has a value never trained on in {rows} ({listing(sorted(map(str, unseen)), 3)})."
    return Note(code="unseen-category", message=message)


def _trimmed(label: Any) -> Any:
    return label.strip() if isinstance(label, str) else label


def _native_categories(model: Any) -> dict[str, list[Any]]:
    """By column, for a booster that takes pandas' categories."""
    if is_lightgbm(model) and (known := model.booster_.pandas_categorical):
        positions = model.booster_.params.get("categorical_column") or model.booster_.params["categorical_feature"]
        return (
            dict(zip(model.feature_names_in_[positions], known, strict=False)) if len(positions) == len(known) else {}
        )
    if not hasattr(model, "get_booster") or "c" not in ((booster := model.get_booster()).feature_types or []):
        return {}
    stored = booster.get_categories(export_to_arrow=True).to_arrow()
    if not (found := {name: own.to_pylist() for name, own in stored if own is not None}):
        raise InputError("This XGBoost model did not keep its categories; train it again with XGBoost 3.1 or later.")
    return found


def _fitted_parts(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _fitted_parts(item, seen)
    elif hasattr(value, "get_params") and not isinstance(value, type | np.ndarray) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _fitted_parts(list(vars(value).values()), seen)
