"""Fits equal the user's own, for every kind of model and table."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plain_loop import assert_equals_plain_loop
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestClassifier, VotingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

import bootjack
from bootjack.models.coding import NumericTable
from bootjack.models.named import NAMED
from bootjack.models.preparation import Preparation
from bootjack.models.resolve import Model

X, Y = make_classification(90, 6, n_informative=4, random_state=0)
XR, YR = make_regression(60, 3, noise=5, random_state=0)
QUICK = {"method": "bootstrap", "resamples": 4}


@pytest.mark.parametrize("method", ["bootstrap", "subsample", "kfold", "jackknife"])
@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(n_estimators=5, subsample=0.7),
        RandomForestClassifier(3),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
    ],
    ids=lambda model: type(model).__name__,
)
def test_held_out_predictions_equal_a_plain_loop(model, method):
    result = bootjack.evaluate(model, X[:40], Y[:40], method=method, resamples=4, folds=4)
    assert_equals_plain_loop(result, model, X, Y)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize(
    ("model", "description"),
    [
        (XGBClassifier(), "XGBClassifier"),
        (XGBRegressor(enable_categorical=False, eta=0.1), "XGBRegressor(enable_categorical=False, eta=0.1)"),
        (RandomForestClassifier(100, bootstrap=False), "RandomForestClassifier(bootstrap=False)"),
    ],
)
def test_a_description_lists_only_what_differs_from_the_defaults(model, description):
    assert Model(model).description == description


def test_a_forest_variance_is_evaluated_like_its_forest():
    forest = RandomForestClassifier(5, random_state=0)
    assert_equals_plain_loop(bootjack.evaluate(bootjack.ForestVariance(forest, "ij"), X, Y, **QUICK), forest, X, Y)


def test_the_named_xgboost_is_the_default_xgboost():
    x, y = make_classification(90, 6, n_informative=4, n_classes=3, random_state=0)
    assert_equals_plain_loop(bootjack.evaluate("xgboost", x, y, **QUICK), XGBClassifier(), x, y)


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 2, "learning_rate": 0.1, "gamma": 0.1, "min_child_weight": 2, "reg_alpha": 1, "reg_lambda": 3},
        {"colsample_bytree": 0.8, "colsample_bylevel": 0.8, "colsample_bynode": 0.8, "max_leaves": 3},
        {"subsample": 0.5, "random_state": 7},
        {"max_bin": 4},
        {"missing": 0.0},
        {"tree_method": "exact"},
        {"eta": 0.9},
    ],
)
def test_xgboost_equals_its_scikit_learn_wrapper_under_any_parameters(params):
    x = np.where(X > 1.5, np.nan, X.round(1))
    for wrapper, y in [(XGBClassifier, Y), (XGBClassifier, np.arange(90) % 3), (XGBRegressor, X[:, 0] ** 2)]:
        model = wrapper(n_estimators=5, **params)
        assert_equals_plain_loop(bootjack.evaluate(model, x, y, **QUICK), model, x, y)


def test_a_pipeline_gets_the_frame_with_its_types_and_the_labels_as_given(penguins):
    table = penguins.dropna().astype({"island": "category"}).sample(frac=1, random_state=0)
    y = table.pop("sex").to_numpy()
    columns = make_column_transformer((OneHotEncoder(), ["island"]), (StandardScaler(), ["body_mass_g"]))
    model = make_pipeline(columns, LogisticRegression(class_weight={"female": 3, "male": 1}))
    assert_equals_plain_loop(bootjack.evaluate(model, table, y, **QUICK), model, table, y)


def test_sparse_matrices_and_documents_work_and_are_cached():
    documents = np.array([f"{'good' if label else 'bad'} thing {n % 7}x" for n, label in enumerate(Y)], dtype=object)
    for model, x in [
        (LogisticRegression(), sparse.csr_array(X * (X > 0))),
        (make_pipeline(CountVectorizer(), LogisticRegression()), documents),
    ]:
        assert_equals_plain_loop(bootjack.evaluate(model, x, Y, store="s", **QUICK), model, x, Y)
        assert bootjack.evaluate(model, x, Y, store="s", **QUICK).fits.fitted == 0


@pytest.mark.parametrize("target", ["sex", "species", "body_mass_g"])
@pytest.mark.parametrize("name", NAMED)
def test_named_models_take_text_and_gaps(penguins, name, target):
    table = penguins.dropna(subset=target).rename(columns={"year": "year [AD]", "island": "a<b"})
    table.loc[::5, "bill_depth_mm"] = np.nan
    table["once"] = ["rare", *["usual"] * (len(table) - 1)]
    table["day"] = pd.date_range("2020-01-01", periods=len(table)).to_series().sample(frac=1, random_state=0).array
    y = table.pop(target)
    result = bootjack.evaluate(name, table, y, method="kfold", folds=2)
    skill = result.metrics.estimate["r2" if target == "body_mass_g" else "accuracy"]
    assert result.status == "complete"
    assert skill < 0.6 if name == "baseline" else skill > 0.75


@pytest.mark.parametrize(
    "model", [XGBClassifier(), make_pipeline(StandardScaler(), SVC()), GridSearchCV(LogisticRegression(), {"C": [1]})]
)
def test_a_model_that_refuses_text_or_gaps_has_them_prepared(penguins, model):
    table = penguins.drop(columns=["year", "body_mass_g"])
    result = bootjack.evaluate(model, table, table.pop("species"), method="kfold", folds=3)
    assert result.metrics.estimate["accuracy"] > 0.9
    assert "prepared" in [note.code for note in result.notes]


def test_a_model_that_handles_gaps_and_categories_itself_is_left_to(penguins):
    table = penguins[["island", "body_mass_g"]].astype({"island": "category"})
    model, y = XGBClassifier(n_estimators=5, enable_categorical=True), (penguins.species == "Adelie").to_numpy(int)
    assert_equals_plain_loop(bootjack.evaluate(model, table, y, **QUICK), model, table, y)


def test_imputing_and_scaling_learn_from_the_training_rows_alone():
    x = XR * [1, 10, 100]
    x[::4, 0] = np.nan
    own = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), Ridge())
    assert_equals_plain_loop(bootjack.evaluate("linear", x, YR, **QUICK), own, x, YR)


@pytest.mark.parametrize("model", ["xgboost", "linear", XGBClassifier(n_estimators=5)])
def test_a_class_absent_from_a_resample_keeps_its_probability_column(model):
    y = np.array(["a"] * 15 + ["b"] + ["c"] * 15)
    x = (y == "c")[:, None] * 10.0
    held = bootjack.evaluate(model, x, y, method="jackknife").predictions.set_index("row")
    assert held.probability_b[15] == 0
    assert list(held.prediction) == ["a"] * 16 + ["c"] * 15
    np.testing.assert_allclose(held.filter(like="probability").sum(axis=1), 1, atol=1e-6)


def test_training_rows_of_one_class_predict_that_class():
    result = bootjack.evaluate(LogisticRegression(), X[:12], np.arange(12) == 0, method="jackknife")
    assert result.status == "complete"
    assert result.predictions.loc[0, ["prediction", "probability_True"]].tolist() == [False, 0]


@pytest.mark.parametrize("positive", [1, 2])
def test_auc_comes_from_the_decision_function_when_there_are_no_probabilities(positive):
    result = bootjack.evaluate(SVC(), X, Y + 1, positive=positive, **QUICK)
    train, test = result.split(0)
    expected = roc_auc_score(Y[test], SVC().fit(X[train], Y[train]).decision_function(X[test]))
    assert result.scores.roc_auc[0] == pytest.approx(expected)
    assert (result.positive, list(result.metrics.index)) == (positive, ["accuracy", "roc_auc"])


class Noisy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.level_ = np.random.normal()
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "xgboost",
        Noisy(),
        VotingRegressor([("a", ExtraTreeRegressor()), ("b", ExtraTreeRegressor())], n_jobs=2),
        GridSearchCV(ExtraTreeRegressor(), {"max_depth": [3, 4, 5]}, cv=KFold(2, shuffle=True)),
    ],
    ids=["threads", "global generator", "nested", "shuffled search"],
)
def test_numbers_depend_on_neither_the_jobs_nor_the_global_generator(model):
    np.random.seed(1)
    first = bootjack.evaluate(model, XR, YR, n_jobs=1, **QUICK)
    assert np.random.random() == np.random.RandomState(1).random()
    for jobs in (2, 3):
        pd.testing.assert_frame_equal(
            first.predictions, bootjack.evaluate(model, XR, YR, n_jobs=jobs, **QUICK).predictions, check_exact=True
        )
    assert not first.scores.equals(bootjack.evaluate(model, XR, YR, seed=1, **QUICK).scores)


@pytest.mark.slow
def test_long_work_that_moves_to_processes_gives_the_same_numbers():
    options = {"method": "bootstrap", "resamples": 60, "params": {"n_estimators": 40}}
    alone, spread = (bootjack.evaluate("random-forest", X, Y, n_jobs=jobs, **options) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone.predictions, spread.predictions, check_exact=True)


def test_warnings_of_fits_become_one_note(recwarn):
    result = bootjack.evaluate(LogisticRegression(max_iter=1), X, Y, **QUICK)
    assert [n.message[:33] for n in result.notes if n.code == "fit-warning"] == ["5 fits warned: ConvergenceWarning"]
    assert not recwarn


def test_without_a_store_nothing_is_written_and_the_result_can_be_pickled():
    result = bootjack.evaluate("linear", X.tolist(), list(Y), **QUICK)
    result.split(0)
    assert not list(Path().iterdir())
    assert pickle.loads(pickle.dumps(result)).predictions.equals(result.predictions)
    assert "accuracy" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((Ridge(), XR, YR[:-1]), {}, "60 rows, but y has 59"),
        ((Ridge(), XR, np.r_[np.nan, YR[1:]]), {}, "missing in 1 row"),
        ((Ridge(), XR, np.c_[YR, YR]), {}, "single column"),
        ((Ridge(), XR[:0], YR[:0]), {}, "at least 4 rows"),
        ((Ridge(), XR, YR), {"groups": [1, 2]}, "one label for each"),
        ((Ridge(), XR, YR), {"groups": [1] * 60}, "one group"),
        ((Ridge(), XR, YR), {"metrics": "accuracy"}, "is for classification"),
        ((Ridge(), XR, YR), {"metrics": [len]}, "function of"),
        ((LogisticRegression(), XR, YR), {}, "fractions"),
        ((SVC(), X, Y), {"metrics": "log_loss"}, "needs class probabilities"),
        ((StandardScaler(), X, Y), {}, "has no predict"),
        ((FrozenEstimator(Ridge().fit(XR, YR)), XR, YR), {}, "never refitted"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, cause):
    with pytest.raises(bootjack.InputError, match=cause):
        bootjack.evaluate(*arguments, **options)


@pytest.mark.parametrize("kind", [np.float32, float])
def test_columns_are_scaled_as_by_scikit_learn(kind):
    X = np.random.default_rng(0).normal(size=(500, 6)) * [1, 1e-9, 1e9, 1, 0, 0] + [0, 0, 0, 1e5, 0.1, 0]
    table, train = NumericTable.of(X := X.astype(kind), Ridge(), by_type=False), np.arange(0, 500, 2)
    ours, theirs = Preparation.learnt(table, train, False, True, None), StandardScaler().fit(X[train])
    assert ours.means == pytest.approx(theirs.mean_, rel=1e-12, abs=0)
    assert ours.scales == pytest.approx(theirs.scale_, rel=1e-9, abs=0)
    assert np.array_equal(table.numbers, X)
