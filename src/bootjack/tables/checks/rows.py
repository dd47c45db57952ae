"""The rows of a study's table that can be used, with each label spelt one way."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, counted
from bootjack.notes import Note
from bootjack.options import option
from bootjack.resampling.gap import gap_in_words, times_outside
from bootjack.studies.study import BaseStudy
from bootjack.tables.cells import plain_spelling
from bootjack.tables.checks.columns import stray_text_notes
from bootjack.tables.checks.row_roles import time_order

_TOTAL = re.compile(r"(grand |sub)?totals?:?|(sum|average|mean):?", re.IGNORECASE)
_GENOTYPE = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)
_MOST_LABELS = 100_000


def usable_rows(table: pd.DataFrame, study: BaseStudy) -> tuple[pd.DataFrame, list[Note]]:
    if table[study.target].isna().all():
        raise InputError(f"The target {study.target!r} is empty in every row.")
    _refuse_totals(table)
    table, notes = _spelt_one_way(table, study)
    outcome = table[study.target]
    if study.task != "classification":
        notes += stray_text_notes(
            outcome, f"mend it, or pass {option('task', 'classification')} if the values are classes"
        )
    if missing := int(outcome.isna().sum()):
        notes.append(
            Note(code="missing-target", message=f"Left out {counted(missing, 'row')} with no {study.target!r}.")
        )
        known = table[outcome.notna()]
        # A row of units, or a footnote, may be all that kept a column from being numbers.
        text = [name for name, dtype in table.dtypes.items() if dtype == "str" and name not in study.keep]
        freed = [name for name in text if _are_numbers(known[name]) and not _are_numbers(table[name])]
        table = known.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else known
        for name in freed:
            numbers = pd.to_numeric(table[name])
            # to_numeric can be out in the last digit, where a clean file's numbers are exact.
            table[name] = table[name].astype(float) if types.is_float_dtype(numbers) else numbers
    return table, notes


def latest_rows(table: pd.DataFrame, study: BaseStudy) -> tuple[np.ndarray | None, list[Note]]:
    """Which to keep, unless all."""
    if (span := getattr(study, "latest", None)) is None:
        return None, []
    if (time := study.roles().get("time")) is None:
        raise InputError(f"latest needs the column that orders the rows; name it with {option('time')}.")
    places, moments = time_order(table[time], len(table))
    kept = places >= times_outside(span, moments)
    message = f"Took the latest {gap_in_words(span)} of {time!r}: {kept.sum():,} of {counted(len(table), 'row')}."
    return kept, [Note(code="latest-rows", message=message)]


def _are_numbers(column: pd.Series) -> bool:
    return all(pd.to_numeric(part, errors="coerce").count() == part.count() for part in (column.iloc[:50], column))


def _refuse_totals(table: pd.DataFrame) -> None:
    for name, cell in table.iloc[-1].items():
        if isinstance(cell, str) and _TOTAL.fullmatch(cell) and (table[name] == cell).sum() == 1:
            raise InputError(f"The last row is marked {cell!r}, so it is no observation; remove it.")


def _spelt_one_way(table: pd.DataFrame, study: BaseStudy) -> tuple[pd.DataFrame, list[Note]]:
    table, notes, roles = table.copy(deep=False), [], [study.target, study.group]
    for name, dtype in table.dtypes.items():
        if dtype.kind != "O" or name in [*study.keep, *study.drop] or not (study.respells_features or name in roles):
            continue
        column = table[name]
        if types.is_string_dtype(column.dropna()) and (respellings := _respellings(column)):
            merged = column.astype(object).map(respellings).fillna(column.astype(object)).astype("str")
            table[name] = merged.astype("category") if isinstance(dtype, pd.CategoricalDtype) else merged
            other, usual = next(iter(respellings.items()))
            rows = counted(int(column.isin(respellings).sum()), "row")
            message = f"In {name!r}, {rows} took a label's usual spelling ({other!r} as {usual!r}); "
            message += f"{option('keep')} stops that."
            notes.append(Note(code="respelt", message=message))
    return table, notes


def _respellings(column: pd.Series) -> dict[str, str]:
    """Each rarer spelling of a label -> its commonest."""
    counts = column.value_counts()
    if len(counts) > _MOST_LABELS:
        return {}
    usual: dict[str, str] = {}
    found = {label: usual.setdefault(plain_spelling(label), label) for label in counts.index[counts > 0]}
    # In the genotypes AA, Aa and aa, the case is the meaning.
    return {label: common for label, common in found.items() if label != common and not _GENOTYPE.fullmatch(label)}
