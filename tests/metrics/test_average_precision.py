"""Average precision is pooled over test sets, as a mean over them runs high."""

import numpy as np
import pytest
from first_column import FirstColumn, rare_class
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

import bootjack
from bootjack.statistics.ranking import precision_by_row

NAME = "average_precision"


@given(st.integers(0, 10**6))
def test_a_rows_influence_is_the_slope_in_its_weight(seed):
    generator = np.random.default_rng(seed)
    y, scores, weights = np.arange(14) % 3 == 0, generator.integers(6, size=14), generator.uniform(0.5, 2, 14)
    value, influence = precision_by_row(y, scores, weights)
    moved = [average_precision_score(y, scores, sample_weight=weights * (1 + 1e-6 * row)) for row in np.eye(14)[:4]]
    np.testing.assert_allclose((np.array(moved) - value) / 1e-6, influence[:4], atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_estimate_is_scikit_learns_on_each_repeats_predictions(classes):
    X, y = make_classification(150, 6, n_informative=3, n_classes=classes, flip_y=0.2, random_state=0)
    result = bootjack.evaluate("linear", X, y, metrics=NAME)
    ranked = [1] if classes == 2 else [0, 1, 2]
    by_repeat = [
        average_precision_score(y[held.row] == k, held[f"probability_{k}"])
        for _, held in result.predictions.groupby(result.predictions["resample"] // 10)
        for k in ranked
    ]
    assert result.metrics.cross_validated[NAME] == pytest.approx(np.mean(by_repeat), abs=1e-9)


def test_a_no_skill_model_scores_the_share_of_positives():
    X, y = rare_class(0, 300)
    assert bootjack.evaluate("baseline", X, y, metrics=NAME).metrics.estimate[NAME] == pytest.approx(y.mean())


@pytest.mark.slow
def test_the_interval_holds_where_the_mean_of_the_folds_is_far_too_high():
    X, y = rare_class(999, 400_000)
    truth = average_precision_score(y, X[:, 0])
    runs = [bootjack.evaluate(FirstColumn(), *rare_class(seed, 500), metrics=NAME, n_jobs=1) for seed in range(40)]
    found = np.array([run.metrics.loc[NAME, ["lower", "estimate", "upper", "resample_mean"]] for run in runs], float)
    lower, estimate, upper, mean_of_folds = found.T
    assert ((lower <= truth) & (truth <= upper)).mean() >= 0.9
    assert abs(estimate.mean() - truth) < 0.03 < 0.06 < mean_of_folds.mean() - truth


@pytest.mark.parametrize("method", ["subsample", "conservative-z"])
def test_methods_that_rest_on_single_scores_pool_and_give_no_interval(method):
    result = bootjack.evaluate(FirstColumn(), *rare_class(0, 1000), metrics=NAME, method=method, n_jobs=1)
    found = result.metrics.loc[NAME]
    assert np.isnan(found.lower) and found.estimate < found.resample_mean
    assert any("the method auto gives one" in note.message for note in result.notes)


@pytest.mark.slow
def test_a_model_with_no_skill_is_seldom_told_from_the_baseline():
    verdicts = []
    for seed in range(40):
        generator = np.random.default_rng(seed)
        X, y = generator.normal(size=(300, 5)), generator.random(300) < 0.12
        verdicts.append(bootjack.compare({"a": "linear", "b": "baseline"}, X, y, metrics=NAME, n_jobs=1).differences)
    assert sum(table.verdict[0] != "cannot tell" for table in verdicts) <= 1
