"""What counts as an empty cell, as the same label, and as no plain value at all."""

import unicodedata

import pandas as pd

from bootjack.errors import InputError

MISSING_MARKERS = ["", "?", "NA", "N/A", "N/a", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
# In a text column these can be real categories.
MISSING_AMONG_NUMBERS = [*MISSING_MARKERS, "None", "none", "na", "Null", "-", "--", "."]
MISSING_AMONG_NUMBERS += ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
# With a currency, a unit, or any mark between the thousands.
LOOKS_LIKE_A_NUMBER = (
    "[-+(\u2212]?(?:[A-Z]?[$€£¥₹₩₽] ?)?[.,]?[0-9][0-9.,' \u00a0\u202f]*(?:[eE][-+]?[0-9]+)?"
    "(?: ?[%$€£¥₹₩₽)-]| [a-zA-Zµ°/]{1,5}|[kmc]?[gml]|lbs?|m?s|min|yrs?|°[CF]?)?"
)


def plain_spelling(text: str) -> str:
    """The same for all the ways of typing one name or label."""
    text = text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def refuse_nested(column: pd.Series) -> None:
    """As categories, lists and bytes would be nearly all distinct, and silently tell a model nothing."""
    if column.dtype.kind in "OSV" and len(known := column.dropna()):
        first = known.iloc[0]
        if isinstance(first, bytes) or not pd.api.types.is_scalar(first):
            kind = "bytes" if isinstance(first, bytes) else "lists or records"
            raise InputError(f"Column {column.name!r} holds {kind}; turn it into plain columns, or leave it out.")
