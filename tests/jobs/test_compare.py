from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import bootjack

X, Y = make_classification(300, 6, n_informative=4, n_clusters_per_class=1, random_state=1)
SEX = ["penguins.csv", "--target", "sex", "--json"]


@pytest.mark.parametrize("method", ["auto", "bootstrap", "kfold", "subsample"])
def test_a_model_compared_with_itself_differs_by_exactly_nothing(method):
    result = bootjack.compare({"a": "linear", "b": "linear"}, X, Y, method=method, resamples=20)
    same = result.differences.query("a == 'a' and b == 'b'")
    assert (len(same), set(same.verdict)) == (3, {"cannot tell"})
    assert (same[["estimate", "lower", "upper"]] == 0).all(axis=None)
    assert result.verdict == "By accuracy, cannot tell a from b."


def test_two_models_that_never_disagreed_are_not_proved_equal():
    x = np.repeat([[-5.0], [5.0]], 15, axis=0)
    result = bootjack.compare({"baseline": "baseline", "a": "linear", "b": DecisionTreeClassifier()}, x, x[:, 0] > 0)
    first = result.differences.iloc[0]
    assert (first.a, first.b, first.estimate) == ("a", "b", 0)
    assert 0.1 < first.upper < 0.2


def test_differences_are_paired_and_adjusted_for_their_number():
    models = {"line": LogisticRegression(), "stump": DecisionTreeClassifier(max_depth=1)}
    result = bootjack.compare(models, X, Y, method="subsample", metrics=["error"])
    gaps = result.evaluations["line"].scores.error - result.evaluations["stump"].scores.error
    expected = stats.t.interval(1 - 0.05 / 3, 24, gaps.mean(), gaps.std() * np.sqrt(1 / 25 + 1 / 9))
    first = result.differences.iloc[0]
    assert (first.a, first.b, first.verdict) == ("line", "stump", "line is better")
    assert (first.lower, first.upper) == pytest.approx(expected)
    assert result.verdict == "By error, line is better than stump."
    assert list(result.metrics.index.get_level_values("model")) == ["line", "stump", "baseline"]


@pytest.mark.slow
def test_a_model_with_no_skill_is_not_said_to_beat_the_baseline():
    result = bootjack.compare({"a": SVC(), "b": "linear"}, X, np.random.default_rng(0).permutation(Y))
    assert result.verdict.endswith("not shown to beat the baseline: a, b.")
    assert len(result.differences.query("metric == 'log_loss'")) == 1  # SVC has no probabilities


@pytest.mark.slow
def test_compare_shares_its_fits_with_evaluate(cli, penguins):
    alone = cli("evaluate", *SEX, "--param", "max_depth=2")
    output = cli("compare", *SEX, "--model", "linear", "--model", "low=xgboost", "--param", "low:max_depth=2")
    assert (output.status, output.counts) == (0, (60, 30, 0))
    assert output.json["models"]["low"] == alone.json["metrics"]
    row, models = output.json["differences"][0], output.json["models"]
    assert row["estimate"] == models[row["a"]]["accuracy"]["estimate"] - models[row["b"]]["accuracy"]["estimate"]
    assert output.json["verdict"] in cli("show", output.json["run"]).stdout
    assert "compare" in cli("runs").stdout
    study = (
        "data: penguins.csv\ntarget: sex\nmodels:\n  linear: linear\n  low: {model: xgboost, params: {max_depth: 2}}"
    )
    Path("study.yaml").write_text(study)
    again = cli("compare", "study.yaml", "--json")
    assert (again.counts, again.json["differences"]) == ((0, 90, 0), output.json["differences"])


@pytest.mark.slow
def test_an_incomplete_comparison_is_rerun(cli, steered):
    study = ["compare", *steered[1:], "--model", "linear", "--resamples", 20, "--jobs", 1, "--json"]
    undisturbed = cli(*study, "--store", "clean").json["differences"]
    Path("broken").write_text("0")
    first = cli(*study)
    assert (first.status, first.json["errors"][0]["message"]) == (4, "steered:Steered: RuntimeError: out of luck")
    Path("broken").unlink()
    again = cli("rerun", first.json["run"], "--json")
    assert (again.json["run"], again.counts[0], again.json["differences"]) == (
        first.json["run"],
        first.counts[2],
        undisturbed,
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "--model"),
        (["--model", "linear", "--param", "C=1"], "--param linear:C="),
        (["--model", "linear", "--param", "liner:C=1"], "did you mean 'linear'"),
        (["--model", "linear", "--model", "sklearn.svm:SVR"], "set up for regression"),
    ],
)
def test_bad_input_exits_2_before_any_fit(cli, penguins, flags, cause):
    output = cli("compare", *SEX, *flags)
    assert (output.status, cause in output.stderr, Path(".bootjack/fits").exists()) == (2, True, False)
