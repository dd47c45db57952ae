"""Reports, subgroups and plots."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from nights import write_data, write_study
from pages import opened
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import bootjack

QUICK = ["penguins.csv", "--model", "linear", "--report", "r.html"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "headings"),
    [
        (
            ["evaluate", "--target", "sex", "--by", "island"],
            [
                "On new data",
                "accuracy by island",
                "ROC",
                "Precision and recall",
                "Decision curve",
                "Thresholds",
                "Files",
                "Calibration",
                "Spread",
                "Convergence",
                "Confusion",
                "The rows most",
            ],
        ),
        (["evaluate", "--target", "species", "--method", "bootstrap", "--resamples", 20], ["ROC", "Confusion"]),
        (["evaluate", "--target", "body_mass_g", "--method", "kfold"], ["Predicted against", "The rows with"]),
        (
            ["compare", "--target", "sex", "--model", "b=linear", "--by", "year"],
            ["By accuracy", "Differences in accuracy"],
        ),
        (
            ["predict", "--target", "body_mass_g", "--holdout", 0.2, "--resamples", 20, "--variance", "j"],
            ["Predictions with"],
        ),
        (
            ["predict", "--target", "species", "--holdout", 0.2, "--resamples", 20, "--variance", "ij-u"],
            ["Predictions with"],
        ),
        (["evaluate", "--target", "sex", "--param", "C=-1"], ["Stopped with", "Notes and failures"]),
    ],
)
def test_each_kind_of_report_opens(cli, page, penguins, command, headings):
    output = cli(*command, *QUICK, "--seed", 7, "--json")
    assert output.json["report"] == str(Path("r.html").resolve())
    found = opened(page)
    assert [heading for heading in headings if not any(text.startswith(heading) for text in found)] == []
    assert f"bootjack {bootjack.__version__} with seed 7 (Python 3." in page.inner_text("#methods")
    assert str(Path("penguins.csv").resolve()) in page.inner_text("#files")
    answers = page.locator("th", has_text=re.compile("^(estimate|95% interval|verdict)$")).all()
    assert [th.inner_text() for th in answers[:2] if (box := th.bounding_box())["x"] + box["width"] > 365] == []
    assert page.locator("li code").all_inner_texts() == output.codes


@pytest.mark.slow
def test_a_nights_report_shows_the_trend(cli, page):
    write_study()
    for seed, flipped in enumerate([0, 0, 0.3]):
        write_data(seed, flipped, rows=600)
        cli("nightly", "s.yaml")
    found = opened(page, cli("report", "latest").stdout.strip())
    assert ("WORSE" in found[0], found[1]) == (True, "accuracy, night by night")


@pytest.mark.slow
def test_a_report_needs_neither_the_model_nor_the_source(cli, study):
    cli(*study, "--jobs", 1, "--report", "first.html")
    for name in ("steered.py", "penguins.csv"):
        Path(name).unlink()
    assert cli("report", "latest", "--out", "again.html").status == 0
    assert Path("again.html").read_text().replace("again.html", "first.html") == Path("first.html").read_text()
    assert cli("report", "latest", "--out", "data.csv").status == 2


@pytest.fixture(scope="module")
def evaluated():
    X, y = make_classification(300, random_state=0)
    wanted = ["accuracy", "roc_auc", "log_loss", lambda truth, predicted: np.mean(truth == predicted)]
    return bootjack.evaluate(LogisticRegression(), X, y, method="kfold", metrics=wanted), X, y


def test_a_subgroups_metrics_are_those_of_its_held_out_predictions(evaluated):
    result, X, y = evaluated
    side = np.where(X[:, 0] > 0.5, "high", "low")
    table, held = result.by(side), result.predictions.sort_values("row")
    for value in ("high", "low"):
        own = side == value
        assert table.estimate[:, value][["accuracy", "lambda"]].tolist() == pytest.approx(
            [np.mean((held.prediction == y)[own])] * 2
        )
        assert table.estimate["log_loss", value] == pytest.approx(metrics.log_loss(y[own], held.probability_1[own]))
        assert table.rows["accuracy", value] == own.sum()
    whole = result.by(np.zeros(300)).droplevel("value")[["estimate", "lower", "upper"]]
    pd.testing.assert_frame_equal(whole, result.metrics[list(whole)], check_index_type=False)
    assert result.by(X[:, 1]).rows["accuracy"].tolist() == [75] * 4
    assert result.by(np.arange(300) < 5).lower.isna().tolist() == [False, True] * 4


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_a_subgroups_interval_covers_its_truth(method):
    generator, hits = np.random.default_rng(0), []

    def draw(rows):
        X = generator.normal(size=(rows, 2))
        return X, X[:, 0] + np.where(X[:, 1] > 0.5, 2, 1) * generator.normal(size=rows)

    for _ in range(40):
        X, y = draw(200)
        found = bootjack.evaluate("linear", X, y, method=method, resamples=20, metrics="mae", n_jobs=1).by(
            X[:, 1] > 0.5
        )
        truths = np.sqrt(2 / np.pi) * np.array([1, 2]) * 1.01  # a hundredth more for the error of the fit
        hits += list((found.lower <= truths) & (truths <= found.upper))
    assert np.mean(hits) >= 0.9


@pytest.mark.slow
def test_by_costs_no_fit_and_works_on_a_stored_run(cli, penguins):
    study = ["evaluate", "penguins.csv", "--target", "species", "--model", "linear", "--json"]
    cli(*study)
    later, again = cli("show", "latest", "--by", "sex", "--json"), cli(*study, "--by", "sex")
    assert (later.json["subgroups"], again.counts) == (again.json["subgroups"], (0, 30, 0))
    assert [row["value"] for row in later.json["subgroups"][:3]] == ["female", "male", "(missing)"]
    assert cli(*study, "--by", "nothing").status == 2


def test_results_plot_and_display_in_a_notebook(evaluated):
    result, X, y = evaluated
    [axes] = pickle.loads(pickle.dumps(result)).plot("roc").axes
    held = result.predictions
    auc = metrics.roc_auc_score(y[held.row], held.probability_1)
    assert np.trapezoid(*axes.lines[1].get_data()[::-1]) == pytest.approx(auc)
    assert len(result.plot().axes) == 5
    comparison = bootjack.compare({"<b>": "linear"}, X, y, metrics="brier")
    assert ("&lt;b&gt;" in comparison._repr_html_(), "<b>" in comparison._repr_html_()) == (True, False)
    assert (len(comparison.plot().axes), len(comparison.by(y))) == (2, 4)
    assert "<h1" in comparison.report("c.html").read_text()
    pyplot.close("all")


def test_a_value_that_fills_much_of_a_column_is_a_subgroup_of_its_own(evaluated):
    spent = np.where(np.arange(300) < 220, 0, np.arange(300))
    assert evaluated[0].by(spent).rows["accuracy"].to_dict() == {"0": 220} | {
        f"{n} to {n + 19}": 20 for n in range(220, 300, 20)
    }
