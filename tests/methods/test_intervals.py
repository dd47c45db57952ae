"""Intervals, the .632 estimates and Monte Carlo errors, against plain implementations and simulation."""

import numpy as np
import pytest
from first_column import FirstColumn, rare_class
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bootjack
from bootjack.metrics.combining import combined
from bootjack.metrics.metric import RowMetric
from bootjack.metrics.registry import METRICS
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Binary, Multiclass, Target

X, Y = make_classification(120, 5, flip_y=0.15, random_state=0)
XR, YR = make_regression(120, 4, noise=30, random_state=0)
ROW_METRICS = [name for name, metric in METRICS.items() if isinstance(metric, RowMetric)]


def codes(result):
    return [note.code for note in result.notes]


def random_case(name, seed, classes):
    generator, rows = np.random.default_rng(seed), np.arange(14)
    weights = generator.uniform(0.5, 2, 14)
    if METRICS[name].kind == "regression":
        y = generator.exponential(size=14)
        return Target(y, y, np.array([]), None, weights, quantile=0.8), Predictions(
            rows, generator.exponential(size=14)
        )
    classes = classes if METRICS[name].takes_many_classes else 2
    y, probabilities = rows % classes, generator.dirichlet(np.ones(classes), 14)
    target = (Binary if classes == 2 else Multiclass)(
        y, y, np.arange(classes), 1 if classes == 2 else None, weights, costs=(1, 4)
    )
    return target, Predictions(rows, generator.permutation(y), probabilities)


@given(st.sampled_from(ROW_METRICS), st.integers(0, 10**6), st.sampled_from([2, 3]))
def test_a_metrics_linear_form_is_its_derivative_in_a_rows_weight(name, seed, classes):
    target, held = random_case(name, seed, classes)
    metric = METRICS[name]
    parts = metric.parts(held, target)
    value, linear = combined(metric.combine, parts, held.rows, target)
    total = target.weights.sum()
    target.weights[3] += 1e-6
    slope = (combined(metric.combine, parts, held.rows, target).value - value) / 1e-6
    assert slope == pytest.approx(linear(parts, target.truth)[3] / total, abs=1e-5)


@given(st.sampled_from(ROW_METRICS), st.integers(0, 10**6), st.sampled_from([2, 3]))
def test_the_no_information_value_is_the_metric_over_all_pairs(name, seed, classes):
    target, held = random_case(name, seed, classes)
    metric, (i, j) = METRICS[name], np.indices((14, 14)).reshape(2, -1)
    pairs = type(target)(
        target.values[i], target.truth[i], target.classes, target.positive, target.weights[i] * target.weights[j]
    )
    crossed = Predictions(
        np.arange(196), held.predicted[j], None if held.probabilities is None else held.probabilities[j]
    )
    expected = metric.score(crossed, pairs)
    assert metric.by_chance(held, target) == pytest.approx(expected)


def plain_632(err, err1, g):
    capped = min(err1, g)
    overfit = (capped - err) / (g - err) if min(err1, g) > err else 0
    plain = 0.368 * err + 0.632 * err1
    return [err, plain, plain + (capped - err) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)]


def test_point632_follows_its_definition():
    model, columns = KNeighborsClassifier(3), ["apparent", "point632", "point632_plus"]
    result = bootjack.evaluate(model, X, Y, method="bootstrap", resamples=20, metrics=["error", "accuracy", "roc_auc"])
    metrics, called = result.metrics, model.fit(X, Y).predict(X)
    expected = plain_632(np.mean(called != Y), metrics.estimate["error"], np.mean(called != Y[:, None]))
    np.testing.assert_allclose(metrics.loc["error", columns], expected)
    np.testing.assert_allclose(1 - metrics.loc["accuracy", columns], expected)
    own = sk.roc_auc_score(Y, model.predict_proba(X)[:, 1])
    np.testing.assert_allclose(
        1 - metrics.loc["roc_auc", columns], plain_632(1 - own, 1 - metrics.estimate["roc_auc"], 0.5)
    )
    assert (result.fits.planned, result.predictions["resample"].nunique()) == (21, 20)
    numbers = bootjack.evaluate(
        DecisionTreeRegressor(), XR, YR, method="bootstrap", resamples=9, metrics=["rmse", "mse"]
    )
    np.testing.assert_allclose(numbers.metrics.loc["rmse", columns] ** 2, numbers.metrics.loc["mse", columns])


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from(["auto", "bootstrap", "kfold", "subsample"]))
def test_on_noise_every_number_is_in_range_and_the_estimate_in_its_interval(seed, method):
    x, names = np.random.default_rng(seed).normal(size=(40, 2)), ["accuracy", "f1", "brier", "roc_auc"]
    options = {"method": method, "resamples": 20, "metrics": names, "n_jobs": 1}
    metrics = bootjack.evaluate(DecisionTreeClassifier(), x, np.arange(40) % 2, **options).metrics
    values = metrics[["estimate", "lower", "upper", "point632", "point632_plus"]].stack().dropna()
    assert values.between(0, 1).all()
    given_one = metrics.dropna(subset="lower")
    assert ((given_one.lower <= given_one.estimate) & (given_one.estimate <= given_one.upper)).all()


