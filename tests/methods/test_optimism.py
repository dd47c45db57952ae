"""The optimism bootstrap, against R and against a plain loop."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from sklearn.datasets import make_regression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor

import bootjack

X, Y = make_regression(80, 6, noise=90, random_state=0)


@pytest.mark.slow
def test_it_gives_the_figures_of_rms():
    table = pd.read_csv(ROOT / "tests/jobs/scored/passengers.csv")
    model, names = LogisticRegression(alpha=0, solver="newton-cholesky"), ["roc_auc", "calibration_slope", "brier"]
    found = bootjack.evaluate(
        model, table, "Survived", method="optimism", resamples=300, metrics=names, n_jobs=1
    ).metrics
    assert found.apparent.tolist() == pytest.approx([0.6981, 1, 0.1886], abs=3e-4)
    assert (abs(found.estimate - [0.657, 0.74, 0.204]) < 3 * found.monte_carlo_error + [5e-4, 5e-3, 5e-4]).all()
    assert (found.monte_carlo_error < [0.003, 0.02, 0.001]).all()


def test_it_equals_a_plain_loop_and_shares_no_file_with_the_plain_bootstrap():
    bootjack.evaluate(LinearRegression(), X, Y, method="bootstrap", resamples=10, store="s")
    result, gaps = bootjack.evaluate(LinearRegression(), X, Y, method="optimism", resamples=10, store="s"), []
    for train, _ in map(result.split, range(10)):
        said = LinearRegression().fit(X[train], Y[train]).predict(X)
        gaps.append(r2_score(Y[train], said[train]) - r2_score(Y, said))
    assert result.metrics.estimate["r2"] == pytest.approx(LinearRegression().fit(X, Y).score(X, Y) - np.mean(gaps))
    assert (result.fits.fitted, result.metrics.index[-1]) == (10, "calibration_slope")
    assert result.predictions.query("resample == 0").row.tolist() == result.split(0)[1].tolist()


@pytest.mark.parametrize("model", ["xgboost", "random-forest", KNeighborsRegressor(2)])
def test_a_model_that_memorises_is_refused(model):
    with pytest.raises(bootjack.InputError, match=r"memorises.*auto"):
        bootjack.evaluate(model, X, Y, method="optimism")
