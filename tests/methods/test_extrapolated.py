"""The default method: folds, corrected to the full table by fits on halves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import bootjack
from bootjack.methods.extrapolated import POWER, Extrapolated
from bootjack.methods.kfold import KFold

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(6000, 2))


class Learner(RegressorMixin, BaseEstimator):
    """Its absolute error on the first column is exactly a floor plus a power of its rows."""

    def __init__(self, floor=1.0, power=POWER):
        self.floor, self.power = floor, power

    def fit(self, X, y):
        self.error_ = self.floor + (len(y) / 100) ** -self.power
        return self

    def predict(self, X):
        return X[:, 0] + self.error_ * (1 + 1e-9 * X[:, 1])


def evaluate(model, rows, **options):
    return bootjack.evaluate(model, X[:rows], X[:rows, 0], **{"metrics": "mae", "n_jobs": 1} | options)


@pytest.mark.parametrize(("rows", "folds", "fits", "trained"), [(200, 20, 30, 180), (6000, 5, 10, 4800)])
@pytest.mark.parametrize("model", [Learner(), Learner(0, 3)])
def test_it_follows_a_learning_curve_to_the_whole_table(model, rows, folds, fits, trained):
    result = evaluate(model, rows)
    curve = {size: model.floor + (size / 100) ** -model.power for size in (trained // 2, trained, rows)}
    assert result.learning_curve.mae.to_dict() == pytest.approx(curve)
    assert [*result.metrics.loc["mae", ["cross_validated", "estimate"]]] == pytest.approx([curve[trained], curve[rows]])
    assert (len(result.scores), result.predictions["resample"].nunique(), result.fits.planned) == (folds, folds, fits)


def test_differences_subgroups_and_a_users_metric_are_corrected_too():
    def own(y_true, y_pred):
        return np.mean(np.abs(y_true - y_pred))

    models = {"a": Learner(), "b": Learner(2)}
    result = bootjack.compare(models, X[:200], X[:200, 0], metrics=["mae", own], n_jobs=1)
    assert [*result.metrics.estimate["a"]] == pytest.approx([1 + 2**-POWER] * 2)
    assert [*result.by(X[:200, 1] > 0).estimate["mae", :, "a"]] == pytest.approx([1 + 2**-POWER] * 2)
    gap = result.differences.query("b == 'baseline'").iloc[0]
    assert gap.estimate == pytest.approx(
        result.metrics.estimate["a", "mae"] - result.metrics.estimate["baseline", "mae"]
    )
    assert gap.upper - gap.estimate == pytest.approx(2.42 * gap.standard_error, rel=0.03)


@pytest.mark.slow
def test_it_holds_on_a_large_table_where_plain_folds_do_not():
    fresh_X, fresh_y = make_friedman1(60_000, 5, noise=0.1, random_state=99)
    errors = []
    for seed in range(10):
        x, y = make_friedman1(12_000, 5, noise=0.1, random_state=seed)
        found = bootjack.evaluate(KNeighborsRegressor(), x, y, metrics="mae", n_jobs=1).metrics.loc["mae"]
        truth = np.abs(KNeighborsRegressor().fit(x, y).predict(fresh_X) - fresh_y).mean()
        errors.append((found[["estimate", "cross_validated"]] - truth) / found.standard_error)
    corrected, plain = np.mean(errors, axis=0)
    assert abs(corrected) < 0.7 < 2.5 < plain


def test_halves_that_can_barely_be_fitted_do_not_flatter_it():
    x = GENERATOR.normal(size=(60, 25))
    found = bootjack.evaluate(LinearRegression(), x, X[:60, 0], metrics="mse", n_jobs=1).metrics.loc["mse"]
    assert 0.4 * found.cross_validated < found.estimate < found.cross_validated


def test_a_model_that_refuses_half_the_rows_gets_the_plain_figure():
    result = evaluate(KNeighborsRegressor(30), 50)
    assert (result.status, result.fits.planned, [note.code for note in result.notes][-1]) == (
        "complete",
        20,
        "not-corrected",
    )
    assert result.metrics.estimate.mae == result.metrics.cross_validated.mae
    assert "as many rows as these had" in result.to_dict()["interval_for"]


def test_more_resamples_fit_only_what_is_new():
    evaluate("linear", 100, store="store")
    fits = evaluate("linear", 100, store="store", resamples=30).fits
    assert (fits.cached, fits.fitted) == (30, 20)


@pytest.mark.parametrize(
    ("model", "answer"), [(KNeighborsRegressor(), "More rows would help,"), (Learner(1, 0), "would not help")]
)
def test_it_says_whether_more_rows_would_help(model, answer):
    result = evaluate(model, 1000)
    assert answer in result.more_rows and "450 and 900 rows" in result.more_rows


@given(st.integers(0, 10**6), st.lists(st.integers(1, 30), min_size=2, max_size=4), st.integers(2, 5))
def test_folds_and_halves_share_out_every_class(seed, sizes, folds):
    strata = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes) + 1), [*sizes, 5]))
    method = Extrapolated(len(strata), folds, strata=strata, folds=folds)
    resamples = list(method.resamples(seed))
    assert sorted(np.concatenate([own.held_out for own in resamples])) == list(range(len(strata)))
    by_fold = np.array([np.bincount(strata[own.held_out], minlength=len(sizes) + 1) for own in resamples])
    assert np.ptp(by_fold, axis=0).max() <= 1 and np.ptp(by_fold.sum(axis=1)) <= 1
    (train, test), (half, its_test) = resamples[0].split(), method.half(0, resamples[0], seed).split()
    assert set(half) < set(train) and list(test) == list(its_test)
    assert np.abs(np.bincount(strata[train], minlength=9) - 2 * np.bincount(strata[half], minlength=9)).max() <= 1


@given(st.integers(0, 10**6))
def test_groups_that_have_a_rare_class_are_shared_out_whole(seed):
    groups = np.repeat(np.arange(40), 3)
    strata = 1 * ((groups % 8 == 0) & (np.arange(120) % 3 == 0))
    for resample in KFold(40, 5, groups, strata=strata).resamples(seed):
        train, test = resample.split()
        assert (strata[test].sum(), len(test), set(groups[train]) & set(groups[test])) == (1, 24, set())


def test_no_skill_on_equal_classes_scores_a_half():
    even, chance = (
        bootjack.evaluate("baseline", X[:300], np.arange(300) % 2, metrics="accuracy", stratify=stratify).metrics
        for stratify in (True, False)
    )
    assert chance.cross_validated.accuracy < 0.47 < even.cross_validated.accuracy == pytest.approx(0.5)


def test_stratified_folds_do_not_hide_the_error_of_a_users_metric_of_probabilities():
    def own(y_true, y_proba):
        return np.mean((y_true - y_proba) ** 2)

    x, y = make_classification(1000, weights=[0.9], class_sep=0.1, random_state=0)
    errors = bootjack.evaluate("linear", x, y, metrics=[own, "brier"], n_jobs=1).metrics.standard_error
    assert errors.own == pytest.approx(errors.brier, rel=0.2)


@pytest.mark.parametrize("sizes", [(95, 5), (100, 94, 6)])
def test_a_rare_class_gets_a_bootstrap_interval_for_auc(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    found = bootjack.evaluate("linear", X[: len(y)] + y[:, None], y, method="bootstrap", metrics="roc_auc").metrics
    assert 0.2 < found.lower.roc_auc < found.estimate.roc_auc < found.upper.roc_auc


def test_rows_that_merely_tie_are_not_named():
    assert "The rows that move" not in repr(
        bootjack.evaluate("linear", X[:100], X[:100].sum(axis=1) ** 2 > 1, method="kfold")
    )


@pytest.mark.slow
@pytest.mark.parametrize("first", ["method: repeated-kfold\nno_stratify: true", ""])
def test_a_night_keeps_its_references_scheme_as_the_table_grows(cli, first):
    def night(rows, keys, *flags):
        pd.DataFrame(X[:rows]).add_prefix("x").assign(y=X[:rows, 0] > X[-rows:, 1]).to_csv("t.csv", index=False)
        Path("s.yaml").write_text(f"data: t.csv\ntarget: y\nmodel: linear\n{keys}")
        found = cli("nightly", "s.yaml", "--json", *flags).json
        return [found[key] for key in ("method", "resamples", "folds", "stratified")]

    assert night(400, first) == night(5500, "") != night(5500, "", "--set-reference") == ["extrapolated", 5, 5, True]
