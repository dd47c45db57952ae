"""A span of time, such as the gap between training and test: a number of distinct times, or a duration."""

import re
from datetime import timedelta
from typing import Any

import numpy as np

from bootjack.errors import InputError, counted

_SECONDS = frozendict(w=604_800, d=86_400, h=3600, min=60, s=1)
_LONGEST = 200 * 365 * 86_400  # more could overflow
_FORM = re.compile(rf"(\d{{1,12}}) ?({'|'.join(_SECONDS)})?")


def checked_gap(given: Any) -> str | None:
    """As a study holds it, such as "24" or "7d". A gap of 0 is none."""
    if isinstance(given, np.timedelta64):
        given = given.astype("m8[us]").item()
    if isinstance(given, timedelta):
        whole = [unit for unit, size in _SECONDS.items() if unit != "w" and not given % timedelta(seconds=size)]
        given = f"{given // timedelta(seconds=_SECONDS[whole[0]])}{whole[0]}" if whole else given
    if not (found := _FORM.fullmatch(str(given).lower())):
        raise ValueError("use a whole number of distinct times, or of s, min, h, d or w, as in 7d")
    return f"{int(found[1])}{found[2] or ''}" if int(found[1]) else None


def gap_in_words(gap: str) -> str:
    return counted(int(gap), "time") if gap.isdigit() else gap


def times_before(gap: str, moments: np.ndarray, start: int) -> int:
    """How many of the distinct `moments` come more than the gap before the one at `start`."""
    if gap.isdigit():
        return max(0, start - int(gap))
    return int((moments[:start] < moments[start] - _duration(gap, moments)).sum())


def times_outside(span: str, moments: np.ndarray) -> int:
    """How many come before the latest `span`."""
    if span.isdigit():
        return max(0, len(moments) - int(span))
    return int((moments <= moments[-1] - _duration(span, moments)).sum())


def _duration(span: str, moments: np.ndarray) -> np.timedelta64:
    if moments.dtype.kind != "M":
        raise InputError(f"A span of {span} needs dates, and the times are numbers; give a number of distinct times.")
    count, unit = _FORM.findall(span)[0]
    return np.timedelta64(min(int(count) * _SECONDS[unit], _LONGEST), "s")
