"""Where we prepare a table or set a model's own splits, the model still means what its author meant."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from plain_loop import assert_equals_plain_loop
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, StackingClassifier
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeavePGroupsOut,
    PredefinedSplit,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor

import bootjack
from bootjack.models.inner_validation import fit_by_units

GENERATOR = np.random.default_rng(0)
TABLE = pd.DataFrame({"town": GENERATOR.choice(["a", "b", "c"], 150), "up": GENERATOR.random(150)})
TABLE["down"] = GENERATOR.random(150)
AMOUNT = (5 * TABLE.up - 5 * TABLE.down + (TABLE.town == "b") + GENERATOR.normal(size=150)).to_numpy()
X, Y = TABLE[["up", "down"]].to_numpy(), (AMOUNT > 1.5).astype(int)
ENCODED = pd.get_dummies(TABLE).to_numpy(float)  # up, down, then the three towns
CODED = TABLE.assign(town=TABLE.town.map({"a": 0, "b": 1, "c": 2})).to_numpy(float)
FOLDS = {"method": "kfold", "folds": 2, "n_jobs": 1}
COPIES = np.repeat(np.arange(150), 2)


def boosted(**params):
    return XGBRegressor(n_estimators=5, **params)


def histogram(**params):
    return HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=3, **params)


@pytest.mark.parametrize(
    ("build", "given", "followed", "table"),
    [
        (boosted, {"monotone_constraints": (0, 1, -1)}, {"monotone_constraints": (1, -1, 0, 0, 0)}, ENCODED),
        (boosted, {"monotone_constraints": "(0,-1)"}, {"monotone_constraints": (-1, 0, 0, 0, 0)}, ENCODED),
        (boosted, {"monotone_constraints": {"down": 1}}, {"monotone_constraints": (0, 1, 0, 0, 0)}, ENCODED),
        (boosted, {"interaction_constraints": [["town", "up"]]}, {"interaction_constraints": "[[0,2,3,4]]"}, ENCODED),
        (boosted, {"interaction_constraints": "[[1,2]]"}, {"interaction_constraints": "[[0,1]]"}, ENCODED),
        (boosted, {"feature_types": ["c", "q", "q"]}, {"feature_types": ["c", "q", "q"]}, CODED),
        (histogram, {"monotonic_cst": [0, -1, 1]}, {"monotonic_cst": [-1, 1, 0, 0, 0]}, ENCODED),
        (histogram, {"interaction_cst": [{0, 2}]}, {"interaction_cst": [{1, 2, 3, 4}]}, ENCODED),
    ],
)
def test_parameters_follow_their_columns(build, given, followed, table):
    assert_equals_plain_loop(
        bootjack.evaluate(build(**given), TABLE, AMOUNT, **FOLDS), build(**followed), table, AMOUNT
    )


def test_they_follow_for_named_models_and_behind_a_scaler():
    result = bootjack.evaluate(
        "hist-gradient-boosting", TABLE, AMOUNT, params={"categorical_features": ["town"]}, **FOLDS
    )
    assert_equals_plain_loop(result, HistGradientBoostingRegressor(categorical_features=[0]), CODED, AMOUNT)
    given, followed = (make_pipeline(StandardScaler(), boosted(monotone_constraints=c)) for c in [(0, -1), (-1,)])
    assert_equals_plain_loop(bootjack.evaluate(given, TABLE, AMOUNT, **FOLDS), followed, ENCODED, AMOUNT)


def test_a_category_column_stays_native_beside_a_text_one():
    table = TABLE.astype({"town": "category"}).assign(side=np.where(TABLE.up > 0.5, "l", "r"))
    own = np.column_stack([CODED, table.side == "l", table.side == "r"])
    result = bootjack.evaluate(histogram(), table, AMOUNT, **FOLDS)
    assert_equals_plain_loop(result, histogram(categorical_features=[0]), own, AMOUNT)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (boosted(monotone_constraints=(1, 0, 0)), "'town', which holds text"),
        (make_pipeline(PCA(2), boosted(monotone_constraints=(1, 0))), "cannot follow"),
        (GridSearchCV(boosted(), {"monotone_constraints": [(0, 1, 0)]}), "cannot follow"),
    ],
)
def test_a_parameter_that_cannot_follow_is_refused(model, cause):
    with pytest.raises(bootjack.FitError, match=cause):
        bootjack.evaluate(model, TABLE, AMOUNT, **FOLDS)


def test_a_model_with_its_own_encoder_is_never_given_ours():
    table = TABLE[["town"]].assign(town=["once", *TABLE.town[1:]])
    with pytest.warns(bootjack.IncompleteRunWarning, match="unknown categories"):
        bootjack.evaluate(make_pipeline(OneHotEncoder(), Ridge()), table, AMOUNT, **FOLDS)


def test_gaps_are_left_to_a_model_that_refused_only_the_text():
    table, own = TABLE.assign(up=TABLE.up.mask(TABLE.down < 0.3)), ENCODED.copy()
    own[:, 0] = table.up
    assert_equals_plain_loop(bootjack.evaluate(boosted(), table, AMOUNT, **FOLDS), boosted(), own, AMOUNT)


class Hidden(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = XGBClassifier(n_estimators=3, n_jobs=1).fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


def test_xgboost_gets_the_labels_and_names_that_it_takes():
    assert bootjack.evaluate(Hidden(), X, np.array(["no", "yes"])[Y], **FOLDS).metrics.estimate.accuracy > 0.7
    named = pd.DataFrame(X, columns=["a<b", "c [cm]"])
    assert_equals_plain_loop(bootjack.evaluate(boosted(), named, AMOUNT, **FOLDS), boosted(), X, AMOUNT)


@pytest.mark.parametrize(
    "model",
    [
        TunedThresholdClassifierCV(LogisticRegression(), cv=0.3, thresholds=5),
        GridSearchCV(LogisticRegression(), {"max_iter": [100]}, cv=TimeSeriesSplit(2)),
        GridSearchCV(LogisticRegression(), {"max_iter": [100]}, cv=GroupKFold(2)),
        make_pipeline(TargetEncoder(), LogisticRegression()),
    ],
)
def test_every_form_of_cv_keeps_copies_together(model):
    fit_by_units(model := clone(model), X[COPIES], Y[COPIES], None, COPIES, 0)
    splits = (model[0] if hasattr(model, "steps") else model).cv
    assert all(len(test) and not set(COPIES[train]) & set(COPIES[test]) for train, test in splits)
    assert len(splits) > 1 or len(splits[0][1]) == 0.3 * 300


def test_a_splitter_of_groups_gets_the_studys_groups():
    model = GridSearchCV(Ridge(), {"alpha": [1]}, cv=LeavePGroupsOut(2))
    assert bootjack.evaluate(model, X, AMOUNT, groups=np.arange(150) % 6, **FOLDS).status == "complete"


@pytest.mark.parametrize("cv", [[(np.arange(100), np.arange(100, 150))], PredefinedSplit(np.arange(150) % 2)])
def test_splits_by_position_are_left_as_given(cv):
    model = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, cv=cv)
    result = bootjack.evaluate(model, X, Y, method="bootstrap", resamples=2, n_jobs=1)
    assert_equals_plain_loop(result, model, X, Y)
    assert "inner-leak" in [note.code for note in result.notes]


@pytest.mark.parametrize("name", ["over_sampling.SMOTE", "under_sampling.RandomUnderSampler", "combine.SMOTETomek"])
def test_imblearn_samplers_change_the_rows_that_are_split(name):
    pytest.importorskip("imblearn")
    import pkgutil

    from imblearn.pipeline import make_pipeline

    sampler = pkgutil.resolve_name(f"imblearn.{name}")(random_state=0)
    x, y = clone(sampler).fit_resample(X[COPIES], Y[COPIES])
    model = make_pipeline(sampler, CalibratedClassifierCV(LogisticRegression()))
    fit_by_units(model, X[COPIES], Y[COPIES], None, COPIES, 0)
    originals = set(map(tuple, X))
    for train, test in model[-1].cv:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert not set(map(tuple, x[train])) & set(map(tuple, x[test])) & originals
    stopping = make_pipeline(sampler, XGBClassifier(early_stopping_rounds=2))
    assert bootjack.evaluate(stopping, X, Y, method="bootstrap", resamples=2).status == "complete"
    with pytest.raises(bootjack.InputError, match="cannot be fitted with weights"):
        bootjack.evaluate(stopping, X, Y, weights=np.ones(150))


def test_methods_that_appear_or_go_once_fitted():
    stacked = StackingClassifier([("a", LogisticRegression()), ("b", KNeighborsClassifier())], cv=2)
    assert list(bootjack.evaluate(stacked, X, Y, **FOLDS).metrics.index) == ["accuracy", "roc_auc", "log_loss"]
    search = GridSearchCV(SGDClassifier("log_loss"), {"loss": ["hinge"]}, cv=2)
    assert list(bootjack.evaluate(search, X, Y, **FOLDS).metrics.index) == ["accuracy", "roc_auc"]


def test_a_precomputed_kernel_is_cut_both_ways():
    result = bootjack.evaluate(SVC(kernel="precomputed"), X @ X.T, Y, **FOLDS)
    assert_equals_plain_loop(result, SVC(kernel="linear"), X, Y)
    with pytest.raises(bootjack.InputError, match="square"):
        bootjack.evaluate(SVC(kernel="precomputed"), X, Y)


def test_weights_with_metadata_routing():
    weights, model = 1 + 9 * X[:, 0], make_pipeline(StandardScaler(), Ridge(30))
    with sklearn.config_context(enable_metadata_routing=True):
        assert bootjack.evaluate(model, X, AMOUNT, weights=weights, **FOLDS).status == "complete"
        for step in model:
            step.set_fit_request(sample_weight=True)
        result = bootjack.evaluate(model, X, AMOUNT, weights=weights, **FOLDS)
        train, test = result.split(0)
        own = model.fit(X[train], AMOUNT[train], sample_weight=weights[train]).predict(X[test])
    np.testing.assert_allclose(result.predictions.query("resample == 0").prediction, own)


@pytest.mark.parametrize(
    ("model", "params"), [("xgboost", {"objective": "count:poisson"}), ("random-forest", {"criterion": "poisson"})]
)
def test_the_objective_decides_the_task(model, params):
    counts, params = np.digitize(AMOUNT, [-1, 1, 3]), params | {"n_estimators": 3}
    assert bootjack.evaluate(model, X, counts, params=params, **FOLDS).task == "regression"
    with pytest.raises(bootjack.InputError, match="set up for regression"):
        bootjack.evaluate(model, X, counts, params=params, task="classification")


def test_margins_and_hard_labels_are_not_taken_for_probabilities():
    raw, logistic, hinge = (
        bootjack.evaluate(XGBClassifier(n_estimators=9, objective=f"binary:{name}"), X, Y, **FOLDS).metrics.estimate
        for name in ("logitraw", "logistic", "hinge")
    )
    assert raw.log_loss == pytest.approx(logistic.log_loss, rel=0.1)
    assert list(hinge.index) == ["accuracy"]


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        ("xgboost", 1.7e9 + AMOUNT, "7 digits"),
        (XGBClassifier(objective="count:poisson"), Y, "predicts numbers"),
        (XGBRegressor(objective="survival:cox"), AMOUNT, "neither classes nor numbers"),
        ("linear", np.rec.fromarrays([Y == 1, AMOUNT], names="event,days"), "event, days"),
    ],
)
def test_a_target_that_the_model_cannot_learn_is_refused(model, y, cause):
    with pytest.raises(bootjack.InputError, match=cause):
        bootjack.evaluate(model, X, y)


def noisy_squares(y_true, y_pred):
    return y_pred - y_true + np.random.normal(size=len(y_true)), np.ones(len(y_true))


@pytest.mark.slow
def test_an_objective_that_draws_from_the_global_generator_repeats():
    first, second = (
        bootjack.evaluate(boosted(objective=noisy_squares), X, AMOUNT, method="kfold", n_jobs=jobs) for jobs in (1, 2)
    )
    assert first.predictions.equals(second.predictions)


SAVED = """
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

