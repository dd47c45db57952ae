"""A user's metric means what they wrote."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import bootjack

GENERATOR = np.random.default_rng(1)
X = pd.DataFrame(GENERATOR.normal(size=(240, 2)), columns=["a", "b"]).assign(side=np.arange(240) % 2)
AMOUNT = (X.a + GENERATOR.normal(size=240)).to_numpy()
Y = np.where(AMOUNT > 0.4, "yes", "no")


def evaluate(y, metrics, **options):
    return bootjack.evaluate("linear", X, y, metrics=metrics, n_jobs=1, **options)


def cost(y_true, y_pred):
    return np.sum(y_true != y_pred)


def squares(y_true, y_pred):
    return np.mean((y_true - y_pred) ** 2)


def accuracy(y_true, y_hat):
    return np.mean(y_true != y_hat)  # not the built-in one


@pytest.mark.parametrize("options", [{}, {"resamples": 25}, {"method": "kfold"}, {"times": np.arange(240)}])
def test_a_sum_is_that_of_a_whole_pass(options):
    result = evaluate(Y, [cost], **options)
    held = result.predictions.query("resample < 20" if "resamples" in options else "resample >= 0")
    wrong = (held.prediction != Y[held.row]).sum() * held.row.nunique() / len(held)
    assert result.metrics.cross_validated.fillna(result.metrics.estimate).cost == pytest.approx(wrong)


@pytest.mark.parametrize("options", [{}, {"method": "kfold"}, {"groups": np.argsort(np.argsort(AMOUNT**2)) // 6}])
def test_its_interval_is_about_that_of_the_same_built_in_metric(options):
    own, built_in = evaluate(AMOUNT, [squares, "mse"], **options).metrics.itertuples()
    assert own.estimate == pytest.approx(built_in.estimate)
    assert own.upper - own.lower == pytest.approx(built_in.upper - built_in.lower, rel=0.15)


def test_its_differences_are_paired():
    models = {"linear": "linear", "lasso": "sklearn.linear_model:LassoLarsIC"}
    gaps = bootjack.compare(models, X, AMOUNT, metrics=[squares, "mse"], n_jobs=1).differences.query("b == 'lasso'")
    own, built_in = gaps.upper - gaps.lower
    assert own == pytest.approx(built_in, rel=0.2)


def test_one_that_ranks_rows_stays_within_folds():
    result = evaluate(Y, [sk.roc_auc_score])
    assert result.metrics.cross_validated.roc_auc_score == pytest.approx(result.scores.roc_auc_score.mean())


@pytest.mark.parametrize("metric", [lambda y, p: 0, lambda *given: 0, sk.hinge_loss])
def test_an_argument_that_could_be_anything_is_refused_for_classes_only(metric):
    with pytest.raises(bootjack.InputError, match="y_pred for predicted labels"):
        evaluate(Y, [metric])


def test_a_number_is_given_whatever_the_argument_is_called():
    metrics = {"a": lambda y, p: np.mean(p), "b": lambda y, y_score: np.mean(y_score)}
    result = evaluate(AMOUNT, metrics)
    assert list(result.metrics.cross_validated) == pytest.approx([result.predictions.prediction.mean()] * 2)


def test_it_is_never_swapped_for_a_built_in_one_of_its_name(cli):
    both = evaluate(Y, [accuracy, "Accuracy"]).metrics.estimate
    assert both.accuracy_ == pytest.approx(1 - both.accuracy)
    result = evaluate(Y, {"recall": accuracy, "brier": "brier"}, store=".bootjack")
    assert (result.by("side").estimate["recall"] < 0.4).all()
    assert {row["metric"] for row in cli("show", "latest", "--by", "side", "--json").json["subgroups"]} == {"brier"}
    result = evaluate(Y, [accuracy], store=".bootjack")
    assert cli("report", "latest", "--by", "side").status == 2
    with pytest.raises(bootjack.InputError, match="Python objects"):
        pickle.loads(pickle.dumps(result)).by("side")
