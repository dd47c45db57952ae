"""Cells that hold no number, label or date."""

import pandas as pd

from bootjack.errors import InputError

MISSING_MARKERS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]


def refuse_nested(column: pd.Series) -> None:
    """As categories, lists and bytes would be nearly all distinct, and silently tell a model nothing."""
    if column.dtype.kind in "OSV" and len(known := column.dropna()):
        first = known.iloc[0]
        if isinstance(first, bytes) or not pd.api.types.is_scalar(first):
            kind = "bytes" if isinstance(first, bytes) else "lists or records"
            raise InputError(f"Column {column.name!r} holds {kind}; turn it into plain columns, or leave it out.")
