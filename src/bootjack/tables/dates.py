"""Columns of text that are dates."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.errors import InputError

_TIME = r"(?:[ T,]+\d{1,2}:\d\d.{0,20})?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
_YEAR_LAST = r"^(?:(\d\d?)[-/.](\d\d?)[-/.](\d{4})|(\d\d?)/(\d\d?)/(\d\d)|(\d\d)[-.](\d\d)[-.](\d\d))"
_IN_WORDS = rf"^(?:\d\d?[-. ]+{_MONTH}|{_MONTH} \d\d?)[-, ]+(?:\d{{4}}|\d\d)"
_ANY = f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}){_TIME}"


def as_dates(text: pa.ChunkedArray, name: str, order: str | None) -> pa.Array | None:
    """None unless the cells are nearly all dates. `order` is day-first or month-first, if the user has said."""
    if any(_share_of_dates(part) < 0.85 for part in (text.drop_null()[:50], text)):
        return None
    codes, distinct = pd.factorize(text.to_pandas())
    spelt = pd.Series(distinct, dtype="str")
    moments = _parsed(_year_first(spelt, name, order).where(spelt.str.match(_ANY)))
    if moments.isna().mean() > 0.5:
        return None  # codes that only look like dates
    if moments.hasnans:
        stray = spelt[moments.isna()].iloc[0]
        raise InputError(f"Column {name!r} holds dates, but {stray!r} is not one; mend it, or --drop the column.")
    return pa.array(moments.dt.tz_localize(None).dt.as_unit("us")).take(pa.array(codes, mask=codes < 0))


def _share_of_dates(text: pa.ChunkedArray) -> float:
    return pc.mean(pc.match_substring_regex(text, _ANY)).as_py() or 0


def _year_first(spelt: pd.Series, name: str, order: str | None) -> pd.Series:
    is_open = spelt.str.match(_YEAR_LAST + _TIME)
    if is_open.any():
        parts = spelt[is_open].str.extract(r"^(\d+)\D(\d+)\D(\d+)(.*)")
        first, second, year = (parts[at].astype(int) for at in range(3))
        if order is None and (first > 12).any() != (second > 12).any():
            order = "day-first" if (first > 12).any() else "month-first"
        elif order is None and spelt[is_open].str.match(r"\d+\.").all():
            order = "day-first"  # the only order that is written with points
        elif order is None and (first > 12).any():
            return spelt.mask(is_open)
        elif order is None and (first != second).any():
            raise InputError(
                f"In column {name!r}, {spelt[is_open][first != second].iloc[0]!r} can be read in two ways; "
                "pass --dates day-first or --dates month-first."
            )
        month, day = (parts[1], parts[0]) if order == "day-first" else (parts[0], parts[1])
        year = year.where(year > 99, year + 1900 + 100 * (year < 69))
        spelt = spelt.mask(is_open, year.astype("str") + "-" + month + "-" + day + parts[3])
    return spelt


def _parsed(spelt: pd.Series) -> pd.Series:
    """The quick parser takes what it can, and the slow one the rest."""
    moments = pd.to_datetime(spelt, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    rest = spelt[moments.isna()].dropna()
    rest = rest[~rest.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)")]  # it would swap a 13th month with the day
    if len(rest):
        moments[rest.index] = pd.to_datetime(rest, format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    return moments
