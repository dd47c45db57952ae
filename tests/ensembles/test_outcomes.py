"""Outcome intervals and plausible classes against theory, crepes and simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from crepes import ConformalClassifier
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from bootjack import ForestVariance, InputError
from bootjack.ensembles.votes import calibration_rows, held_out_votes
from bootjack.statistics.conformal import Scores


def test_the_rank_is_exact_and_unbounded_past_the_last_score():
    scores = Scores.of(np.arange(99.0, 0, -1), None)
    assert [scores.bound(level) for level in (0.55, 0.99, 0.995)] == [55, 99, np.inf]


def test_groups_of_copies_are_worth_one_score_each():
    values = np.random.default_rng(0).random(59)
    copies = Scores.of(values.repeat(7), np.arange(59).repeat(7))
    assert copies.design_effect == pytest.approx(7)
    assert copies.bound(0.91) == Scores.of(values, None).bound(0.91) > Scores.of(values.repeat(7), None).bound(0.91)


@given(st.integers(0, 1000), st.integers(1, 12), st.sampled_from([0, 1e9]))
def test_votes_are_those_of_the_members_that_left_a_row_out_in_any_blocks(seed, block, offset):
    generator = np.random.default_rng(seed)
    values, mask, rows = offset + generator.normal(size=(12, 9, 2)), generator.random((12, 9)) < 0.3, np.arange(9) * 3
    seen, votes = held_out_votes(
        [(rows, values[k : k + block], mask[k : k + block]) for k in range(0, 12, block)], rows, 2
    )
    own = [values[mask[:, row], row] for row in range(9) if mask[:, row].any()]
    assert seen.tolist() == mask.any(axis=0).tolist()
    np.testing.assert_allclose(votes.mean, [v.mean(axis=0) for v in own])
    np.testing.assert_allclose(votes.spread, [v[:, 0].std(ddof=min(1, len(v) - 1)) for v in own], atol=1e-6)


def test_a_large_tables_sample_keeps_a_rare_class_whole_and_no_row_without_weight():
    strata, weights = (np.arange(100_000) % 500 == 0).astype(int), np.arange(100_000) >= 1000
    rows = calibration_rows(strata, 2, weights)
    assert len(rows) < 8000 and strata[rows].sum() == 198 and rows.min() >= 1000


def holds(fitted, X, y, level=0.95):
    ends = fitted.predict_outcome_interval(X, level)
    return ((ends.outcome_lower <= y) & (y <= ends.outcome_upper)).to_numpy()


@pytest.mark.parametrize("level", [0.6, 0.95])
def test_the_ends_are_near_the_true_quantiles_of_skewed_noise_that_varies_tenfold(level):
    generator = np.random.default_rng(0)
    X = np.column_stack([generator.random(9000), generator.integers(2, size=9000)])
    scale = 1 + 9 * X[:, 1]
    y = 20 * X[:, 0] - 30 + scale * generator.exponential(size=9000)
    fitted = ForestVariance(BaggingRegressor(LinearRegression(), 20), "ij").fit(X[:5000], y[:5000])
    covered = pd.Series(holds(fitted, X[5000:], y[5000:], level)).groupby(scale[5000:]).mean()
    assert covered.to_numpy() == pytest.approx(level, abs=0.04 if level < 0.9 else 0.02)
    ends = fitted.predict_outcome_interval([[0.5, 0], [0.5, 1]]).to_numpy()[:, 1:]
    np.testing.assert_allclose((ends + 20) / [[1], [10]], [-np.log([0.975, 0.025])] * 2, atol=0.6)


def spending(generator, rows):
    X = generator.normal(size=(rows, 4))
    return X, (generator.logistic(size=rows) < 2 * X[:, 0] - 2) * generator.lognormal(3, 0.7, rows)


def test_an_outcome_that_is_mostly_zero_is_covered_where_it_is_not_and_never_goes_below():
    generator = np.random.default_rng(0)
    fitted = ForestVariance(RandomForestRegressor(60), "ij").fit(*spending(generator, 2000))
    X, y = spending(generator, 4000)
    ends, covered = fitted.predict_outcome_interval(X), holds(fitted, X, y)
    assert ends.outcome_lower.min() == 0
    assert 0.935 < covered.mean() < 0.975 and covered[X[:, 0] > 0.84].mean() > 0.9
    assert ends.outcome_upper[X[:, 0] < -1].median() < ends.outcome_upper[X[:, 0] > 1].median() / 10


@pytest.mark.parametrize("form", ["array", "sparse", "wide", "constant", "tiny units"])
def test_intervals_hold_the_prediction_are_nested_and_do_not_depend_on_the_other_rows(form):
    generator = np.random.default_rng(1)
    X, y = spending(generator, 300)
    X = np.hstack([generator.random((300, 40)), X]) if form in ("wide", "sparse") else X
    X = sparse.csr_array(X * (X > 0.3)) if form == "sparse" else X
    y = {"constant": y * 0 + 3, "tiny units": y * 1e-3 + 1e6}.get(form, y)
    fitted = ForestVariance(RandomForestRegressor(15), "ij").fit(X, y)
    (middle, low, high), (_, lower, higher) = (fitted.predict_outcome_interval(X, p).to_numpy().T for p in (0.5, 0.9))
    assert (np.diff([lower, low, middle, high, higher], axis=0) >= 0).all()
    assert (higher - lower).max() <= 2 * np.ptp(y)
    np.testing.assert_allclose(fitted.predict_outcome_interval(X[7:9], 0.9).outcome_upper, higher[7:9], rtol=1e-13)


@pytest.mark.slow
def test_a_new_groups_outcomes_are_covered_though_the_forest_has_learnt_the_old_ones_by_heart():
    def draw(generator, groups):
        of = np.arange(groups).repeat(6)
        X = generator.random((groups, 3))[of] + 0.01 * generator.random((len(of), 3))
        return X, generator.normal(size=groups)[of] + 0.2 * generator.normal(size=len(of)), of

    covered = []
    for generator in map(np.random.default_rng, range(6)):
        X, y, groups = draw(generator, 80)
        fitted = ForestVariance(RandomForestRegressor(20), "ij").fit(X, y, groups=groups)
        covered.append(holds(fitted, *draw(generator, 300)[:2]).mean())
    assert 0.93 < np.mean(covered) < 0.985


def three_classes(generator, rows):
    y = generator.choice(3, rows, p=[0.7, 0.25, 0.05])
    return generator.normal(size=(rows, 4)) + 2 * np.eye(4)[y], np.array(["common", "less so", "rare"])[y]


def test_the_sets_are_crepes_on_the_forests_own_out_of_bag_probabilities():
    (X, y), (new, _) = (three_classes(np.random.default_rng(seed), 700) for seed in (0, 1))
    fitted = ForestVariance(RandomForestClassifier(40, oob_score=True, min_samples_leaf=3), "ij").fit(X, y)
    forest, truth = fitted.estimator_, np.searchsorted(fitted.classes_, y)
    theirs = ConformalClassifier().fit(1 - forest.oob_decision_function_[np.arange(700), truth], bins=truth)
    scores = 1 - forest.predict_proba(new)
    p = [theirs.predict_p(scores[:, [k]], bins=np.full(700, k), smoothing=False)[:, 0] for k in range(3)]
    expected = (np.transpose(p) > 0.1) | (scores == scores.min(axis=1, keepdims=True))
    assert fitted.plausible_classes(new, 0.9).tolist() == [fitted.classes_[own].tolist() for own in expected]


@pytest.mark.slow
def test_a_rare_class_is_covered_by_a_balanced_forest_and_still_ruled_out_often():
    covered, sizes = [], []
    for generator in map(np.random.default_rng, range(4)):
        forest = RandomForestClassifier(50, class_weight="balanced", min_samples_leaf=10)
        fitted, (X, y) = (
            ForestVariance(forest, "ij").fit(*three_classes(generator, 1500)),
            three_classes(generator, 3000),
        )
        sets = fitted.plausible_classes(X)
        covered.append(pd.Series([label in own for label, own in zip(y, sets, strict=True)]).groupby(y).mean())
        sizes.append(sets.map(len).mean())
    assert np.mean(covered, axis=0).min() > 0.93 and np.mean(sizes) < 2


def test_changing_the_rows_after_fit_changes_nothing_and_they_are_let_go_once_used():
    X, y = spending(np.random.default_rng(0), 100)
    X, new = X.astype(np.float32), X[:5].copy()
    first, second = (ForestVariance(RandomForestRegressor(10), "ij").fit(X, y) for _ in range(2))
    expected, row = first.predict_outcome_interval(new), X[50].tobytes()
    X[:], y[:] = 0, 1
    assert row in pickle.dumps(second) and row not in pickle.dumps(first)
    pd.testing.assert_frame_equal(second.predict_outcome_interval(new), expected)
    with pytest.raises(InputError, match="no classes"):
        first.plausible_classes(new)
