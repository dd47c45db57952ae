from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.neighbors import KNeighborsRegressor

import bootjack

TIMES = np.arange(1000)


def series(seed, rho=0.9):
    shocks = np.random.default_rng(seed).normal(size=(1100, 3))
    slow = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks, axis=0)[100:]
    return slow[:, :2], slow[:, 0] + slow[:, 2]


def losses(result, y):
    held = result.predictions.sort_values("row")
    return ((held.prediction - y[held.row]) ** 2).to_numpy()


def test_the_error_is_that_of_batch_means_and_a_difference_is_their_paired_t_test():
    X, y = series(0)
    X, y, times = X[:992], y[:992], TIMES[:992]
    result = bootjack.compare({"baseline": Ridge(300), "a": Ridge()}, X, y, times=times, metrics="mse")
    a, b = (losses(own, y).reshape(8, 62).mean(axis=1) for own in result.evaluations.values())
    assert result.evaluations["a"].metrics.standard_error["mse"] == pytest.approx(stats.sem(a))
    assert list(result.differences.iloc[0][["lower", "upper"]]) == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval()
    )


@pytest.mark.slow
def test_intervals_hold_where_errors_last():
    held = []
    for seed in range(100):
        X, y = series(seed)
        result = bootjack.evaluate(Ridge(), X, y, times=TIMES, metrics="mse", n_jobs=1)
        slopes = [Ridge().fit(X[train], y[train]) for train, _ in map(result.split, range(5))]
        truth = np.mean([1 + fit.intercept_**2 + ((fit.coef_ - [1, 0]) ** 2).sum() for fit in slopes])
        held.append(result.metrics.lower["mse"] <= truth <= result.metrics.upper["mse"])
    assert np.mean(held) >= 0.88


def test_a_model_that_wins_every_period_is_called_better():
    X, y = series(1, rho=0.3)
    result = bootjack.compare({"a": Ridge()}, X, y, times=TIMES, folds=24, metrics="mae")
    assert list(result.differences.verdict) == ["a is better"]


def test_your_own_metric_and_a_subgroup_allow_for_serial_correlation_too():
    X, y = series(2)
    result = bootjack.evaluate(Ridge(), X, y, times=TIMES, metrics=["mse", mean_squared_error])
    built_in, own = result.metrics.standard_error
    assert own == pytest.approx(built_in, rel=0.15)
    assert built_in > 1.5 * stats.sem(losses(result, y))
    late = result.by(TIMES >= 750).loc["mse", "True"]
    assert late.standard_error == pytest.approx(
        stats.sem([own.mean() for own in np.array_split(losses(result, y)[250:], 6)]), rel=0.02
    )


@pytest.mark.parametrize(("gap", "days"), [(7, 14), ("7d", 7), ("1W", 7), (timedelta(hours=168), 7), (0, 0)])
def test_a_gap_keeps_training_that_far_from_the_test(gap, days):
    dates = pd.date_range("2020", periods=1000, freq="2D")
    result = bootjack.evaluate(Ridge(), *series(0), times=dates, gap=gap)
    for train, test in map(result.split, range(5)):
        assert list(train) == list(np.flatnonzero(dates < dates[test[0]] - pd.Timedelta(days=days)))


def test_without_a_gap_an_unpredictable_target_looks_predictable():
    y = np.convolve(np.random.default_rng(0).normal(size=619), np.ones(20), "valid")
    options = {"times": TIMES[:600], "folds": 100, "metrics": "r2", "n_jobs": 1}
    leaky, honest = (
        bootjack.evaluate(KNeighborsRegressor(1), TIMES[:600, None], y, gap=gap, **options).metrics for gap in (0, 20)
    )
    assert leaky.estimate["r2"] > 0.5 > 0 > honest.estimate["r2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gap": 3}, "needs the column that orders"),
        ({"gap": "7d", "times": TIMES}, "needs dates"),
        ({"gap": 500, "times": TIMES}, "nothing to train on"),
        ({"gap": -1, "times": TIMES}, "as in 7d"),
    ],
)
def test_a_gap_that_cannot_be_kept_is_refused(options, cause):
    with pytest.raises(bootjack.InputError, match=cause):
        bootjack.evaluate(Ridge(), *series(0), **options)


@pytest.mark.parametrize("options", [{"times": TIMES // 250}, {"times": TIMES, "gap": 100}])
def test_too_short_a_series_has_no_interval(options):
    result = bootjack.evaluate(Ridge(), *series(0), **options)
    assert result.metrics.lower.isna().all()
    assert "too-few-units" in [note.code for note in result.notes]


def test_scores_over_time_are_stored_and_plotted_and_a_rerun_keeps_the_gap(cli):
    (X, y), days = series(3), pd.date_range("2020", periods=1000)
    pd.DataFrame({"day": days, "a": X[:, 0], "b": X[:, 1], "y": y}).sample(frac=1, random_state=0).to_csv(
        "t.csv", index=False
    )
    flags = ["t.csv", "--target", "y", "--model", "linear", "--time", "day", "--gap", "5d", "--metric", "mse", "--json"]
    first = cli("evaluate", *flags, "--report", "one.html").json
    table = pd.read_parquet(f".bootjack/runs/{first['run']}/over_time.parquet")
    assert (len(table), table["from"].min(), table["to"].max()) == (20, days[500], days[-1])
    assert table.mse.mean() == pytest.approx(first["metrics"]["mse"]["estimate"])
    again = cli("rerun", "latest", "--json")
    assert (again.counts, again.json["metrics"], again.json["gap"]) == ((0, 5, 0), first["metrics"], "5d")
    assert all(row["lower"] for row in cli("show", "latest", "--by", "b", "--json").json["subgroups"])
    assert cli("compare", *flags, "--report", "two.html").status == 0
    assert all("mse over time" in Path(name).read_text() for name in ("one.html", "two.html"))
