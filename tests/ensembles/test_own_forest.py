"""ForestVariance describes the user's own forest, or refuses it."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import BaggingClassifier, BaggingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from bootjack import ForestVariance, InputError
from bootjack.ensembles.members import on_threads
from bootjack.ensembles.variances import inbag_matrix

X, Y = make_friedman1(100, 5, noise=1, random_state=0)
XC, YC = make_classification(200, 5, weights=[0.85], random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, 100)


def everything(model, x=X, y=Y, method="auto", **keywords):
    fitted = ForestVariance(model, method).fit(x, y, **keywords)
    return pd.concat([fitted.predict_interval(x), fitted.predict_outcome_interval(x).iloc[:, 1:]], axis=1)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # the forest's own, in its fit
@pytest.mark.skipif(not hasattr(RandomForestRegressor(), "categorical_features"), reason="needs scikit-learn 1.10")
@pytest.mark.parametrize(
    ("shops", "method"), [([10, 3, 7, 1], "ij"), pytest.param([*"dbca"], "auto", marks=pytest.mark.slow)]
)
def test_native_categories_are_coded_as_the_forest_codes_them(shops, method):
    x = pd.DataFrame({"size": X[:, 0], "shop": np.tile(shops, 25)})
    y = X[:, 0] + np.tile([0, 9, 2, 6], 25)
    forest = RandomForestRegressor(10, categorical_features=["shop"], random_state=0)
    table = everything(forest, x, y, method)
    np.testing.assert_allclose(table.prediction, forest.fit(x, y).predict(x))
    assert (table.outcome_upper - table.outcome_lower).median() < 2
    pd.testing.assert_frame_equal(table, everything(FrozenEstimator(forest), x, y, method))


class Doubled(RandomForestRegressor):
    def fit(self, X, y, sample_weight=None):
        return super().fit(2 * X, y, sample_weight)

    def predict(self, X):
        return super().predict(2 * X)

    def apply(self, X):
        return super().apply(2 * X)


@pytest.mark.slow
def test_a_subclass_is_asked_through_its_own_methods():
    pd.testing.assert_frame_equal(everything(Doubled(10)), everything(RandomForestRegressor(10)))


@pytest.mark.slow
def test_a_step_that_a_later_release_adds_is_not_skipped(monkeypatch):
    expected = everything(RandomForestRegressor(10))
    for name in ["fit", "predict", "apply"]:
        own = getattr(RandomForestRegressor, name)
        monkeypatch.setattr(RandomForestRegressor, name, lambda s, X, *a, own=own, **k: own(s, 2 * X, *a, **k))
    pd.testing.assert_frame_equal(everything(RandomForestRegressor(10)), expected)


class Median(RandomForestRegressor):
    def predict(self, X):
        return np.median([tree.predict(X) for tree in self.estimators_], axis=0)


class Reordering(RandomForestRegressor):
    def fit(self, X, y):
        return super().fit(X[::-1], y[::-1])


@pytest.mark.parametrize(("forest", "cause"), [(Median(9), "mean of its members"), (Reordering(9), "drew from")])
def test_a_subclass_that_is_no_mean_over_draws_of_our_rows_is_refused(forest, cause):
    with pytest.raises(InputError, match=cause):
        ForestVariance(forest).fit(X, Y)


@pytest.mark.parametrize(
    "params",
    [
        {"monotonic_cst": [0, 0, 0, 1, 1]},
        {"ccp_alpha": 0.5},
        {"min_weight_fraction_leaf": 0.1},
        {"criterion": "poisson"},
    ],
)
def test_constrained_and_pruned_forests_are_recognised_with_gaps(params):
    x = np.where(X > 0.9, np.nan, X)
    forest = RandomForestRegressor(8, random_state=0, **params).fit(x, Y, sample_weight=WEIGHTS)
    table = everything(FrozenEstimator(forest), x, method="ij", sample_weight=WEIGHTS)
    np.testing.assert_allclose(table.prediction, forest.predict(x))


@pytest.mark.slow
def test_only_the_forests_own_weights_calibrate_it():
    model = make_pipeline(StandardScaler(with_mean=False, with_std=False), RandomForestRegressor(10, random_state=0))
    weighted, plain = everything(model[-1], sample_weight=WEIGHTS), everything(model[-1])
    pd.testing.assert_frame_equal(everything(model, standardscaler__sample_weight=WEIGHTS), plain)
    pd.testing.assert_frame_equal(everything(make_pipeline(model), sample_weight=WEIGHTS), weighted)
    with sklearn.config_context(enable_metadata_routing=True):
        model[0].set_fit_request(sample_weight=False)
        model[1].set_fit_request(sample_weight="exposure")
        pd.testing.assert_frame_equal(everything(model, exposure=WEIGHTS), weighted)


class OffsetMean(RegressorMixin, BaseEstimator):
    def fit(self, X, y, offset=0):
        self.mean_ = np.mean(y - offset)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def test_keywords_routed_to_bagged_members_reach_the_calibration():
    with sklearn.config_context(enable_metadata_routing=True):
        bagged = BaggingRegressor(OffsetMean().set_fit_request(offset=True), 10, random_state=0)
        routed, plain = (
            ForestVariance(bagged).fit(X, y, **k) for y, k in [(Y, {"offset": Y - WEIGHTS}), (WEIGHTS, {})]
        )
        assert routed.ratio_ == pytest.approx(plain.ratio_)
        assert on_threads(lambda _: sklearn.get_config()["enable_metadata_routing"], range(2), 2) == [True, True]


def test_a_target_encoder_does_not_leak_into_outcome_intervals():
    generator = np.random.default_rng(0)
    x = generator.integers(300, size=(1600, 1))
    y = generator.normal(size=300)[x[:, 0]] + generator.normal(size=1600)
    encoder = TargetEncoder(cv=KFold(shuffle=True, random_state=0))
    fitted = ForestVariance(make_pipeline(encoder, RandomForestRegressor(30, min_samples_leaf=20)), "ij")
    ends = fitted.fit(x[:600], y[:600]).predict_outcome_interval(x[600:], level=0.8)
    assert np.mean((ends.outcome_lower <= y[600:]) & (y[600:] <= ends.outcome_upper)) == pytest.approx(0.8, abs=0.06)


def test_a_row_drawn_over_255_times_keeps_its_count():
    assert inbag_matrix(np.array([[1, 2], [300, 0]])).tolist() == [[1, 2], [300, 0]]


def test_imblearn_samplers_before_the_draws_are_refused():
    pytest.importorskip("imblearn")
    from imblearn import ensemble, over_sampling, pipeline, under_sampling

    for sampler in [over_sampling.SMOTE(), under_sampling.RandomUnderSampler()]:
        model = pipeline.make_pipeline(sampler, RandomForestClassifier(5))
        for given in [model, FrozenEstimator(clone(model).fit(XC, YC))]:
            with pytest.raises(InputError, match="changes the rows"):
                ForestVariance(given).fit(XC, YC)
    with pytest.raises(InputError, match="BalancedRandomForestClassifier"):
        ForestVariance(ensemble.BalancedRandomForestClassifier(5, bootstrap=True)).fit(XC, YC)


def test_imblearn_samplers_inside_the_members_are_kept():
    pytest.importorskip("imblearn")
    from imblearn import ensemble, pipeline, under_sampling

    member = pipeline.make_pipeline(under_sampling.RandomUnderSampler(), DecisionTreeClassifier())
    for bagged in [BaggingClassifier(member, random_state=0), ensemble.BalancedBaggingClassifier(random_state=0)]:
        table = ForestVariance(bagged, "ij").fit(XC, YC).predict_interval(XC)
        np.testing.assert_allclose(table.prediction, bagged.fit(XC, YC).predict_proba(XC)[:, 1])
