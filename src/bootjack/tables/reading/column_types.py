"""Settling whether each column of text is numbers, dates or text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bootjack.errors import InputError
from bootjack.study import BaseStudy
from bootjack.tables.cells import MISSING_AMONG_NUMBERS, MISSING_MARKERS, plain_spelling
from bootjack.tables.reading.dates import as_dates
from bootjack.tables.reading.numbers import as_numbers, has_bare_integers, own_mark, without


class Known(NamedTuple):
    """What the training table says of how to read new rows."""

    columns: Mapping[str, set[str] | None]  # with the values of those that are text
    habits: Mapping[str, str]  # its `decimal` mark and order of `dates`, for a file too short to show its own


def typed_columns(
    names: list[str],
    texts: Sequence[pa.ChunkedArray],
    study: BaseStudy,
    known: Known | None,
    separator: str | None = None,
) -> tuple[list[pa.ChunkedArray], dict[str, str]]:
    """The columns, and the decimal mark and order of dates that they showed."""
    by_name = {plain_spelling(name): values for name, values in (known.columns if known else {}).items()}
    unused = {plain_spelling(name) for name in [*study.drop, *study.keep, study.group or ""]} - by_name.keys()
    keys = [plain_spelling(name) for name in names]
    in_use = [key not in unused and (known is None or key in by_name) for key in keys]
    own_marks = [own_mark(text) if by_name.get(key) is None else None for key, text in zip(keys, texts, strict=True)]
    shown = {mark for mark, used in zip(own_marks, in_use, strict=True) if used and mark and mark != "open"}
    habits = dict(known.habits if known else {}) | ({"decimal": min(shown)} if len(shown) == 1 else {})
    typed = []
    for name, key, text, mark, used in zip(names, keys, texts, own_marks, in_use, strict=True):
        # A column that was text in training stays so, and a category that was spelt NA stays one.
        categories, found = by_name.get(key), None
        if categories is None:
            mark = study.decimal or (_settled_mark(name, text, mark, shown, habits, separator) if used else None)
            found = as_numbers(text, mark)
        if found is None and categories is None and used:
            found = as_dates(without(text, MISSING_AMONG_NUMBERS), name, study.dates, habits)
        typed.append(
            without(text, [m for m in MISSING_MARKERS if m not in (categories or ())]) if found is None else found
        )
    return typed, habits


def _settled_mark(
    name: str, text: pa.ChunkedArray, own: str | None, shown: set[str], habits: dict[str, str], separator: str | None
) -> str | None:
    """None leaves a column with commas as text, which is refused later."""
    if own == "comma" and separator == "," and "point" in shown:
        return None  # a list such as 1,2
    if own != "open":
        return own or "point"
    mark = habits.get("decimal") if len(shown) < 2 else None
    if with_commas := pc.sum(pc.match_substring(text, ",")).as_py():
        return None if with_commas == 1 and mark == "point" else mark
    if (mark, separator) == ("comma", ",") or (mark is None and separator == ";" and has_bare_integers(text)):
        raise InputError(
            f"The points in column {name!r} may mark decimals or thousands; pass --decimal point or comma."
        )
    return mark
