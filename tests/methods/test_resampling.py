import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score

import bootjack
from bootjack.methods.registry import METHODS
from bootjack.store.resamples import StoredResamples, write_resamples
from bootjack.store.store import Store

seeds = st.integers(0, 2**32 - 1)
methods = st.sampled_from(["bootstrap", "subsample", "kfold", "jackknife"])


def draw(method, count, seed, rows, groups):
    return METHODS[method](rows if groups is None else groups.max() + 1, count, groups).resamples(seed)


def splits(method, count, seed, rows, groups=None):
    return [resample.split() for resample in draw(method, count, seed, rows, groups)]


@given(methods, seeds, st.lists(st.integers(1, 5), min_size=5, max_size=20))
def test_a_group_is_drawn_whole_and_stays_on_one_side(method, seed, sizes):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    for train, test in splits(method, 5, seed, len(groups), groups):
        assert not set(groups[train]) & set(groups[test])
        assert {*train, *test} == set(range(len(groups)))
        copies = np.bincount(train, minlength=len(groups))
        assert all(len(set(copies[groups == group])) == 1 for group in range(len(sizes)))


@given(st.sampled_from(["bootstrap", "subsample"]), seeds, st.integers(4, 50))
def test_a_resample_does_not_depend_on_the_total(method, seed, rows):
    np.testing.assert_equal(splits(method, 3, seed, rows), splits(method, 9, seed, rows)[:3])


@given(seeds, st.integers(10, 50), st.integers(2, 10))
def test_folds_hold_each_row_out_once_and_are_even(seed, rows, folds):
    tests = [test for _, test in splits("kfold", folds, seed, rows)]
    assert sorted(np.concatenate(tests)) == list(range(rows))
    assert np.ptp([len(test) for test in tests]) <= 1


def test_bootstrap_counts_are_multinomial():
    rows = 50
    counts = np.array([resample.counts() for resample in draw("bootstrap", 4000, 0, rows, None)])
    assert (counts.sum(axis=1) == rows).all()
    assert (counts == 0).mean() == pytest.approx((1 - 1 / rows) ** rows, abs=0.003)
    assert counts.var() == pytest.approx(1 - 1 / rows, abs=0.015)
    assert np.abs(counts.mean(axis=0) - 1).max() < 0.07


def test_subsamples_hold_out_a_tenth_and_favour_no_row():
    held = np.array([resample.counts() == 0 for resample in draw("subsample", 3000, 0, 50, None)])
    assert (held.sum(axis=1) == 5).all()
    assert np.abs(held.mean(axis=0) - 0.1).max() < 0.02


def test_stored_resamples_read_back_across_row_groups():
    store, rows = Store(None), 400_000
    drawn = list(draw("bootstrap", 9, 0, rows, None))
    write_resamples(store, "r.parquet", drawn)
    with store.parquet_reader("r.parquet") as reader:
        assert reader.num_row_groups > 1
    stored = StoredResamples(store, "r.parquet", rows)
    for k in [8, 0, 3, 4, 1]:
        np.testing.assert_array_equal(stored[k].counts(), drawn[k].counts())


@pytest.mark.parametrize("groups", [None, np.repeat(list("jihgfedcba"), 4)])
def test_the_splitter_gives_the_splits_and_scores_of_evaluate(groups):
    X, y = make_regression(40, 3, noise=5, random_state=0)
    result = bootjack.evaluate(Ridge(), X, y, method="bootstrap", resamples=8, seed=3, groups=groups)
    splitter = bootjack.Bootstrap(n_resamples=8, random_state=3)
    np.testing.assert_equal(list(splitter.split(X, y, groups)), [result.split(k) for k in range(8)])
    np.testing.assert_allclose(cross_val_score(Ridge(), X, y, cv=splitter, groups=groups), result.scores["r2"])


def test_a_resample_with_nobody_held_out_is_counted_and_skipped():
    X, y = make_regression(12, 2, noise=1, random_state=0)
    groups = np.repeat([0, 1, 2], 4)
    result = bootjack.evaluate(Ridge(), X, y, method="bootstrap", resamples=40, groups=groups)
    empty = sum(len(result.split(k)[1]) == 0 for k in range(40))
    assert empty > 0
    assert (result.status, result.fits.planned, len(result.scores)) == ("complete", 41 - empty, 40 - empty)
    assert any(note.code == "nothing-held-out" and str(empty) in note.message for note in result.notes)
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=bootjack.Bootstrap(40)).fit(X, y, groups=groups)
    assert search.n_splits_ == 40 - empty