class Own(BaseEstimator):
    def __init__(self):
        self.inner = None
    def fit(self, X, y):
        self.inner = Ridge().fit(X, y)
        return self
    def predict(self, X):
        return self.inner.predict(X)

X, y = [[0, 1], [1, 0]], [0.5, 1]
ridge, own, boosted, fresh = Ridge().fit(X, y), Own().fit(X, y), XGBRegressor(n_estimators=2).fit(X, y), Own()
def load():
    return make_pipeline(ridge)
"""


@pytest.mark.parametrize("name", ["ridge", "own", "boosted", "load"])
def test_a_fitted_model_is_retrained_only_when_asked(cli, name):
    TABLE[["up", "down"]].assign(y=AMOUNT).to_csv("t.csv", index=False)
    Path("saved.py").write_text(SAVED)
    command = ["evaluate", "t.csv", "--target", "y", "--method", "kfold", "--folds", 2, "--jobs", 1, "--model"]
    refused = cli(*command, f"saved:{name}")
    assert (refused.status, "--refit" in refused.stderr) == (2, True)
    assert [cli(*command, f"saved:{name}", "--refit").status, cli(*command, "saved:fresh").status] == [0, 0]
    assert bootjack.evaluate(f"saved:{name}", X, AMOUNT, **FOLDS).status == "complete"
