"""Permutation importance."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bootjack
from bootjack.models import shuffling

GENERATOR = np.random.default_rng(0)
X = pd.DataFrame(
    {"kind": GENERATOR.choice([*"abc"], 1500)}
    | dict(zip(["big", "noise"], GENERATOR.normal(size=(2, 1500)), strict=True))
)
Y = 2 * X.big + 3 * (X.kind == "a") + GENERATOR.normal(size=1500)
ENCODED = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough"), LinearRegression()
)


@pytest.mark.parametrize(("model", "cells"), [("linear", 10**6), (ENCODED, 10**6), (ENCODED, 1)])
def test_a_columns_importance_is_twice_the_variance_of_its_term(model, cells, monkeypatch):
    monkeypatch.setattr(shuffling, "_CELLS_AT_ONCE", cells)
    found = bootjack.evaluate(model, X, Y, metrics="mse", folds=3, importance=True).importance
    expected = {"big": 2 * 4 * X.big.var(), "kind": 2 * 9 * (X.kind == "a").var(), "noise": 0}
    assert found.estimate.to_dict() == pytest.approx(expected, rel=0.06, abs=0.01)
    assert (found.lower > 0).to_dict() == {"big": True, "kind": True, "noise": False}


def test_score_agrees_with_scikit_learn():
    model = ENCODED.fit(X[:500], Y[:500])
    theirs = permutation_importance(
        model, X[500:], Y[500:], scoring="r2", n_repeats=10, random_state=0
    ).importances_mean
    found = bootjack.score(model, X[500:], Y[500:], metrics="r2", importance=True).importance
    assert found.estimate[list(X)].tolist() == pytest.approx(theirs, rel=0.06, abs=0.002)


@given(st.integers(2, 40), st.integers(0, 99))
def test_every_row_gives_its_value_to_another(rows, seed):
    donors = shuffling.donors_of(rows, 3, seed)
    assert (np.sort(donors) == np.arange(rows)).all() and (donors != np.arange(rows)).all()


def test_noise_is_seldom_called_important_and_the_interval_holds():
    calls, held = [], []
    for generator in map(np.random.default_rng, range(40)):
        x, unseen = generator.normal(size=(2, 120, 4))
        model = LinearRegression().fit(x, x[:, 0] + generator.normal(size=120))
        found = bootjack.score(
            model, unseen, unseen[:, 0] + generator.normal(size=120), metrics="mse", importance=True
        ).importance
        calls += list(found.lower.drop("x0") > 0)
        held.append(found.lower.x0 <= 2 * model.coef_[0] <= found.upper.x0)
    assert np.mean(calls) <= 0.06 and np.mean(held) >= 0.9


def test_it_refits_only_the_first_pass_and_then_serves_any_metric(cli):
    X.assign(y=Y, twin=-X.big + 0.1 * X.noise).head(300).to_csv("t.csv", index=False)
    study = ["evaluate", "t.csv", "--target", "y", "--model", "linear", "--json"]
    plain, first = cli(*study), cli(*study, "--importance")
    again = cli(*study, "--importance", "--metric", "mae", "--report", "r.html")
    assert (first.counts, again.counts, first.json["metrics"]) == ((10, 20, 0), (0, 30, 0), plain.json["metrics"])
    assert {row["metric"] for row in again.json["importance"]} == {"mae"}
    assert "big and twin" in first.json["notes"][first.codes.index("shared-credit")]["message"]
    assert "What the model depends on" in Path("r.html").read_text()


def test_groups_times_and_comparisons_have_it_too():
    x, y = X[:400], Y[:400]
    for options in (
        {"groups": np.arange(400) // 4},
        {"times": np.arange(400)},
        {"method": "bootstrap", "resamples": 5},
    ):
        found = bootjack.compare({"m": "linear"}, x, y, importance=True, **options).importance
        assert (found.lower.loc["m"] > 0).to_dict() == {"big": True, "kind": True, "noise": False}


def test_where_it_cannot_be_measured_it_is_refused():
    for run, message in [
        (
            lambda: bootjack.evaluate("linear", X[:30], Y[:30], method="jackknife", importance=True),
            "use the method auto",
        ),
        (lambda: bootjack.evaluate("linear", sparse.eye_array(30), Y[:30], importance=True), "dense table"),
        (lambda: bootjack.score_predictions(Y, Y, importance=True), "needs the model itself"),
    ]:
        with pytest.raises(bootjack.InputError, match=message):
            run()
