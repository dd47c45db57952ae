"""Choosing the rows and feature columns of a study's table."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.cells import refuse_nested
from bootjack.errors import InputError, counted, listing, unknown
from bootjack.records import Note
from bootjack.study import BaseStudy

# With a currency, a unit, or any mark between the thousands.
_LOOKS_LIKE_A_NUMBER = "[-+(]?[$€£]? ?[0-9][0-9.,' \u00a0\u202f]*(?:[eE][-+]?[0-9]+)?(?: ?[%$€£)]| [a-zA-Zµ°/]{1,5})?"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|index|key|no|nr|num|number|row)\.?$|[a-z](?:Id|ID|No)$")
# In fewer rows, a real feature can look like an identifier by chance.
_ROWS_TO_JUDGE = 20


def check_names(table: pd.DataFrame, study: BaseStudy) -> None:
    if study.target is None:
        raise InputError(f"Name the column to predict with --target; the table has {listing(table.columns, 16)}.")
    for name in [study.target, *study.roles().values(), *study.drop, *study.keep]:
        if name is not None and name not in table.columns:
            raise unknown("column", name, table.columns)
    for role, name in {"target": study.target, **study.roles()}.items():
        refuse_nested(table[name])
        if role != "target" and name == study.target:
            raise InputError(f"{study.target!r} cannot be both the target and the {role}.")


def with_known_target(table: pd.DataFrame, study: BaseStudy) -> tuple[pd.DataFrame, list[Note]]:
    outcome = table[study.target]
    if outcome.isna().all():
        raise InputError(f"The target {study.target!r} is empty in every row.")
    _refuse_totals(table)
    if study.target not in study.keep:
        _refuse_respellings(outcome)
    if study.task != "classification":
        _refuse_stray_text(outcome, "mend it, or pass --task classification if the values are classes")
    if not (missing := int(outcome.isna().sum())):
        return table, []
    note = Note(code="missing-target", message=f"Left out {counted(missing, 'row')} with no {study.target!r}.")
    known = table[outcome.notna()]
    return known.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else known, [note]


def choose_features(table: pd.DataFrame, study: BaseStudy, screen: bool) -> tuple[list[str], list[Note]]:
    """The feature columns. `screen` leaves out identifiers; a model that picks its own columns gets them all."""
    features, notes = [], []
    for name in table.columns:
        if name in (study.target, *study.roles().values(), *study.drop):
            continue
        reason = None if name in study.keep else _identifies_rows(table[name])
        if reason and screen:
            notes.append(Note(code="id-column", message=f"Left out {name!r}, which {reason}; --keep uses it anyway."))
            continue
        if reason:
            message = f"The Pipeline gets {name!r}, which {reason}; --drop it unless that is meant."
            notes.append(Note(code="id-column-kept", message=message))
        if screen and name not in study.keep:
            _refuse_stray_text(table[name], "mend it, --drop the column, or --keep it as categories")
        features.append(name)
    if not features:
        reasons = "".join(f" {note.message}" for note in notes[:1])
        raise InputError(f"No column is left to use as a feature.{reasons}")
    return features, notes


def _refuse_totals(table: pd.DataFrame) -> None:
    for name, cell in table.iloc[-1].items():
        if isinstance(cell, str) and _TOTAL.fullmatch(cell) and (table[name] == cell).sum() == 1:
            raise InputError(f"The last row is marked {cell!r}, so it is no observation; remove it.")


def _refuse_respellings(outcome: pd.Series) -> None:
    if not types.is_string_dtype(known := outcome.dropna()):
        return
    spellings: dict[str, str] = {}
    for label in known.unique():
        if len(label) > 1 and (first := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(f"The target has both {first!r} and {label!r}; spell them alike, or --keep the target.")


def _identifies_rows(column: pd.Series) -> str | None:
    values = column.dropna()
    if len(values) < _ROWS_TO_JUDGE:
        return None
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(dtype=float)
        if not np.isfinite(numbers).all() or (numbers % 1).any() or (distinct := values.nunique()) < 0.95 * len(values):
            return None
        # Rows that were left out or shuffled leave gaps in a counter, but its values stay mostly consecutive.
        if np.ptp(numbers) < 1.5 * distinct:
            return "numbers the rows"
        if _ID_NAME.search(str(column.name)):
            return "is named as an ID and differs in nearly every row"
    elif types.is_string_dtype(values) and values.nunique() > 0.7 * len(values) and _stray_text(values) is None:
        return "is text that differs in most rows"
    return None


def _stray_text(column: pd.Series) -> str | None:
    """In a text column that is nearly all numbers, a value that kept it from being read as numbers."""
    values = column.dropna()
    if values.empty or not types.is_string_dtype(values) or isinstance(values.dtype, pd.CategoricalDtype):
        return None
    if values.nunique() <= 10 and len(values) > 50:
        return None  # a scale such as 1, 2, 3, 4+
    if values.str.fullmatch(_LOOKS_LIKE_A_NUMBER).mean() < 0.85:
        return None
    strays = values[pd.to_numeric(values, errors="coerce").isna()]
    return None if strays.empty else str(strays.iloc[0])


def _refuse_stray_text(column: pd.Series, advice: str) -> None:
    if (stray := _stray_text(column)) is not None:
        raise InputError(f"Column {column.name!r} holds numbers, but {stray!r} is not plainly one; {advice}.")
