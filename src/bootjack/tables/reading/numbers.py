"""Columns of text that are numbers, however the decimals and thousands are marked."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from bootjack.errors import InputError
from bootjack.options import option
from bootjack.tables.cells import MISSING_AMONG_NUMBERS
from bootjack.tables.formats import ColumnFormat, Role

_DECIMAL_POINT = r"^[+-]?(\d+\.(\d\d?|\d{4,})|(0?|\d{4,})\.\d+)([eE][+-]?\d+)? ?%?$"  # and not one between thousands
_GAPS = " '"
_MARKS = frozendict({"point": (".", ","), "comma": (",", ".")})  # of the decimals, and of the thousands
_UNITS = frozendict({"$": r"^([+-]?)\$ ?", "€": "^([+-]?)€ ?| ?€$", "£": "^([+-]?)£ ?", "%": "() ?%$"})


def own_mark(text: pa.ChunkedArray, plain: pa.ChunkedArray | None = None) -> str | None:
    """What a column of numbers shows its decimal mark to be: `comma`, `point`, or `open` for such as 1,234 or 1.234."""
    if not _may_be_numbers(text) if plain is None else pa.types.is_integer(plain.type):
        return None
    if plain is None and pc.any(pc.match_substring(text, ",")).as_py():
        digits = _tidied(text)
        with_commas = digits.filter(pc.match_substring(digits, ","))
        fits = [mark for mark in _MARKS if _all_match(with_commas, _pattern(mark))]
        if len(fits) < 2:
            return next(iter(fits), None)
        return "point" if len(with_commas) > 1 and _has_decimal_points(digits) else "open"
    if _has_decimal_points(text):
        return "point"
    return "open" if pc.any(pc.match_substring_regex(text, r"\d\.\d")).as_py() else None


def settled_mark(
    name: str, text: pa.ChunkedArray, own: str | None, shown: set[str], separator: str | None
) -> str | None:
    """`shown` are the marks of the table's columns. None leaves a column with commas as text, to be refused later."""
    if own == "comma" and separator == "," and "point" in shown:
        return None  # a list such as 1,2
    if own != "open":
        return own or "point"
    mark = min(shown) if len(shown) == 1 else None
    if with_commas := pc.sum(pc.match_substring(text, ",")).as_py():
        return None if with_commas == 1 and mark == "point" else mark
    has_bare_integers = pc.any(pc.match_substring_regex(text, r"^[+-]?\d{1,3}$")).as_py()
    if (mark, separator) == ("comma", ",") or (mark is None and separator == ";" and has_bare_integers):
        raise InputError(
            f"The points in column {name!r} may mark decimals or thousands; pass {option('decimal', 'point')} or comma."
        )
    return mark


