"""Columns of text that are dates."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.errors import InputError
from bootjack.options import option

# Where the year, the month and the day stand.
_ORDERS = frozendict({"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)})
_TIME = r"(?:[ T,]+\d{1,2}:\d\d.{0,20})?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_YEAR_FIRST = r"^\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"^(?:\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[/-]\d\d?[/-]\d\d|\d\d\.\d\d\.\d\d)"
_IN_WORDS = rf"^(?:[A-Z][a-z]{{2,8}},? )?(?:\d\d?[-. ]*{_MONTH}|{_MONTH} \d\d?[, ])[-, ]*"
_MONTH_ONLY = r"^(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
_ANY = rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}(?:\d{{4}}|\d\d)|{_MONTH_ONLY}){_TIME}"


def are_dates(text: pa.ChunkedArray) -> bool:
    parts = (text.drop_null()[:50], text)
    return all((pc.mean(pc.match_substring_regex(part, _ANY)).as_py() or 0) >= 0.85 for part in parts)


def date_order(text: pa.ChunkedArray, name: str, usual: str | None) -> str | None:
    """The one order that such dates as 25/03/2024 all fit. Of several, the `usual` one."""
    parts = _open_dates(text.unique())
    fitting = [order for order in _ORDERS if len(parts) and _fits(parts, order).all()]
    if parts["mark"].eq(".").all():
        fitting = fitting[:1]  # with points, the day comes first
    if len(fitting) > 1 and usual not in fitting:
        raise InputError(
            f"In column {name!r}, {parts['spelt'].iloc[0]!r} can be read in more than one way; "
            f"pass {' or '.join(option('dates', order) for order in fitting)}."
        )
    return usual if usual in fitting else next(iter(fitting), None)


def pinned_order(text: pa.ChunkedArray, name: str, pinned: str | None) -> str | None:
    """New rows may be in another order than the training table, if none of them could be read both ways."""
    order = date_order(text, name, pinned) or pinned
    if pinned is not None and order != pinned:
        parts = _open_dates(text.unique())
        if len(both := parts["spelt"][_fits(parts, pinned)]):
            raise InputError(
                f"Column {name!r} is {pinned} in the training table and {order} in the new one, so "
                f"{both.iloc[0]!r} can be read both ways; write the new dates as 2024-03-31."
            )
    return order


def as_dates(text: pa.ChunkedArray, name: str, order: str | None, last_year: int | None = None) -> pa.Array | None:
    """None for codes that only look like dates."""
    codes, distinct = pd.factorize(text.to_pandas())
    spelt = pd.Series(distinct, dtype="str")
    parts = _open_dates(distinct)
    # Each date that needs its year moved or completed, as what comes before the year, the year, and the rest.
    pieces = spelt[spelt.str.match(rf"{_IN_WORDS}\d\d{_TIME}")].str.extract(rf"({_IN_WORDS})(\d\d)({_TIME})")
    if order is not None:
        year, month, day = (parts[f"n{at}"] for at in _ORDERS[order])
        pieces = pd.concat([pieces, pd.DataFrame({0: "", 1: year, 2: "-" + month + "-" + day + parts["time"]})])
    full = spelt.where(spelt.str.match(_ANY) & ~spelt.index.isin(parts.index))
    if len(pieces):
        full[pieces.index] = pieces[0] + _with_century(pieces[1].astype(int), last_year).astype("str") + pieces[2]
    moments = _parsed(full)
    if last_year is None and moments.isna().mean() > 0.5:
        return None
    if moments.hasnans:
        stray = spelt[moments.isna()].iloc[0]
        raise InputError(
            f"Column {name!r} holds dates, but {stray!r} is not one; mend it, or name it in {option('drop')}."
        )
    return pa.array(moments.dt.tz_localize(None).dt.as_unit("us")).take(pa.array(codes, mask=codes < 0))


def _open_dates(distinct: pa.Array | pd.Index) -> pd.DataFrame:
    spelt = pd.Series(distinct, dtype="str")
    pattern = r"(?P<spelt>(?P<n0>\d+)(?P<mark>\D)(?P<n1>\d+)\D(?P<n2>\d+)(?P<time>.*))"
    return spelt[spelt.str.match(_YEAR_LAST + _TIME)].str.extract(pattern)


def _fits(parts: pd.DataFrame, order: str) -> pd.Series:
    _, month, day = (parts[f"n{at}"].astype(int) for at in _ORDERS[order])
    fits = (month <= 12) & (day <= 31)
    return fits & parts["spelt"].str.match(r"\d\d-\d\d-\d\d(?:\D|$)") if order == "year-first" else fits


def _with_century(years: pd.Series, last_year: int | None) -> pd.Series:
    """With no `last_year`, two-digit years are taken to span as short a time as they can, ending before 2050."""
    if last_year is None and len(short := np.unique(years[years < 100])):
        last = int(short[np.argmax(np.diff(short, append=short[0] + 100))])
        last_year = last + (2000 if last < 50 else 1900)
    return years if last_year is None else years.where(years > 99, last_year - (last_year - years) % 100)


def _parsed(spelt: pd.Series) -> pd.Series:
    """The quick parser takes what it can, and the slow one the rest."""
    moments = pd.to_datetime(spelt, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    rest = spelt[moments.isna()].dropna()
    rest = rest[~rest.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)")]  # it would swap a 13th month with the day
    if len(rest):
        moments[rest.index] = pd.to_datetime(rest, format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    return moments
