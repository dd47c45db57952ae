"""Weights, time order, and estimators that validate themselves."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import bootjack
from bootjack.models.inner_validation import fit_by_units

X, Y = make_classification(120, 5, flip_y=0.15, random_state=0)
XR, YR = make_regression(200, 4, noise=100, random_state=0)
WEIGHTS = np.random.default_rng(0).exponential(size=120)


@pytest.mark.parametrize("method", ["auto", "bootstrap", "subsample"])
@pytest.mark.parametrize(
    ("model", "keyword"),
    [
        (XGBClassifier(n_estimators=5), "sample_weight"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "logisticregression__sample_weight"),
    ],
)
def test_each_row_keeps_its_weight_in_the_fit_and_in_the_metric(model, keyword, method):
    names = ["accuracy", "f1", "balanced_accuracy", "roc_auc", "average_precision", "log_loss", sk.matthews_corrcoef]
    result = bootjack.evaluate(model, X, Y, weights=WEIGHTS, method=method, resamples=3, metrics=names)
    train, test = result.split(1)
    own = clone(model).fit(X[train], Y[train], **{keyword: WEIGHTS[train]})
    called, chance = own.predict(X[test]), own.predict_proba(X[test]).astype(float)
    functions = [sk.accuracy_score, sk.f1_score, sk.balanced_accuracy_score, sk.roc_auc_score]
    functions += [sk.average_precision_score, sk.log_loss, sk.matthews_corrcoef]
    outputs = [called, called, called, chance[:, 1], chance[:, 1], chance[:, 1], called]
    expected = [f(Y[test], output, sample_weight=WEIGHTS[test]) for f, output in zip(functions, outputs, strict=True)]
    np.testing.assert_allclose(result.scores.loc[1], expected, atol=1e-7)


@pytest.mark.slow
def test_weights_shape_the_pooled_estimate_widen_its_interval_and_key_the_cache():
    options = {"method": "jackknife", "metrics": ["rmse", "r2"], "store": "store"}
    plain = bootjack.evaluate(Ridge(), XR[:120], YR[:120], **options)
    weighted = bootjack.evaluate(Ridge(), XR[:120], YR[:120], weights=WEIGHTS**2, **options)
    expected = sk.r2_score(YR[:120], weighted.predictions.prediction, sample_weight=WEIGHTS**2)
    assert (weighted.metrics.estimate["r2"], weighted.fits.cached) == (pytest.approx(expected), 0)
    widths = [(result.metrics.upper / result.metrics.lower)["rmse"] for result in (plain, weighted)]
    assert widths[0] < widths[1]


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (KNeighborsClassifier(), {"weights": WEIGHTS}, "cannot be fitted with weights"),
        ("linear", {"weights": -WEIGHTS}, "at least 0"),
        ("linear", {"weights": WEIGHTS, "metrics": [lambda y_true, y_pred: 1]}, "sample_weight"),
        ("linear", {"times": np.arange(120), "method": "kfold"}, "train on the future"),
        ("linear", {"times": np.arange(120) // 6, "groups": np.arange(120) % 6}, "leave out the group"),
        ("linear", {"method": "rolling"}, "keyword times"),
        ("linear", {"times": ["01/02/2024"] * 120}, "year first"),
        ("linear", {"precision": 0.1, "method": "kfold"}, "precision"),
    ],
)
def test_bad_input_names_its_cause(model, options, cause):
    with pytest.raises(bootjack.InputError, match=cause):
        bootjack.evaluate(model, X, Y, **options)


@pytest.mark.parametrize("groups", [None, np.arange(120) % 50])
def test_rolling_never_trains_on_the_future_or_on_a_tested_group(groups):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(40, size=120), "D")
    result = bootjack.evaluate("linear", X, Y, times=days.strftime("%Y-%m-%d"), groups=groups)
    assert (
        result.method,
        result.fits.planned,
    ) == ("rolling", 5)
    for train, test in map(result.split, range(5)):
        assert days[train].max() < days[test].min()
        earlier = days < days[test].min()
        assert set(train) == set(
            np.flatnonzero(earlier if groups is None else earlier & ~np.isin(groups, groups[test]))
        )


def test_the_weight_and_time_columns_are_not_features_and_survive_a_rerun(cli, penguins):
    flags = ["--target", "sex", "--model", "linear", "--weight", "body_mass_g", "--time", "flipper_length_mm", "--json"]
    first = cli("evaluate", "penguins.csv", *flags).json
    assert not {"body_mass_g", "flipper_length_mm"} & set(first["features"])
    again = cli("rerun", "latest", "--json")
    assert (again.counts, again.json["metrics"]) == ((0, 5, 0), first["metrics"])


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_a_search_inside_a_bootstrap_resample_does_not_pick_the_model_that_memorises(cv):
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 15]}, cv=cv)
    order, options = np.random.default_rng(0).permutation(600), {"method": "bootstrap", "resamples": 4}
    x, y, groups = np.repeat(XR, 3, axis=0)[order], np.repeat(YR, 3)[order], np.repeat(np.arange(200), 3)[order]
    tuned = bootjack.evaluate(search, x, y, groups=groups, **options)
    best = bootjack.evaluate(KNeighborsRegressor(15), x, y, groups=groups, **options)
    np.testing.assert_allclose(tuned.predictions.prediction, best.predictions.prediction)
    assert "inner-validation" in [note.code for note in tuned.notes]


def test_copies_stay_in_one_inner_fold():
    train = np.random.default_rng(0).integers(200, size=200)
    model = make_pipeline(StandardScaler(), LassoCV())
    fit_by_units(model, XR[train], YR[train], None, train, 0)
    assert len(model[-1].cv) == 5
    for inner_train, inner_test in model[-1].cv:
        assert not set(train[inner_train]) & set(train[inner_test])
        assert len(inner_train) + len(inner_test) == 200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("booster", "rounds"),
    [
        (HistGradientBoostingRegressor(early_stopping=True, max_iter=150, min_samples_leaf=2), "n_iter_"),
        (XGBRegressor(n_estimators=150, early_stopping_rounds=5), "best_iteration"),
    ],
)
def test_early_stopping_is_not_fooled_by_copies(booster, rounds):
    copies = np.repeat(np.arange(200), 4)
    fooled, steered = (make_pipeline(StandardScaler(), clone(booster).set_params(random_state=0)) for _ in range(2))
    fit_by_units(fooled, XR[copies], YR[copies], None, np.arange(800), 0)
    fit_by_units(steered, XR[copies], YR[copies], None, copies, 0)
    assert getattr(steered[-1], rounds) < getattr(fooled[-1], rounds) / 2
    assert (
        bootjack.evaluate(booster, XR, YR, method="bootstrap", resamples=2, weights=np.ones(200)).status == "complete"
    )


def test_validation_that_cannot_be_steered_is_named():
    model = GradientBoostingRegressor(n_estimators=3, n_iter_no_change=1)
    notes = bootjack.evaluate(model, XR, YR, method="bootstrap", resamples=2).notes
    assert "inner-leak" in [note.code for note in notes]
