"""The rows to predict: matched to the training table by column name, and typed like it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from typing import Any

import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, counted, listing
from bootjack.notes import Note
from bootjack.options import option
from bootjack.tables.cells import MISSING_MARKERS, plain_spelling, refuse_nested
from bootjack.tables.formats import ColumnFormat, TableFormat
from bootjack.tables.names import alike_names
from bootjack.tables.schema import column_kind


class UnseenCategories:
    """Counts the values that were never trained on, as the new rows go by."""

    def __init__(self, pinned: TableFormat) -> None:
        # Where categories are many, new ones are to be expected.
        self._known = {name: form.labels for name, form in pinned.columns.items() if 0 < len(form.labels) <= 100}
        self._found: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, features: pd.DataFrame) -> UnseenCategories:
        for name in filter(self._known.__contains__, features):
            values = features[name].dropna()
            self._found[name].update(values[~values.isin(self._known[name])])
        return self

    def notes(self) -> list[Note]:
        found = [(name, counted(own.total(), "new row"), listing(own, 3)) for name, own in self._found.items() if own]
        messages = (f"{name!r} has a value never trained on in {rows} ({some})." for name, rows, some in found)
        return [Note(code="unseen-category", message=message) for message in messages]


def matched(new: pd.DataFrame, pinned: TableFormat, optional: Set[str | None], may_drop: bool = True) -> pd.DataFrame:
    """The features of the new rows, and those `optional` columns that they have, typed as in training."""
    found = alike_names(pinned.columns, list(new.columns))
    if missing := [name for name in pinned.columns if name not in found and name not in optional]:
        advice = f"; add it, or name it in {option('drop')}" if may_drop else ", which the ensemble needs"
        raise InputError(f"The new table lacks the column {listing(map(repr, missing))}{advice}.")
    typed = {name: _typed_like(new[theirs], pinned.columns[name]) for name, theirs in found.items()}
    return pd.DataFrame(typed, index=new.index)


def _typed_like(column: pd.Series, form: ColumnFormat) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if form.kind == "text":
        return _as_labels(column, form.labels)
    if form.kind == "boolean":
        typed = _as_labels(column, ("true", "false")).map({"true": True, "1": True, "false": False, "0": False})
    elif form.kind == "numbers":
        typed = pd.to_numeric(column, errors="coerce")
        typed = typed.astype(form.float_type) if form.float_type else typed
    elif form.kind == "dates":
        typed = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True).dt.tz_convert(form.timezone)
    elif form.kind == column_kind(column) or column.isna().all():
        return column
    else:
        typed = column.where(column.isna())
    if (lost := typed.isna() & column.notna()).any():
        kind = "true or false" if form.kind == "boolean" else form.kind
        raise InputError(f"Column {column.name!r} holds {kind}, but the new table has {column[lost].iloc[0]!r} in it.")
    return typed


def _as_labels(column: pd.Series, labels: tuple[str, ...]) -> pd.Series:
    """Spelt as in training: a boolean, for one, is spelt true by one program and TRUE by another."""
    counts = Counter(map(plain_spelling, labels))
    spellings = {plain: label for label in labels if counts[plain := plain_spelling(label)] == 1}
    known = set(labels)

    def label_of(cell: object) -> str | None:
        # The 1 of a column with gaps or fractions is 1.0.
        text = str(cell).removesuffix(".0") if types.is_float(cell) and str(cell) not in known else str(cell)
        if text in known:
            return text
        return None if text in MISSING_MARKERS else spellings.get(plain_spelling(text), text)

    refuse_nested(column)
    return column.map({cell: label_of(cell) for cell in column.dropna().unique()}).astype("str")


def categories_of(X: pd.DataFrame) -> dict[str, tuple[list[Any], bool]]:
    kinds = {name: dtype for name, dtype in X.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)}
    return {name: (dtype.categories.tolist(), bool(dtype.ordered)) for name, dtype in kinds.items()}


def with_categories(features: pd.DataFrame, categories: Mapping[str, tuple[list[Any], bool]]) -> pd.DataFrame:
    """A category column stays one. A value that the training rows lack counts as missing."""
    features = features.copy(deep=False)
    for name, (labels, ordered) in categories.items():
        features[name] = features[name].where(features[name].isin(labels)).astype(pd.CategoricalDtype(labels, ordered))
    return features


def of_new_rows(notes: list[Note]) -> list[Note]:
    """Notes on how a file was read, as told apart from the training table's."""
    return [note.model_copy(update={"message": f"New rows: {note.message}"}) for note in notes]