def plain_numbers(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """None unless every cell is empty, or a number as a program writes it."""
    return None if _are_long_codes(text) else _cast(text)


def as_numbers(text: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray | None:
    """None unless every cell is a number or missing. Where the `mark` is a comma, 3.750 is three thousand and more."""
    if _are_long_codes(text) or not _may_be_numbers(text):
        return None
    digits = _tidied(text)
    if mark is not None:
        is_marked = pc.match_substring_regex(digits, _pattern(mark))
        if mark == "comma" and _has_decimal_points(digits):  # typed by two hands
            is_marked = pc.and_(is_marked, pc.match_substring(digits, ","))
        digits = pc.if_else(is_marked, _plain(digits, mark), digits)
    return _cast(digits)


def number_format(text: pa.ChunkedArray, mark: str | None) -> ColumnFormat:
    """How a column that `as_numbers` has read with this `mark` is written."""
    decimals, thousands = _MARKS[mark or "point"]
    marks: dict[str, Role] = {decimals: "decimal"}
    if pc.any(pc.match_substring(text, thousands)).as_py():
        marks[thousands] = "decimal" if mark == "comma" and _has_decimal_points(_tidied(text)) else "thousands"
    return ColumnFormat(marks=marks, unit=_unit(_normal(text)))


def departs(own: str | None, pinned: ColumnFormat) -> bool:
    return own in _MARKS and _roles(pinned).get(_MARKS[own][0]) != "decimal"


def pinned_numbers(
    text: pa.ChunkedArray, name: str, pinned: ColumnFormat, given: str | None, own: str | None, foreign: set[str | None]
) -> pa.ChunkedArray | None:
    """Each cell by itself, and such as 1,234 as in training. `given` is the user's mark, and `own` the column's."""
    digits = _normal(text)
    unit = pinned.unit or _unit(digits)
    if (pinned.unit == "%") != (unit == "%" and _all_match(digits, _UNITS["%"])):
        raise InputError(f"Column {name!r} must have a % on every number of both tables, or on none: 5% may be 0.05.")
    digits = pc.replace_substring_regex(digits, _UNITS[unit], r"\1") if unit else digits
    roles = _roles(pinned)
    for mark in [given] if given else foreign:
        for sign, role in zip(_MARKS[str(mark)], ("decimal", "thousands"), strict=True):
            # The new file settles only what the training table left open.
            if roles.setdefault(sign, role) != role and (own not in _MARKS or own in foreign):
                roles[sign] = "both"
    is_point, is_comma = (pc.match_substring_regex(digits, _pattern(mark)) for mark in _MARKS)
    for mark, (sign, _) in _MARKS.items():
        is_open = pc.match_substring_regex(digits, rf"^[+-]?[1-9]\d{{0,2}}[{sign}]\d{{3}}$")
        if not pc.any(is_open).as_py():
            continue
        if roles.get(sign) not in ("decimal", "thousands"):
            advice = (
                "write it as the training table does"
                if sign in roles
                else f"pass {option('decimal', 'point')} or comma"
            )
            raise InputError(
                f"In column {name!r} of the new table, the {mark} of {digits.filter(is_open)[0].as_py()!r} may mark "
                f"decimals or thousands; {advice}."
            )
        if (roles[sign] == "decimal") == (mark == "comma"):
            is_point = pc.and_not(is_point, is_open)
    by_comma = pc.if_else(is_comma, _plain(digits, "comma"), digits)
    return _cast(pc.if_else(is_point, _plain(digits, "point"), by_comma))


def _roles(pinned: ColumnFormat) -> dict[str, str]:
    return dict(pinned.marks or {".": "decimal"})


def _plain(digits: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    decimals, thousands = _MARKS[mark]
    return pc.replace_substring(pc.replace_substring_regex(digits, f"[{thousands}{_GAPS}]", ""), decimals, ".")


def _are_long_codes(text: pa.ChunkedArray) -> bool:
    """As floats they would merge."""
    first = text[0].as_py() or next(filter(None, text[:50].to_pylist()), "") if len(text) else ""
    return len(first) >= 19 and first.isdigit() and _all_match(text, r"^\d{19,}$")


def _may_be_numbers(text: pa.ChunkedArray) -> bool:
    return _all_match(without(text[:50], MISSING_AMONG_NUMBERS), r"\pN|(?i)inf")


def _has_decimal_points(text: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring_regex(part, _DECIMAL_POINT)).as_py() for part in (text[:50], text))


def without(cells: pa.ChunkedArray, markers: list[str]) -> pa.ChunkedArray:
    is_marker = pc.is_in(cells, pa.array(markers, cells.type))
    return pc.if_else(is_marker, None, cells) if pc.any(is_marker).as_py() else cells


def _pattern(mark: str) -> str:
    decimals, thousands = _MARKS[mark]
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{_GAPS}]\d{{3}})+([{decimals}]\d+)?"
    return rf"^[+-]?({grouped}|(\d+|\d*[{decimals}]\d+)([eE][+-]?\d+)?)$"


def _tidied(text: pa.ChunkedArray) -> pa.ChunkedArray:
    digits = _normal(text)
    return pc.replace_substring_regex(digits, _UNITS[unit], r"\1") if (unit := _unit(digits)) else digits


def _normal(text: pa.ChunkedArray) -> pa.ChunkedArray:
    digits = without(text, MISSING_AMONG_NUMBERS)
    if pc.all(pc.string_is_ascii(digits), min_count=0).as_py():
        return digits
    return pc.replace_substring(pc.utf8_normalize(digits, "NFKC"), "\u2212", "-")


def _unit(digits: pa.ChunkedArray) -> str | None:
    """The currency or percent sign that every cell has."""
    first = next(filter(None, digits.drop_null()[:1].to_pylist()), "")
    return next((unit for unit, pattern in _UNITS.items() if unit in first and _all_match(digits, pattern)), None)


def _cast(digits: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for number_type in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            digits[:1000].cast(number_type)  # a cast that fails is slow to do so
            return digits.cast(number_type)
    return None


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    # The first cells rule out most columns, at no cost.
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:50], cells))
