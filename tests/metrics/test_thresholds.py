"""Thresholds, and the rules that choose them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_val_predict, cross_val_score
from sklearn.svm import LinearSVC

import bootjack
from bootjack.metrics.cutting import Cutter
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Binary
from bootjack.targets.threshold import Threshold

X, Y = make_classification(400, 5, weights=[0.85], flip_y=0.05, class_sep=0.7, random_state=0)
CV = KFold(4)
SAID = cross_val_predict(LogisticRegression(), X, Y, cv=CV, method="predict_proba")[:, 1]


def test_a_threshold_costs_no_fit_and_equals_scikit_learns():
    bootjack.evaluate(LogisticRegression(), X, Y, cv=CV, store="s")
    result = bootjack.evaluate(LogisticRegression(), X, Y, cv=CV, store="s", threshold=0.2, metrics="f1")
    fixed = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)
    assert result.scores.f1.tolist() == pytest.approx(cross_val_score(fixed, X, Y, cv=CV, scoring="f1"))
    assert (result.fits.fitted, result.predictions.prediction.tolist()) == (0, (SAID >= 0.2).tolist())


def test_the_table_of_thresholds_has_each_ones_rates_and_net_benefit():
    row = bootjack.evaluate(LogisticRegression(), X, Y, cv=CV).thresholds.loc[0.2]
    tn, fp, fn, tp = sk.confusion_matrix(Y, SAID >= 0.2).ravel()
    expected = [tp / (tp + fn), tp / (tp + fp), tn / (tn + fp), tn / (tn + fn), (tp - fp / 4) / 400]
    assert row[["recall", "precision", "specificity", "npv", "net_benefit"]].tolist() == pytest.approx(expected)


def test_a_rule_chooses_each_folds_threshold_on_the_other_folds():
    def chosen(rows):
        _, recalls, thresholds = sk.roc_curve(Y[rows], SAID[rows], drop_intermediate=False)
        return thresholds[np.argmax(recalls >= 0.8)]

    result = bootjack.evaluate(LogisticRegression(), X, Y, cv=CV, threshold={"recall": 0.8})
    expected = np.concatenate([SAID[test] >= chosen(train) for train, test in CV.split(X)])
    assert (result.predictions.prediction.tolist(), result.threshold) == (expected.tolist(), chosen(np.arange(400)))
    assert (expected != (result.threshold <= SAID)).any()


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([0, 1]))
def test_the_cheapest_threshold_is_that_of_trying_them_all(seed, of_miss, positive):
    generator = np.random.default_rng(seed)
    y, said, weights = generator.permutation(30) % 2, generator.integers(11, size=30) / 10, generator.random(30)
    target = Binary(y, y, np.arange(2), positive, weights)
    held = Predictions(np.arange(30), y, np.column_stack([said, said]))

    def cost(at):
        return weights @ np.where(y == positive, of_miss * (said < at), 2 * (said >= at))

    assert cost(Cutter(Threshold(costs=(2, of_miss)), target, [held], None, None).overall) == pytest.approx(
        min(map(cost, [*said, 2]))
    )


def test_a_rule_cannot_flatter_scores_that_are_noise():
    costs = [
        bootjack.score_predictions(
            np.random.default_rng(seed).random(60), np.arange(60) % 2, threshold="fp=1,fn=1"
        ).metrics.estimate["cost"]
        for seed in range(30)
    ]
    assert np.mean(costs) > 0.48  # the best threshold on the rows themselves gets 0.42


def test_a_forecasts_threshold_is_chosen_on_the_past():
    later = np.where(np.arange(400) < 300, Y, 1 - Y)
    first, second = (
        bootjack.score_predictions(SAID, y, times=np.arange(400), threshold="recall=0.8").predictions
        for y in (Y, later)
    )
    assert first.prediction[80:320].equals(second.prediction[80:320])


def test_the_command_takes_each_form_and_a_comparison_gives_each_model_its_own(cli):
    pd.DataFrame(X).add_prefix("x").assign(y=Y).to_csv("t.csv", index=False)
    study = ["t.csv", "--target", "y", "--model", "linear", "--json", "--threshold"]
    fixed, cheapest = cli("evaluate", *study, 0.3), cli("evaluate", *study, "FP = 1, FN = 5")
    assert (fixed.json["threshold"], cheapest.counts[0], [*cheapest.json["metrics"]][:2]) == (
        0.3,
        0,
        ["cost", "precision"],
    )
    assert cheapest.json["metrics"]["cost"]["baseline"] == pytest.approx(min(5 * Y.mean(), 1 - Y.mean()))
    assert cli("compare", *study, "fp=1,fn=5").json["thresholds"]["linear"] == cheapest.json["threshold"]


@pytest.mark.parametrize(
    ("model", "y", "threshold", "message"),
    [
        ("linear", Y, 20, "probability such as"),
        ("linear", Y, "fp=1", "fp=1,fn=5"),
        ("linear", Y, {"precision": 0.9}, "recall=0.9"),
        ("linear", np.arange(400) % 3, 0.2, "two classes"),
        (LinearSVC(), Y, 0.2, "a rule such as"),
    ],
)
def test_a_threshold_that_cannot_be_used_names_its_cause(model, y, threshold, message):
    with pytest.raises(bootjack.InputError, match=message):
        bootjack.evaluate(model, X, y, threshold=threshold)