def test_the_bootstraps_interval_has_the_monte_carlo_corrected_standard_error():
    n, count = 120, 150
    result = bootjack.evaluate(LinearRegression(), XR, YR, method="bootstrap", resamples=count, metrics="mse")
    N = np.array([np.bincount(result.split(k)[0], minlength=n) for k in range(count)])
    held, out, Q = result.predictions, N == 0, np.zeros((count, n))
    Q[held["resample"], held.row] = (held.prediction - YR[held.row]) ** 2
    E = Q.sum(axis=0) / out.sum(axis=0)
    r = count / n * (out * (Q - E) / out.sum(axis=0)).sum(axis=1)
    D = (E - E.mean()) / n + (N - N.mean(axis=0)).T @ r / count
    se = np.sqrt(max((D**2).sum() - n * r.var(ddof=1) / count, E.var() / n) + r.var(ddof=1) / count)
    degrees = 2 * n / (stats.kurtosis(E, fisher=False) - 1)
    expected = E.mean() * np.exp(np.array([-1, 1]) * stats.t.ppf(0.975, degrees) * se / E.mean())
    np.testing.assert_allclose(result.metrics.loc["mse", ["lower", "upper"]], expected)


def test_conservative_z_follows_its_definition():
    result = bootjack.evaluate(LinearRegression(), XR, YR, method="conservative-z", metrics="mae")
    scores = result.scores.mae.to_numpy()
    a, b = scores[5:].reshape(10, 2, 5).mean(axis=2).T
    half_width = stats.norm.ppf(0.975) * np.sqrt(((a - b) ** 2).sum() / 20)
    ends = result.metrics.loc["mae", ["lower", "upper"]]
    np.testing.assert_allclose(ends, scores[:5].mean() + np.array([-1, 1]) * half_width)
    first, second = (np.concatenate(result.split(k)) for k in (5, 10))
    assert (len(first), len(result.split(5)[1]), set(first) & set(second)) == (60, 12, set())


def test_auto_pools_auc_over_pairs_of_different_groups_that_shared_a_test_set():
    groups, weights = np.arange(120) // 4, np.linspace(1, 3, 120)
    result = bootjack.evaluate(
        DecisionTreeClassifier(max_depth=2), X, Y, metrics="roc_auc", groups=groups, weights=weights
    )
    held = result.predictions.assign(y=lambda t: Y[t.row], group=lambda t: groups[t.row], w=lambda t: weights[t.row])
    pairs = held.merge(held, on="resample").query("y_x > y_y and group_x != group_y")
    right = (np.sign(pairs.probability_1_x - pairs.probability_1_y) + 1) / 2
    assert result.metrics.cross_validated["roc_auc"] == pytest.approx(np.average(right, weights=pairs.w_x * pairs.w_y))
    assert bootjack.evaluate("baseline", X, Y, metrics="roc_auc").metrics.estimate["roc_auc"] == pytest.approx(0.5)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "bootstrap", "subsample"])
def test_the_stated_monte_carlo_error_is_the_spread_over_seeds(method):
    options = {"method": method, "resamples": 30, "metrics": "mse", "n_jobs": 1}
    runs = [bootjack.evaluate(DecisionTreeRegressor(max_depth=3), XR, YR, seed=k, **options).metrics for k in range(30)]
    stated, real = np.mean([run.monte_carlo_error for run in runs]), np.std([run.estimate for run in runs], ddof=1)
    assert stated / real == pytest.approx(1, abs=0.35)


@pytest.mark.slow
def test_precision_stops_at_the_same_count_for_any_jobs_and_fits_nothing_twice():
    options = {"method": "bootstrap", "metrics": "accuracy"}
    first = bootjack.evaluate("linear", X, Y, **options).metrics.monte_carlo_error.item()
    one, two = (bootjack.evaluate("linear", X, Y, precision=first * 0.7, n_jobs=jobs, **options) for jobs in (1, 2))
    assert one.metrics.equals(two.metrics)
    assert one.metrics.monte_carlo_error.item() < first * 0.7
    assert 100 < len(one.scores) == one.fits.fitted - 1 == one.fits.planned - 1 < 400


