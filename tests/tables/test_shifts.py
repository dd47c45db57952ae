"""How a column's change is found and worded."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bootjack.statistics.shift import Chance, excesses, kuiper_p, shares_moved
from bootjack.tables.shifts import column_shift

KINDS = {
    "normal": lambda g, n: g.normal(50, 10, n),
    "skewed": lambda g, n: g.lognormal(10, 1, n),
    "counts": lambda g, n: g.poisson(1, n),
    "mostly zero": lambda g, n: g.exponential(size=n) * (g.random(n) < 0.06),
    "flag": lambda g, n: 1 * (g.random(n) < 0.05),
    "colour": lambda g, n: g.choice(["red", "green", "blue"], n, p=[0.6, 0.3, 0.1]),
    "town": lambda g, n: np.char.add("t", g.integers(700, size=n).astype(str)),
    "id": lambda g, n: np.char.add("u", g.integers(10**9, size=n).astype(str)),
    "date": lambda g, n: pd.date_range("2020", periods=n, freq="h") + pd.Timedelta(g.integers(999), "D"),
}


def shift(kind, change=lambda column: column, seed=0, rows=2000):
    then, now = (pd.Series(KINDS[kind](np.random.default_rng([seed, at]), rows)) for at in (0, 1))
    found = column_shift(then, change(now), Chance(0.001))
    return found and found.words


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("skewed", lambda c: c * 100, "is 100 times larger"),
        ("normal", lambda c: c / 2.54, "is 2.5 times smaller"),
        ("counts", lambda c: c * 12, "is 12 times larger"),
        ("mostly zero", lambda c: c * 1000, "is 1,000 times larger"),
        ("mostly zero", lambda c: c * 0, "is '0' in 100% of rows"),
        ("normal", lambda c: c + 5, "is higher: its median is 5"),
        ("normal", lambda c: 2 * c - 50, "is spread differently"),
        ("normal", lambda c: c * 0 - 1, "is -1 wherever it has a value"),
        ("normal", lambda c: c.where(c.index % 4 > 0), "is missing in 25% of rows (was 0%)"),
        ("flag", lambda c: c * 2, "has the new value '2' in"),
        ("colour", lambda c: c.replace("blue", "navy"), "has the new value 'navy' in"),
        ("colour", lambda c: c.replace({"blue": "green", "green": "blue"}), "of rows (was"),
        ("town", lambda c: c.str.upper(), "has new values 'T"),
        ("date", lambda c: c.where(c.isna()), "is missing in every row"),
    ],
)
def test_a_change_is_put_in_words(kind, change, words):
    assert words in shift(kind, change)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [30, 2000])
def test_chance_is_not_drift(kind, rows):
    assert [words for seed in range(10) if (words := shift(kind, seed=seed, rows=rows))] == []


def test_a_shift_that_is_sure_but_slight_is_not_listed():
    assert shift("normal", lambda c: c + 1, rows=50_000) is None


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=30)] * 2)
def test_the_excesses_are_scipys_one_sided_statistics(then, now):
    theirs = [stats.ks_2samp(then, now, side, method="asymp").statistic for side in ("greater", "less")]
    assert excesses(np.sort(then), np.sort(now)) == pytest.approx(theirs)


def test_kuipers_p_matches_its_table():
    assert [kuiper_p(v / 1000, 2e6, 2e6) for v in (1.747, 2.001)] == pytest.approx([0.05, 0.01], rel=0.01)


def test_shares_move_at_fishers_p():
    p = 2 * stats.fisher_exact([[10, 90], [45, 155]], "less").pvalue
    moved = [shares_moved(np.array([10]), 100, np.array([45]), 200, Chance(p * f))[0] for f in (0.99, 1.01)]
    assert moved == [False, True]
