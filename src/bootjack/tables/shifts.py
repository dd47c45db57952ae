"""How a column has moved between two tables, in words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bootjack.errors import listing
from bootjack.statistics.shift import Chance, distance_moved, excesses, scale_factor, shares_moved
from bootjack.tables.checks.columns import identifies_rows
from bootjack.tables.schema import column_kind
from bootjack.wording import number

_MOST_LEVELS = 10  # of a numeric column that is taken as categories


class Shift(NamedTuple):
    size: float  # the share of the rows that would have to change, roughly
    words: str  # to follow the column's name


def column_shift(then: pd.Series, now: pd.Series, chance: Chance, is_label: bool = False) -> Shift | None:
    """Dates, IDs and free text are expected to move on, so only their gaps count."""
    old, new, chance = then.dropna(), now.dropna(), chance.among(3)
    found = list(_gaps(len(then) - len(old), len(then), len(now) - len(new), len(now), chance))
    if len(old) and len(new):
        kind = column_kind(old)
        if is_label or kind in ("text", "boolean"):
            moves = _categories(old.astype("str"), new.astype("str"), chance)
        else:
            moves = _numbers(old, new, chance) if kind == column_kind(new) == "numbers" else iter([])
        if (move := next(moves, None)) is not None and (is_label or not identifies_rows(old)):
            found.append(move._replace(size=move.size * len(new) / len(now)))
    found.sort(reverse=True)
    return Shift(found[0].size, " and ".join(shift.words for shift in found)) if found else None


def _gaps(old: int, of_old: int, new: int, of_new: int, chance: Chance) -> Iterator[Shift]:
    if shares_moved(np.array([old]), of_old, np.array([new]), of_new, chance)[0]:
        rows = "every row" if new == of_new else f"{_percent(new / of_new)} of rows"
        yield Shift(abs(new / of_new - old / of_old), f"is missing in {rows} (was {_percent(old / of_old)})")


def _categories(old: pd.Series, new: pd.Series, chance: Chance) -> Iterator[Shift]:
    counts = pd.DataFrame({"then": old.value_counts(), "now": new.value_counts()}).fillna(0)
    shares = counts / [len(old), len(new)]
    size, unseen = (shares.now - shares.then).abs().sum() / 2, counts.now[counts.then == 0]
    moved = counts.index[shares_moved(counts.then.to_numpy(), len(old), counts.now.to_numpy(), len(new), chance)]
    # By Good and Turing, chance brings as many unseen rows as there were categories seen once. That count is noisy.
    expected, halved = (counts.then == 1).sum(), chance._replace(worth=(chance.worth[0] / 3, chance.worth[1] / 3))
    has_many = unseen.sum() / len(new) > expected / len(old)
    has_many = has_many and shares_moved(np.array([expected]), len(old), np.array([unseen.sum()]), len(new), halved)[0]
    if has_many or moved.isin(unseen.index).any():
        names = listing(map(repr, unseen.sort_values(ascending=False, kind="stable").index), 3)
        what = "the new value" if len(unseen) == 1 else "new values"
        yield Shift(size, f"has {what} {names} in {_percent(unseen.sum() / len(new))} of rows")
    elif len(moved):
        most = (shares.now - shares.then)[moved].round(9).sort_values(key=lambda gap: -gap.abs() - 1e-9 * gap).index[0]
        yield Shift(size, f"is {most!r} in {_percent(shares.now[most])} of rows (was {_percent(shares.then[most])})")


def _numbers(old: pd.Series, new: pd.Series, chance: Chance) -> Iterator[Shift]:
    then, now = (np.sort(own.to_numpy(dtype=float)) for own in (old, new))
    values, counts = np.unique_counts(then)
    if size := distance_moved(then, now, chance):
        if len(values) > _MOST_LEVELS or scale_factor(then, now):
            yield Shift(size, _how(then, now, "its"))
    elif len(values) > _MOST_LEVELS and counts.max() > len(then) / 2:
        # In a column that is mostly zero, the rest can change beyond recognition and move few rows.
        usual = values[counts.argmax()]
        rest, tonight = then[then != usual], now[now != usual]
        if moved := distance_moved(rest, tonight, chance.among(2)):
            yield Shift(moved * len(tonight) / len(now), _how(rest, tonight, f"apart from {usual:g}, its"))
        levels = (pd.Series(own == usual).map({True: f"{usual:g}", False: "another value"}) for own in (then, now))
        yield from _categories(next(levels), next(levels), chance.among(2))
    if len(values) <= _MOST_LEVELS:
        yield from _categories(_as_text(then), _as_text(now), chance)
        if size:
            yield Shift(size, _how(then, now, "its"))


def _how(then: np.ndarray, now: np.ndarray, whose: str) -> str:
    if factor := scale_factor(then, now):
        times = max(factor, 1 / factor)
        return f"is {f'{times:,.0f}' if times >= 10 else f'{times:.2g}'} times {'larger' if factor > 1 else 'smaller'}"
    if now[0] == now[-1]:
        return f"is {now[0]:g} wherever it has a value"
    higher, lower = excesses(then, now)
    if min(higher, lower) > max(higher, lower) / 3:
        was, now_is = (" to ".join(map(number, np.quantile(own, [0.1, 0.9]))) for own in (then, now))
        return f"is spread differently: {whose} middle 80% runs from {now_is} (was {was})"
    name = "mean" if np.median(then) == np.median(now) else "median"
    middle = getattr(np, name)
    way = "higher" if higher > lower else "lower"
    return f"is {way}: {whose} {name} is {number(middle(now))} (was {number(middle(then))})"


def _as_text(values: np.ndarray) -> pd.Series:
    return pd.Series(values).astype("str").str.removesuffix(".0")


def _percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or 0.1 <= share < 0.99 or share == 1 else f"{share:.1%}"
