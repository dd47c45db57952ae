"""Inputs on which other tools ran out of memory, or misled. Anything of rows by rows would take gigabytes here."""

import tracemalloc

import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestRegressor

import bootjack


def peak_megabytes(job):
    tracemalloc.start()
    try:
        return job(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_point632_plus_builds_no_pairs_of_rows():
    X, y = make_classification(20_000, 5, random_state=0)
    options = {"method": "bootstrap", "resamples": 3, "metrics": ["accuracy", "roc_auc", "brier"], "n_jobs": 1}
    result, peak = peak_megabytes(lambda: bootjack.evaluate("linear", X, y, **options))
    assert peak < 200  # a byte for each pair would be 400
    assert result.metrics.point632_plus.tolist() == pytest.approx(result.metrics.estimate.tolist(), abs=0.01)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::bootjack.NegativeVarianceWarning")
@pytest.mark.parametrize("method", ["ij-u", "auto"])
def test_fifty_thousand_rows_by_fifty_thousand_new_ones(method):
    X, y = make_friedman1(50_000, 5, random_state=0)
    fitted = bootjack.ForestVariance(RandomForestRegressor(20, max_depth=3, max_features=1), method).fit(X, y)
    table, peak = peak_megabytes(lambda: fitted.predict_interval(X))
    assert (len(table), peak < 500) == (50_000, True)


def test_the_output_says_which_band_is_which_and_how_sure_the_variances_are(cli, penguins):
    penguins[:130].to_csv("t.csv", index=False)
    said = " ".join(
        cli("predict", "t.csv", "--target", "body_mass_g", "--holdout", 29, "--resamples", 100).stdout.split()
    )
    assert "lower and upper (95%) are for the fitted mean" in said
    assert "outcome_upper (95%) are for the outcome itself" in said
    assert "Each variance (auto) is itself uncertain by about" in said
