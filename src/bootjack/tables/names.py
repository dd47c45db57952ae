"""Finding the columns that a study names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from bootjack.errors import InputError, listing, unknown
from bootjack.options import option
from bootjack.studies.study import BaseStudy
from bootjack.tables.cells import plain_spelling, refuse_nested


def with_exact_names[S: BaseStudy](study: S, table: pd.DataFrame) -> S:
    """The study, with every column called as the table calls it."""
    if study.target is None:
        raise InputError(
            f"Name the column to predict with {option('target')}; the table has {listing(table.columns, 16)}."
        )
    names = list(table.columns)
    changes: dict[str, Any] = {
        key: [find_column(name, names) for name in getattr(study, key)] for key in ("drop", "keep")
    }
    for key in ("target", *study.roles(), "by"):
        if (name := getattr(study, key, None)) is not None:
            changes[key] = find_column(name, names)
            refuse_nested(table[changes[key]])
            if key not in ("target", "by") and changes[key] == changes["target"]:
                raise InputError(f"{changes[key]!r} cannot be both the target and the {key}.")
    return study.model_copy(update=changes)


def find_column(name: str, columns: Sequence[str]) -> str:
    """By its name, whatever the case, or else by its position from 1; -1 is the last."""
    if (found := alike_names([name], columns).get(name)) is not None:
        return found
    if not name.removeprefix("-").isdecimal():
        raise unknown("column", name, columns)
    if not 1 <= abs(position := int(name)) <= len(columns):
        raise InputError(f"There is no column {name}; positions run from 1 to {len(columns)}, and -1 is the last.")
    return columns[position - (position > 0)]


def alike_names(names: Iterable[str], columns: Sequence[str]) -> dict[str, str]:
    """Each name -> the column that has it, or else the only one that is spelt alike."""
    exact, plain = set(columns), [plain_spelling(column) for column in columns]
    counts = Counter(plain)
    alike = {key: column for key, column in zip(plain, columns, strict=True) if counts[key] == 1}
    found = {name: name if name in exact else alike.get(plain_spelling(name)) for name in names}
    return {name: column for name, column in found.items() if column is not None}
