"""Columns of text that are numbers, however the decimals and thousands are marked."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from bootjack.tables.cells import MISSING_AMONG_NUMBERS

_DECIMAL_POINT = r"^[+-]?(\d+\.(\d\d?|\d{4,})|(0?|\d{4,})\.\d+)([eE][+-]?\d+)? ?%?$"  # and not one between thousands
_GAPS = " '"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # of the decimals, and of the thousands
# A currency or a percent sign, if every cell has the same.
_AFFIXES = [r"^([+-]?)\$ ?", "^([+-]?)€ ?", "^([+-]?)£ ?", "() ?€$", "() ?%$"]


def own_mark(text: pa.ChunkedArray) -> str | None:
    """What a column of numbers shows its decimal mark to be: `comma`, `point`, or `open` for such as 1,234 or 1.234."""
    has_commas = pc.any(pc.match_substring(text, ",")).as_py()
    if any(cell and re.match(_DECIMAL_POINT, cell) for cell in text[:5].to_pylist()) and not has_commas:
        return "point"
    if not _may_be_numbers(text):
        return None
    if has_commas:
        digits = _tidied(text)
        with_commas = digits.filter(pc.match_substring(digits, ","))
        fits = [mark for mark in _MARKS if _all_match(with_commas, _pattern(mark))]
        if len(fits) < 2:
            return next(iter(fits), None)
        return "point" if len(with_commas) > 1 and _has_decimal_points(digits) else "open"
    if _has_decimal_points(text):
        return "point"
    return "open" if pc.any(pc.match_substring_regex(text, r"\d\.\d")).as_py() else None


def has_bare_integers(text: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, r"^[+-]?\d{1,3}$")).as_py())


def as_numbers(text: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray | None:
    """None unless every cell is a number or missing. Where the `mark` is a comma, 3.750 is three thousand and more."""
    first = next(filter(None, text[:50].to_pylist()), "")
    if len(first) >= 19 and first.isdigit() and _all_match(text, r"^\d{19,}$"):
        return None  # long identifiers would merge as floats
    if mark != "comma" and (numbers := _cast(text)) is not None:
        return numbers
    if not _may_be_numbers(text):
        return None
    digits = _tidied(text)
    if mark is not None:
        decimals, thousands = _MARKS[mark]
        plain = pc.replace_substring(pc.replace_substring_regex(digits, f"[{thousands}{_GAPS}]", ""), decimals, ".")
        is_marked = pc.match_substring_regex(digits, _pattern(mark))
        if mark == "comma" and _has_decimal_points(digits):  # typed by two hands
            is_marked = pc.and_(is_marked, pc.match_substring(digits, ","))
        digits = pc.if_else(is_marked, plain, digits)
    return _cast(digits)


def _may_be_numbers(text: pa.ChunkedArray) -> bool:
    return _all_match(without(text[:50], MISSING_AMONG_NUMBERS), r"\pN|(?i)inf")


def _has_decimal_points(text: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring_regex(part, _DECIMAL_POINT)).as_py() for part in (text[:50], text))


def without(cells: pa.ChunkedArray, markers: list[str]) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(cells, pa.array(markers, cells.type)), None, cells)


def _pattern(mark: str) -> str:
    decimals, thousands = _MARKS[mark]
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{_GAPS}]\d{{3}})+([{decimals}]\d+)?"
    return rf"^[+-]?({grouped}|(\d+|\d*[{decimals}]\d+)([eE][+-]?\d+)?)$"


def _tidied(text: pa.ChunkedArray) -> pa.ChunkedArray:
    digits = without(text, MISSING_AMONG_NUMBERS)
    if not pc.all(pc.string_is_ascii(digits), min_count=0).as_py():
        digits = pc.replace_substring(pc.utf8_normalize(digits, "NFKC"), "\u2212", "-")
    for affix in _AFFIXES:
        if _all_match(digits, affix):
            return pc.replace_substring_regex(digits, affix, r"\1")
    return digits


def _cast(digits: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for number_type in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            digits[:50].cast(number_type)  # a cast that fails is slow to do so
            return digits.cast(number_type)
    return None


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    # The first cells rule out most columns, at no cost.
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:50], cells))
