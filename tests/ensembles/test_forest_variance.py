"""ForestVariance against forestci and simulation."""

import forestci
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingClassifier, BaggingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import bootjack
from bootjack import ForestVariance
from bootjack.ensembles import ensemble as ensemble_module
from bootjack.ensembles import training
from bootjack.ensembles.subsets import draw_pairs

pytestmark = pytest.mark.filterwarnings("ignore::bootjack.NegativeVarianceWarning")
X, Y = make_friedman1(100, 5, noise=1, random_state=0)
NEW = make_friedman1(200, 5, random_state=1)[0]
XC, YC = make_classification(120, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0)


@parametrize_with_checks(
    [ForestVariance(RandomForestRegressor(5), "ij-u"), ForestVariance(RandomForestClassifier(5), "mean-u")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([ForestVariance(RandomForestClassifier(5))])
@pytest.mark.slow
def test_scikit_learns_checks_with_calibration(estimator, check, monkeypatch):
    monkeypatch.setattr(training, "draw_pairs", lambda *given, **options: draw_pairs(*given, **options)[:3])
    check(estimator)


def test_ij_u_equals_forestcis_uncalibrated_values():
    fitted = ForestVariance(RandomForestRegressor(80, random_state=0), "ij-u").fit(X, Y)
    expected = forestci.random_forest_error(fitted.estimator_, X.shape, NEW, calibrate=False)
    np.testing.assert_allclose(fitted.predict_interval(NEW).variance, expected, atol=1e-9)


FORESTS = {
    "forest": RandomForestRegressor(30),
    "subsampled forest": RandomForestRegressor(30, max_samples=60),
    "extra trees": ensemble.ExtraTreesRegressor(30, bootstrap=True),
    "pasting with feature subsets": BaggingRegressor(n_estimators=30, bootstrap=False, max_samples=0.5, max_features=3),
    "classifier": RandomForestClassifier(30, class_weight="balanced"),
    "extra trees classifier": ensemble.ExtraTreesClassifier(30, bootstrap=True),
    "bagged votes": BaggingClassifier(LinearSVC(), 12, max_features=4),
    "bagging that misses classes": BaggingClassifier(n_estimators=30, max_samples=5),
}


@pytest.mark.parametrize("method", ["auto", "mean-u"])
@pytest.mark.parametrize("name", FORESTS)
def test_predictions_are_the_forests_own_whether_fitted_by_us_or_frozen(name, method):
    forest = clone(FORESTS[name]).set_params(random_state=0)
    x, y = (XC, YC) if hasattr(forest, "predict_proba") else (X, Y)
    table = ForestVariance(forest, method).fit(x, y).predict_interval(NEW)
    frozen = ForestVariance(FrozenEstimator(forest.fit(x, y)), method, n_jobs=1).fit(x, y)
    own = forest.predict_proba(NEW).ravel() if hasattr(forest, "predict_proba") else forest.predict(NEW)
    np.testing.assert_allclose(table.prediction, own, atol=1e-12)
    pd.testing.assert_frame_equal(table, frozen.predict_interval(NEW), check_exact=True)
    assert method != "auto" or (table.se > 0).all()


@pytest.mark.slow
def test_auto_is_the_same_for_a_row_in_any_batch_and_after_other_random_draws(monkeypatch):
    forest = RandomForestRegressor(100, random_state=0)
    fitted = ForestVariance(forest).fit(X, Y)
    table = fitted.predict_interval(NEW, level=0.9)
    assert list(table) == ["prediction", "variance", "se", "lower", "upper"]
    np.testing.assert_allclose(table.upper - table.prediction, 1.6448536 * table.se)
    assert 0 < table.attrs["noise"] < 0.6
    np.random.seed(5)
    monkeypatch.setattr(ensemble_module, "BLOCK_CELLS", 700)
    again = ForestVariance(forest).fit(X, Y)
    for size in (1, 21, 200):
        np.testing.assert_allclose(again.predict_interval(NEW[:size]).se, table.se[:size], rtol=1e-12)


def test_a_negative_variance_has_no_se_and_says_why():
    fitted = ForestVariance(RandomForestRegressor(20, random_state=0), "ij-u").fit(X, Y)
    with pytest.warns(bootjack.NegativeVarianceWarning, match="too few trees"):
        table = fitted.predict_interval(NEW)
    negative = table.variance < 0
    assert negative.sum() == table.attrs["negative"] > 0
    assert table.se.isna().equals(negative) and table.lower.isna().equals(negative)
    assert table.attrs["trees_needed"] > 100


def true_variance(forest, draw, points, sets):
    fits = (clone(forest).set_params(random_state=k).fit(*draw()) for k in range(sets))
    return np.var([fit.predict(points) for fit in fits], axis=0, ddof=1).mean()


@pytest.mark.parametrize("leaf", [1, 400])
@pytest.mark.slow
def test_auto_is_near_the_variance_over_fresh_training_sets_when_rows_far_outnumber_trees(leaf):
    generator = np.random.RandomState(0)
    forest = RandomForestRegressor(12, max_features=1 if leaf == 1 else 5, min_samples_leaf=leaf, random_state=0)

    def draw():
        return make_friedman1(2500, 5, noise=1, random_state=generator)

    estimate = np.mean([ForestVariance(forest).fit(*draw()).predict_interval(NEW).variance for _ in range(4)])
    assert estimate / true_variance(forest, draw, NEW, 40) == pytest.approx(1, abs=0.25 if leaf == 1 else 0.5)


@pytest.mark.parametrize("method", ["auto", "ij-u"])
def test_groups_of_copies_count_as_one_row_each(method):
    y = np.repeat(np.random.default_rng(0).normal(size=100), 5)
    fitted = ForestVariance(BaggingRegressor(DummyRegressor(), 300, random_state=0), method)
    variance = fitted.fit(y[:, None], y, groups=np.arange(500) // 5).predict_interval([[0]]).variance.item()
    assert variance / (y.var() / 100) == pytest.approx(1, abs=0.45)


@pytest.mark.parametrize("method", ["ij-u", "j-u"])
@pytest.mark.slow
def test_weighted_draws_give_the_variance_of_a_weighted_mean(method):
    generator = np.random.default_rng(0)
    y, weights = generator.normal(size=50), generator.uniform(0.1, 3, size=50)
    stumps = RandomForestRegressor(2000, min_samples_split=100, random_state=0)
    fitted = ForestVariance(stumps, method).fit(y[:, None], y, sample_weight=weights)
    expected = (weights**2 * (y - np.average(y, weights=weights)) ** 2).sum() / weights.sum() ** 2
    assert fitted.predict_interval([[0]]).variance.item() == pytest.approx(expected, rel=0.15)


@pytest.mark.slow
def test_a_frozen_forests_weights_are_found_from_its_counts():
    x, y = make_friedman1(2100, 15, noise=1, random_state=0)
    weights = np.where(np.arange(2100) % 10, 0.3, 3)
    bagged = BaggingRegressor(LinearRegression(), 99, max_samples=0.2, random_state=0).fit(x, y, sample_weight=weights)
    found = [ForestVariance(FrozenEstimator(bagged), random_state=k).fit(x, y).ratio_.value for k in range(3)]
    # For least squares the ratio is the number of draws over the effective number of rows.
    assert np.mean(found) == pytest.approx(0.2 * (weights**2).sum() / weights.sum(), rel=0.25)


@pytest.mark.parametrize("method", ["auto", "ij"])
def test_renaming_classes_changes_no_classs_error(method):
    def errors(names):
        fitted = ForestVariance(RandomForestClassifier(30, max_depth=2, random_state=0), method)
        return fitted.fit(XC, np.array(names)[YC]).predict_interval(XC[:9]).pivot(columns="class", values="se")[names]

    np.testing.assert_allclose(errors(["a", "b", "c"]), errors(["z", "x", "y"]), rtol=1e-9)


def test_two_classes_give_the_second_ones_probability_and_a_unanimous_vote_has_width():
    x = np.r_[np.zeros(20), np.ones(20)][:, None]
    fitted = ForestVariance(RandomForestClassifier(50, random_state=0)).fit(x, np.where(x[:, 0], "yes", "no"))
    table = fitted.predict_interval([[0], [1]])
    assert table.prediction.tolist() == [0, 1]
    assert 0 == table.lower[0] < table.upper[0] < table.lower[1] < table.upper[1] == 1


@pytest.mark.parametrize("frozen", [False, True])
def test_a_pipelines_columns_are_matched_by_name(penguins, frozen):
    table = penguins.dropna()
    x, y = table[["species", "bill_depth_mm", "year"]], table.body_mass_g
    columns = make_column_transformer((OneHotEncoder(), ["species"]), remainder="passthrough")
    model = make_pipeline(columns, RandomForestRegressor(20, random_state=0)).fit(x, y)
    fitted = ForestVariance(FrozenEstimator(model) if frozen else model).fit(x, y)
    result = fitted.predict_interval(table[table.columns[::-1]])
    np.testing.assert_allclose(result.prediction, model.predict(x))
    assert result.index.equals(table.index)
    with pytest.raises(bootjack.InputError, match="lacks the column 'year'"):
        fitted.predict_interval(x.drop(columns="year"))


def test_numbered_columns_are_matched_by_name_too():
    fitted = ForestVariance(RandomForestRegressor(5), "ij").fit(pd.DataFrame(X), Y)
    np.testing.assert_allclose(fitted.predict_interval(pd.DataFrame(X).iloc[:, ::-1]).prediction, fitted.predict(X))


def test_a_frozen_classifier_given_other_labels_is_refused():
    with pytest.raises(bootjack.InputError, match="same order"):
        ForestVariance(FrozenEstimator(RandomForestClassifier(5, random_state=0).fit(XC, YC))).fit(XC, YC[::-1])


def test_sparse_input_and_gaps_work():
    for x in (sparse.csr_array(X * (X > 0.3)), np.where(X > 0.9, np.nan, X)):
        fitted = ForestVariance(RandomForestRegressor(10, random_state=0)).fit(x, Y)
        np.testing.assert_allclose(fitted.predict_interval(x).prediction, fitted.predict(x))


@pytest.mark.parametrize(
    ("forest", "cause"),
    [
        (ensemble.ExtraTreesRegressor(), "bootstrap=True"),
        (RandomForestRegressor(bootstrap=False), "bootstrap=True"),
        (BaggingRegressor(bootstrap=False, max_features=2), "bootstrap=True"),
        (BaggingRegressor(bootstrap=False, max_samples=100), "every row"),
        (FrozenEstimator(RandomForestRegressor()), "not fitted"),
        (FrozenEstimator(BaggingRegressor(warm_start=True).fit(X, Y).set_params(n_estimators=20).fit(X, Y)), "warm"),
        (make_pipeline(FrozenEstimator(RandomForestRegressor(5, random_state=0).fit(X[::-1], Y[::-1]))), "same order"),
        (FrozenEstimator(BaggingRegressor(KNeighborsRegressor(2), random_state=0).fit(X, Y[::-1])), "same order"),
        (ensemble.GradientBoostingRegressor(), "not a RandomForest"),
        (FrozenEstimator(RandomForestRegressor(5, random_state=0).fit(X[::-1], Y[::-1])), "same order"),
        (FrozenEstimator(RandomForestRegressor(5, random_state=0).fit(X, Y + 1)), "same order"),
        (FrozenEstimator(RandomForestRegressor(5, random_state=0).fit(X[:50], Y[:50])), "fitted on"),
        (FrozenEstimator(RandomForestRegressor(5, random_state=0).fit(NEW, NEW[:, 0])), "more than these"),
    ],
)
def test_a_forest_with_no_resampling_or_other_data_is_refused(forest, cause):
    with pytest.raises(bootjack.InputError, match=cause):
        ForestVariance(forest).fit(X, Y)
