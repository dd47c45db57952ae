"""Columns of text that are dates."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.errors import InputError

# Where the year, the month and the day stand.
_ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
_TIME = r"(?:[ T,]+\d{1,2}:\d\d.{0,20})?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
_YEAR_LAST = r"^(?:(\d\d?)[-/.](\d\d?)[-/.](\d{4})|(\d\d?)[/-](\d\d?)[/-](\d\d)|(\d\d)\.(\d\d)\.(\d\d))"
_IN_WORDS = rf"^(?:[A-Z][a-z]{{2,8}},? )?(?:\d\d?[-. ]*{_MONTH}|{_MONTH} \d\d?[, ])[-, ]*(?:\d{{4}}|\d\d)"
_MONTH_ONLY = r"^(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
_ANY = f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}|{_MONTH_ONLY}){_TIME}"


def as_dates(text: pa.ChunkedArray, name: str, order: str | None, habits: dict[str, str]) -> pa.Array | None:
    """None unless the cells are nearly all dates. `order` is the user's; one that is found goes in `habits`."""
    if any(_share_of_dates(part) < 0.85 for part in (text.drop_null()[:50], text)):
        return None
    codes, distinct = pd.factorize(text.to_pandas())
    spelt = pd.Series(distinct, dtype="str")
    moments = _parsed(_year_first(spelt, name, order, habits).where(spelt.str.match(_ANY)))
    if moments.isna().mean() > 0.5:
        return None  # codes that only look like dates
    if moments.hasnans:
        stray = spelt[moments.isna()].iloc[0]
        raise InputError(f"Column {name!r} holds dates, but {stray!r} is not one; mend it, or --drop the column.")
    return pa.array(moments.dt.tz_localize(None).dt.as_unit("us")).take(pa.array(codes, mask=codes < 0))


def _share_of_dates(text: pa.ChunkedArray) -> float:
    return pc.mean(pc.match_substring_regex(text, _ANY)).as_py() or 0


def _year_first(spelt: pd.Series, name: str, order: str | None, habits: dict[str, str]) -> pd.Series:
    if not (is_open := spelt.str.match(_YEAR_LAST + _TIME)).any():
        return spelt
    parts = spelt[is_open].str.extract(r"^(\d+)\D(\d+)\D(\d+)(.*)")
    numbers = parts[[0, 1, 2]].astype(int)
    fitting = [
        known for known, (_, month, day) in _ORDERS.items() if numbers[month].max() <= 12 and numbers[day].max() <= 31
    ]
    if not spelt[is_open].str.match(r"\d\d-\d\d-\d\d(?!\d)").all():
        fitting = [known for known in fitting if known != "year-first"]
    if spelt[is_open].str.match(r"\d+\.").all():
        fitting = fitting[:1]  # with points, the day comes first
    if order is None and not fitting:
        return spelt.mask(is_open)
    if order is None and len(fitting) == 1:
        habits["dates"] = fitting[0]
    elif order is None and habits.get("dates") not in fitting:
        raise InputError(
            f"In column {name!r}, {spelt[is_open].iloc[0]!r} can be read in more than one way; "
            f"pass {' or '.join(f'--dates {known}' for known in fitting)}."
        )
    year, month, day = _ORDERS[order or habits["dates"]]
    dashed = _with_century(numbers[year]).astype("str") + "-" + parts[month] + "-" + parts[day] + parts[3]
    return spelt.mask(is_open, dashed)


def _with_century(years: pd.Series) -> pd.Series:
    """Two-digit years are taken to span as short a time as they can, ending before 2050."""
    if not len(short := np.unique(years[years < 100])):
        return years
    first = short[(np.argmax(np.diff(short, append=short[0] + 100)) + 1) % len(short)]
    since = (years - first) % 100
    return years.where(years > 99, first + since + (2000 if first + since[years < 100].max() < 50 else 1900))


def _parsed(spelt: pd.Series) -> pd.Series:
    """The quick parser takes what it can, and the slow one the rest."""
    moments = pd.to_datetime(spelt, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    rest = spelt[moments.isna()].dropna()
    rest = rest[~rest.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)")]  # it would swap a 13th month with the day
    if len(rest):
        moments[rest.index] = pd.to_datetime(rest, format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    return moments
