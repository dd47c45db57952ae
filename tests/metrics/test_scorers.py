"""scikit-learn's scorers, from stored predictions."""

from contextlib import suppress

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier, XGBRegressor

import bootjack
from bootjack.metrics import passes

pytestmark = pytest.mark.filterwarnings("ignore")
TWO = make_classification(150, 5, flip_y=0.2, random_state=0)
THREE = make_classification(150, 5, n_informative=3, n_classes=3, random_state=0)
NUMBERS = (x := make_regression(150, 3, noise=9, random_state=0))[0], np.exp(x[1] / 150)
CV = ShuffleSplit(2, test_size=0.4, random_state=0)


def works(name, fitted, x, y):
    with suppress(ValueError, AttributeError):
        return np.isfinite(sk.get_scorer(name)(fitted, x, y))


@pytest.mark.parametrize(
    ("model", "table", "fewest"),
    [
        (LogisticRegression(), TWO, 35),
        (XGBClassifier(n_estimators=3), TWO, 35),
        (LinearSVC(), TWO, 28),
        (LogisticRegression(), THREE, 30),
        (LinearSVC(), THREE, 22),
        (PoissonRegressor(), NUMBERS, 12),
        (XGBRegressor(n_estimators=3), NUMBERS, 12),
    ],
    ids=lambda own: type(own).__name__,
)
def test_every_scorer_name_that_fits_equals_cross_validates(model, table, fewest, monkeypatch):
    monkeypatch.setattr(passes, "_REPLICATES", (3, 3))
    of_numbers = {name for name in sk.get_scorer_names() if "_error" in name or "_deviance" in name}
    of_numbers |= {"r2", "explained_variance"}
    names = [name for name in sk.get_scorer_names() if (name in of_numbers) == (table is NUMBERS)]
    fitted = clone(model).fit(*table)
    names = [name for name in names if works(name, fitted, *table)]
    names = [name for name in names if table is not THREE or name != "average_precision"]  # ours is of probabilities
    theirs, result = (run(model, *table, cv=CV, scoring=names) for run in (cross_validate, bootjack.evaluate))
    assert len(names) >= fewest
    assert result.metrics.query("lower > estimate or upper < estimate").empty
    assert result.scores.to_dict("list") == {name: pytest.approx(theirs[f"test_{name}"], abs=1e-9) for name in names}


def test_made_scorers_get_the_output_and_the_label_that_they_ask_for():
    x, y = TWO[0], np.array(["no", "yes"])[TWO[1]]
    scoring = {
        "hinge": sk.make_scorer(sk.hinge_loss, response_method="decision_function", greater_is_better=False),
        "f2 of no": sk.make_scorer(sk.fbeta_score, beta=2, pos_label="no"),
        "ap of no": sk.make_scorer(sk.average_precision_score, response_method="predict_proba", pos_label="no"),
        "plain": lambda estimator, X, y: np.mean(estimator.predict(X) == y),
    }
    theirs = cross_validate(LogisticRegression(), x, y, cv=CV, scoring=scoring)
    result = bootjack.evaluate(LogisticRegression(), x, y, cv=CV, metrics=scoring)
    assert result.scores.to_dict("list") == {name: pytest.approx(theirs[f"test_{name}"], abs=1e-9) for name in scoring}


def test_scoring_takes_1_as_positive_as_scikit_learn_does():
    x, y = TWO[0], TWO[1] + 1
    theirs = cross_validate(LogisticRegression(), x, y, cv=CV, scoring="recall")["test_score"]
    assert bootjack.evaluate(
        LogisticRegression(), x, y, cv=CV, scoring="recall"
    ).scores.recall.tolist() == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("table", "own", "theirs"), [(NUMBERS, "rmse", "neg_root_mean_squared_error"), (TWO, "log_loss", "neg_log_loss")]
)
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_a_negated_loss_mirrors_our_own(table, own, theirs, method):
    found = bootjack.evaluate("linear", *table, method=method, resamples=20, metrics=[own, theirs]).metrics
    values = ["estimate", "baseline", "point632_plus"]
    mirrored = -found.loc[own, [*values, "upper", "lower"]]
    assert found.loc[theirs, [*values, "lower", "upper"]].tolist() == pytest.approx(mirrored.tolist(), nan_ok=True)


def test_scorers_get_verdicts_and_cost_no_fit(monkeypatch):
    monkeypatch.setattr(passes, "_REPLICATES", (30, 30))
    bootjack.compare({"a": "linear"}, *TWO, store="s", folds=3)
    loss = sk.make_scorer(sk.zero_one_loss, greater_is_better=False)
    result = bootjack.compare(
        {"a": "linear"}, *TWO, store="s", folds=3, metrics={"loss": loss, "brier": "neg_brier_score"}
    )
    assert (result.differences.verdict.tolist(), result.fits.fitted) == (["a is better"] * 2, 0)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda estimator, X, y: estimator.coef_.sum(), "neither X nor the model"),
        (lambda estimator, X, y: estimator.predict(X[:5]).sum(), "neither X nor the model"),
        ("neg_log_loss", "needs class probabilities"),
        ("d2_brier_score", "needs class probabilities"),
        ("neg_mean_squared_error", "is for regression"),
        ("f1_samples", "multilabel"),
        ("cost", "needs the costs"),
        ("f1_macor", "did you mean 'f1_macro'"),
    ],
)
def test_a_scorer_that_cannot_work_is_refused_before_any_fit(metric, message):
    with pytest.raises(bootjack.InputError, match=message):
        bootjack.evaluate(LinearSVC(), *TWO, metrics=metric)


def test_pinball_is_at_the_models_quantile_for_every_model_of_a_comparison():
    model = GradientBoostingRegressor(loss="quantile", alpha=0.9, n_estimators=5, random_state=0)
    result = bootjack.compare({"q": model}, *NUMBERS, cv=CV, metrics="pinball")
    scorer = sk.make_scorer(sk.mean_pinball_loss, alpha=0.9)
    assert result.evaluations["q"].scores.pinball.tolist() == pytest.approx(
        cross_validate(model, *NUMBERS, cv=CV, scoring=scorer)["test_score"]
    )
    assert result.metrics.estimate["baseline"].item() == pytest.approx(result.metrics.baseline["q"].item(), rel=0.1)


def test_a_metric_that_the_target_or_the_model_rules_out_says_why():
    with pytest.raises(bootjack.InputError, match="never 0"):
        bootjack.evaluate("linear", NUMBERS[0], NUMBERS[1].round(), metrics="mape", task="regression")
    result = bootjack.evaluate("linear", NUMBERS[0], NUMBERS[1] ** 4, metrics=["poisson_deviance", "neg_max_error"])
    assert ["predicted 0 or less" in result.notes[-2].message, "grows" in result.notes[-1].message] == [True, True]