@pytest.mark.parametrize("method", ["auto", "bootstrap", "kfold", "jackknife", "subsample"])
def test_an_interval_has_width_when_the_model_made_no_errors(method):
    x = np.repeat([[-5.0], [5.0]], 50, axis=0)
    accuracy = bootjack.evaluate("linear", x, x[:, 0] > 0, method=method, metrics="accuracy").metrics.loc["accuracy"]
    assert (accuracy.estimate, accuracy.upper) == (1, 1)
    assert 0.95 < accuracy.lower < 0.97  # about the rule of three


def test_an_interval_is_refused_with_too_few_events_or_groups_but_the_estimate_is_not():
    for options, y, code in [
        ({}, np.arange(120) < 4, "too-few-events"),
        ({"groups": np.arange(120) % 9}, Y, "too-few-units"),
    ]:
        result = bootjack.evaluate("linear", X, y, metrics="accuracy", **options)
        assert result.metrics.loc["accuracy", ["estimate", "resample_sd", "lower"]].isna().tolist() == [
            False,
            False,
            True,
        ]
        assert code in codes(result)


def test_the_rows_that_the_result_hangs_on_are_named():
    y = YR.copy()
    y[17] += 2000
    result = bootjack.evaluate(
        DummyRegressor(strategy="constant", constant=0), XR, y, method="jackknife", metrics="mae"
    )
    assert result.to_dict()["influential_rows"][0]["row"] == 17
    without = np.abs(np.delete(y, 17)).mean()
    assert result.metrics.estimate["mae"] - result.influence.mae[17] == pytest.approx(without, rel=0.01)
    assert "17 (+" in repr(result).replace("\n", " ")


@pytest.mark.parametrize(("method", "sites"), [("auto", 10), ("auto", 20), ("subsample", 20)])
def test_auc_sees_a_signal_that_lies_between_a_few_large_groups(method, sites):
    groups = np.repeat(np.arange(sites), 60)
    z = np.linspace(-3, 3, sites)[groups]
    y = np.random.default_rng(0).logistic(size=len(z)) < z
    result = bootjack.evaluate("linear", z[:, None], y, groups=groups, method=method, resamples=100, metrics="roc_auc")
    assert result.metrics.estimate["roc_auc"] == pytest.approx(sk.roc_auc_score(y, z), abs=0.05)


@pytest.mark.parametrize("method", ["subsample", "conservative-z"])
def test_tiny_test_sets_are_pooled_before_scoring(method):
    x = np.arange(20.0)
    y = x + np.random.default_rng(0).normal(size=20)
    assert bootjack.evaluate(LinearRegression(), x[:, None], y, method=method).metrics.estimate["r2"] > 0.9


def test_rows_of_no_weight_are_no_evidence():
    result = bootjack.evaluate("linear", X, Y, weights=np.where(np.arange(120) < 8, 1, 1e-4), metrics="accuracy")
    assert "too-few-units" in codes(result)


def rare_class_that_is_seldom_called(calls):
    """15 of 300 rows are positive. The model calls `calls` of the negative rows positive, and no others."""
    y = (np.arange(300) < 15).astype(int)
    return FirstColumn(), 3.0 * (np.arange(300) >= 300 - calls)[:, None], y


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "kfold", "bootstrap"])
def test_a_class_that_is_always_missed_still_widens_balanced_accuracy(method):
    result = bootjack.evaluate(*rare_class_that_is_seldom_called(1), metrics="balanced_accuracy", method=method)
    exact_upper_recall = stats.binomtest(0, 15).proportion_ci().high
    assert result.metrics.upper.iloc[0] == pytest.approx((1 + exact_upper_recall) / 2, abs=0.04)


@pytest.mark.slow
def test_precision_rests_on_the_rows_called_positive():
    few, more = (bootjack.evaluate(*rare_class_that_is_seldom_called(calls), metrics="precision") for calls in (4, 6))
    assert np.isnan(few.metrics.upper.iloc[0]) and "too-few-events" in codes(few)
    assert more.metrics.upper.iloc[0] == pytest.approx(stats.binomtest(0, 6).proportion_ci(method="wilson").high, 0.02)


def test_corrected_t_is_withheld_where_single_rows_outweigh_much_of_a_test_set():
    def upper(weights):
        result = bootjack.evaluate(LinearRegression(), XR, YR, method="subsample", metrics="rmse", weights=weights)
        return result.metrics.upper.iloc[0]

    assert upper(np.full(120, 0.3)) == pytest.approx(upper(None))
    assert np.isnan(upper(np.where(np.arange(120) < 3, 5.0, 1.0)))


@pytest.mark.slow
def test_corrected_t_never_calls_a_model_worse_than_chance():
    X, y = rare_class(0, 1000)
    upright, inverted = (
        bootjack.evaluate(FirstColumn(), sign * X, y, method="subsample", metrics="roc_auc") for sign in (1, -1)
    )
    assert upright.metrics.lower.iloc[0] > 0.5
    assert np.isnan(inverted.metrics.upper.iloc[0]) and "no-interval" in codes(inverted)
