"""The rows to predict: held out of the table, or read from another and matched to it by column name."""

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, counted, listing
from bootjack.records import Note
from bootjack.resampling.seeds import holdout_generator
from bootjack.study import PredictionStudy
from bootjack.tables.cells import MISSING_MARKERS, plain_spelling
from bootjack.tables.names import spelt_alike
from bootjack.tables.reading.column_types import Known


def hold_out(
    table: pd.DataFrame, study: PredictionStudy, groups: np.ndarray | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and new rows. The new ones are indexed by their position in `table`."""
    table = table.reset_index(drop=True)
    unit_of = np.arange(len(table)) if groups is None else groups
    units, share = int(unit_of.max()) + 1, study.holdout or 0
    count = max(1, round(share * units if share < 1 else share))
    if count >= units:
        raise InputError(
            f"Holding out {count:,} of {units:,} {'groups' if study.group else 'rows'} leaves none to fit."
        )
    is_new = holdout_generator(study.seed).permutation(units)[unit_of] < count
    return table[~is_new].reset_index(drop=True), table[is_new]


def text_columns(table: pd.DataFrame) -> dict[str, set[str]]:
    """Each text column's values."""
    return {name: set(column.dropna().unique()) for name, column in table.items() if _is_text(column)}


def known_columns(table: pd.DataFrame) -> Known:
    return Known(dict.fromkeys(table.columns) | text_columns(table), table.attrs.get("habits", {}))


def unseen_category_notes(X: pd.DataFrame, new: pd.DataFrame) -> list[Note]:
    notes = []
    for name, known in text_columns(X).items():
        values = new[name].dropna()
        # Where categories are many, new ones are to be expected.
        if len(unseen := values[~values.isin(known)]) and len(known) <= 100:
            rows = counted(len(unseen), "new row")
            message = f"{name!r} has a value never trained on in {rows} ({listing(unseen.unique(), 3)})."
            notes.append(Note(code="unseen-category", message=message))
    return notes


def matched(new: pd.DataFrame, table: pd.DataFrame, features: list[str], target: str) -> pd.DataFrame:
    """The features of the new rows, and their target if they have one, typed as in `table`."""
    theirs = list(new.columns)
    new = new.rename(columns={found: name for name in [*features, target] if (found := spelt_alike(name, theirs))})
    if missing := [name for name in features if name not in new.columns]:
        raise InputError(f"The new table lacks the column {listing(map(repr, missing))}; add it, or --drop it.")
    names = [*features, target] if target in new.columns else features
    return pd.DataFrame({name: _typed_like(new[name], table[name]) for name in names}, index=new.index)


def _is_text(column: pd.Series) -> bool:
    return types.infer_dtype(_values_of(column)) == "string"


def _values_of(column: pd.Series) -> pd.Series:
    return column.dtype.categories.to_series() if isinstance(column.dtype, pd.CategoricalDtype) else column


def _typed_like(column: pd.Series, model: pd.Series) -> pd.Series:
    model = _values_of(model)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if _is_text(model):
        # convert_dtypes keeps the 1 of a column with gaps from becoming "1.0".
        text, known = column.convert_dtypes().astype("str"), set(model.dropna().unique())
        # A boolean, for one, is spelt true by one program and TRUE by another.
        spellings = {plain_spelling(value): value for value in known}
        if len(spellings) < len(known):
            return text
        if model.hasnans:  # the training file's NA was read as missing, so the same goes here
            text = text.mask(text.isin(set(MISSING_MARKERS) - known))
        return text.map(
            {value: spellings.get(plain_spelling(value), value) for value in text.dropna().unique()}
        ).astype("str")
    if types.infer_dtype(model) == "boolean":
        spelled = column.convert_dtypes().astype("str").str.lower()
        typed, kind = spelled.map({"true": True, "1": True, "false": False, "0": False}), "true or false"
    elif types.is_numeric_dtype(model):
        typed, kind = pd.to_numeric(column, errors="coerce"), "numbers"
        typed = typed.astype(model.dtype) if types.is_float_dtype(model) else typed
    elif types.is_datetime64_any_dtype(model):
        typed, kind = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True), "dates"
        typed = typed.dt.tz_convert(model.dt.tz)
    elif types.infer_dtype(model) == types.infer_dtype(column) or column.isna().all():
        return column
    else:
        typed, kind = column.where(column.isna()), f"{types.infer_dtype(model)} values"
    if (lost := typed.isna() & column.notna()).any():
        raise InputError(f"Column {column.name!r} holds {kind}, but the new table has {column[lost].iloc[0]!r} in it.")
    return typed


def with_shared_categories(X: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A category column stays one. A value that the training rows lack counts as missing."""
    features = new[list(X.columns)]
    for name, dtype in X.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            features[name] = new[name].where(new[name].isin(dtype.categories)).astype(dtype)
    return features
