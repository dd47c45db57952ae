"""Every metric against scikit-learn's."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from bootjack.metrics.registry import METRICS
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Binary, Multiclass, Target

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
seeds = st.integers(0, 2**32 - 1)


def scored(target, held, kind):
    def fits(metric):
        return metric.takes_many_classes or len(target.classes) < 3

    board = Scoreboard(
        {name: metric for name, metric in METRICS.items() if metric.kind == kind and fits(metric)}, target, [held]
    )
    return {name: scores[0] for name, scores in board.scores.items()}


def classified(seed, classes, rows, positive=None):
    """Coarse probabilities, so that ties, zeros and ones occur."""
    generator = np.random.default_rng(seed)
    truth = np.append(np.arange(classes), generator.integers(classes, size=rows))
    probabilities = generator.multinomial(6, np.ones(classes) / classes, size=len(truth)) / 6
    held = Predictions(np.arange(len(truth)), probabilities.argmax(axis=1), probabilities)
    return (Binary if classes == 2 else Multiclass)(truth, truth, np.arange(classes), positive), held


def shared_references(y, held):
    return {
        "accuracy": sk.accuracy_score(y, held.predicted),
        "error": sk.zero_one_loss(y, held.predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(y, held.predicted),
        "mcc": sk.matthews_corrcoef(y, held.predicted),
        "log_loss": sk.log_loss(y, held.probabilities),
    }


def class_ratios(y, held, **options):
    functions = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
    return {name: f(y, held.predicted, zero_division=np.nan, **options) for name, f in functions.items()}


equal = partial(pytest.approx, rel=1e-9, abs=1e-9, nan_ok=True)


@given(seeds, st.integers(0, 60), st.sampled_from([0, 1]))
def test_binary_metrics_equal_scikit_learns(seed, rows, positive):
    target, held = classified(seed, 2, rows, positive)
    y, score = target.truth, held.probabilities[:, positive]
    expected = shared_references(y, held) | class_ratios(y, held, pos_label=positive)
    expected |= {
        "roc_auc": sk.roc_auc_score(y == positive, score),
        "average_precision": sk.average_precision_score(y, score, pos_label=positive),
        "brier": sk.brier_score_loss(y, score, pos_label=positive),
        "specificity": sk.recall_score(y, held.predicted, pos_label=1 - positive),
        "npv": sk.precision_score(y, held.predicted, pos_label=1 - positive, zero_division=np.nan),
        "cost": np.mean(np.where(y == positive, 7, 2) * (y != held.predicted)),
    }
    target = replace(target, costs=(2, 7))
    assert scored(target, held, "classification") == equal(expected)


@given(seeds, st.integers(3, 6), st.integers(0, 60))
def test_multiclass_metrics_equal_scikit_learns(seed, classes, rows):
    target, held = classified(seed, classes, rows)
    y = target.truth
    expected = shared_references(y, held) | class_ratios(y, held, average="macro")
    expected |= {
        "roc_auc": sk.roc_auc_score(y, held.probabilities, multi_class="ovr"),
        "average_precision": sk.average_precision_score(y, held.probabilities),
        "brier": sk.brier_score_loss(y, held.probabilities),
    }
    assert scored(target, held, "classification") == equal(expected)


@given(seeds, st.integers(2, 60), st.sampled_from([0, 1e9]))
def test_regression_metrics_equal_scikit_learns_even_far_from_zero(seed, rows, offset):
    y, predicted = np.random.default_rng(seed).exponential(size=(2, rows)) + offset
    expected = {
        "rmse": sk.root_mean_squared_error(y, predicted),
        "mse": sk.mean_squared_error(y, predicted),
        "mae": sk.mean_absolute_error(y, predicted),
        "r2": sk.r2_score(y, predicted),
        "median_ae": sk.median_absolute_error(y, predicted),
        "mape": sk.mean_absolute_percentage_error(y, predicted),
        "pinball": sk.mean_pinball_loss(y, predicted, alpha=0.8),
        "poisson_deviance": sk.mean_poisson_deviance(y - offset, predicted - offset),
    }
    near_zero = Target(y - offset, y - offset, np.array([])), Predictions(np.arange(rows), predicted - offset)
    deviance = {"poisson_deviance": scored(*near_zero, "regression")["poisson_deviance"]}
    assert scored(
        Target(y, y, np.array([]), quantile=0.8), Predictions(np.arange(rows), predicted), "regression"
    ) | deviance == equal(expected)


def test_scores_without_a_positive_row_are_undefined_not_zero():
    truth = np.array([0, 0, 0, 1])
    held = Predictions(np.arange(3), np.zeros(3, dtype=int), np.tile([0.8, 0.2], (3, 1)))
    scores = scored(Binary(truth, truth, np.arange(2), 1), held, "classification")
    undefined = {name for name, score in scores.items() if np.isnan(score)}
    assert undefined == {"precision", "recall", "f1", "roc_auc", "average_precision", "balanced_accuracy", "mcc"}
    assert scores["accuracy"] == 1
