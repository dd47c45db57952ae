"""Settling whether each column of text is numbers, dates or text."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from bootjack.studies.study import BaseStudy
from bootjack.tables.cells import MISSING_AMONG_NUMBERS, MISSING_MARKERS, plain_spelling
from bootjack.tables.formats import ColumnFormat, TableFormat
from bootjack.tables.reading import dates, numbers

_PLAIN = ColumnFormat(marks={".": "decimal"})


def typed_columns(
    names: list[str], texts: Sequence[pa.ChunkedArray], study: BaseStudy, separator: str | None = None
) -> tuple[list[pa.ChunkedArray], dict[str, ColumnFormat]]:
    """The columns of a training table, and how each was written."""
    unused = {plain_spelling(name) for name in [*study.drop, *study.keep, study.group or ""]}
    in_use = [plain_spelling(name) not in unused for name in names]
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        casts = list(threads.map(numbers.plain_numbers, texts))
    own_marks = [numbers.own_mark(text, cast) for text, cast in zip(texts, casts, strict=True)]
    shown = {mark for mark, used in zip(own_marks, in_use, strict=True) if used and mark and mark != "open"}
    typed, formats = [], {}
    order: str | None = None
    for name, text, found, own, used in zip(names, texts, casts, own_marks, in_use, strict=True):
        mark = study.decimal or (numbers.settled_mark(name, text, own, shown, separator) if used else None)
        # Whole numbers show no mark, so the table's stands for theirs.
        meant = mark if own or study.decimal else max(shown, default=None)
        if found is not None and meant != "comma":
            formats[name] = _PLAIN
        elif (found := numbers.as_numbers(text, mark)) is not None:
            formats[name] = numbers.number_format(text, meant)
        elif used and dates.are_dates(cells := numbers.without(text, MISSING_AMONG_NUMBERS)):
            own_order = study.dates or dates.date_order(cells, name, order)
            if (found := dates.as_dates(cells, name, own_order)) is not None:
                order = own_order or order
                formats[name] = ColumnFormat(date_order=order)
        typed.append(numbers.without(text, MISSING_MARKERS) if found is None else found)
    return typed, formats


def pinned_columns(
    names: list[str], texts: Sequence[pa.ChunkedArray], study: BaseStudy, pinned: TableFormat
) -> list[pa.ChunkedArray]:
    """The columns of new rows. One that does not fit its format stays text, and is refused when it is matched."""
    formats = pinned.under(names)
    numeric = {n: text for n, text in zip(names, texts, strict=True) if n in formats and formats[n].kind == "numbers"}
    casts = {name: numbers.plain_numbers(text) for name, text in numeric.items()}
    own_marks = {name: numbers.own_mark(text, casts[name]) for name, text in numeric.items()}
    # The marks of a file that was saved in another country.
    foreign = {mark for name, mark in own_marks.items() if numbers.departs(mark, formats[name])}
    typed = []
    for name, text in zip(names, texts, strict=True):
        form, found = formats.get(name, ColumnFormat()), None
        is_plain = not (foreign or form.unit or study.decimal == "comma") and form.marks in ({}, _PLAIN.marks)
        if is_plain and casts.get(name) is not None:
            found = casts[name]
        elif form.kind == "numbers":
            found = numbers.pinned_numbers(text, name, form, study.decimal, own_marks[name], foreign)
        elif form.kind == "dates":
            cells = numbers.without(text, MISSING_AMONG_NUMBERS)
            order = study.dates or dates.pinned_order(cells, name, form.date_order)
            found = dates.as_dates(cells, name, order, form.last_year)
        elif form.kind not in ("text", None):
            found = numbers.as_numbers(text, None)
        # A category that was spelt NA stays one.
        typed.append(numbers.without(text, list({*MISSING_MARKERS} - {*form.labels})) if found is None else found)
    return typed
