"""Tuning: the choice, the honest figure, the fits that are spared, and what it leaves behind."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import calls
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, make_scorer, mean_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import bootjack
from bootjack.jobs.tune.spaces import settings_of
from bootjack.statistics import selection

X, Y = make_classification(240, 6, flip_y=0.2, random_state=0)
XR, YR = make_friedman1(1000, 5, noise=1, random_state=0)
CV = KFold(4, shuffle=True, random_state=0)


def test_it_chooses_as_a_grid_search_does_and_takes_the_optimism_off():
    model, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3, 4], "min_samples_leaf": [3, 9]}
    tuned = bootjack.tune(model, X, Y, grid=grid, cv=CV, metrics="roc_auc")
    search = GridSearchCV(model, grid, cv=CV, scoring="roc_auc").fit(X, Y)
    assert 0.005 < search.best_score_ - tuned.metrics.estimate.item() < 0.05
    assert (tuned.best_params, tuned.candidates.score[0]) == (search.best_params_, pytest.approx(search.best_score_))
    assert np.array_equal(pickle.loads(pickle.dumps(tuned)).model.predict_proba(X), search.predict_proba(X))
    untuned = bootjack.evaluate(model, X, Y, cv=CV, metrics="roc_auc").metrics.estimate.item()
    assert tuned.gain.estimate.item() == pytest.approx(tuned.metrics.estimate.item() - untuned)


def test_the_correction_equals_resampling_the_rows_themselves(monkeypatch):
    monkeypatch.setattr(selection, "_INFLATION", 1)
    generator, plain = np.random.default_rng(0), []
    hits = 1.0 * (generator.random((300, 20)) < np.linspace(0.6, 0.7, 20))
    for drawn in generator.integers(300, size=(1000, 300)):
        plain.append(np.delete(hits, drawn, axis=0)[:, hits[drawn].mean(axis=0).argmax()].mean())
    scores, deviations = hits.mean(axis=0), (hits - hits.mean(axis=0)).T / 300
    found = selection.merit_of_choosing(scores, deviations)
    assert found == pytest.approx(np.mean(plain), abs=0.004) and found < scores.max() - 0.02


def test_a_metric_that_was_not_tuned_for_owes_nothing_to_the_losers():
    grid = {"min_samples_leaf": [40, 12, 6], "max_depth": [3]}  # small leaves are certain and wrong
    found = bootjack.tune(
        DecisionTreeClassifier(), X, Y, grid=grid, cv=CV, metrics=["accuracy", "error", "log_loss"]
    ).to_dict()
    assert (
        found["optimism"]["accuracy"] == pytest.approx(-found["optimism"]["error"]) and found["optimism"]["error"] < 0
    )
    assert -0.2 * found["metrics"]["log_loss"]["estimate"] < found["optimism"]["log_loss"] < 0


@pytest.mark.slow
def test_on_noise_the_best_score_flatters_and_the_estimate_does_not():
    grid, found = {"max_features": [3], "random_state": range(12)}, []
    for generator in map(np.random.default_rng, range(16)):
        x = generator.normal(size=(100, 30))
        tuned = bootjack.tune(
            DecisionTreeClassifier(max_depth=4), x, np.arange(100) % 2, grid=grid, metrics="accuracy", n_jobs=1
        )
        found.append((tuned.candidates.score[0], tuned.metrics.estimate.item()))
    best, honest = np.mean(found, axis=0)
    assert best > 0.56 and honest == pytest.approx(0.5, abs=0.035)


@pytest.mark.parametrize(
    "metric", ["rmse", make_scorer(mean_absolute_error, greater_is_better=False)], ids=["ours", "a scorer"]
)
def test_hopeless_candidates_are_dropped_early(metric):
    grid = {"n_neighbors": [6, 7, 100, 200, 400]}
    table = bootjack.tune(KNeighborsRegressor(), XR, YR, grid=grid, metrics=metric, n_jobs=1).candidates.set_index(
        "n_neighbors"
    )
    assert (table.folds[[200, 400]].tolist(), set(table.index[table.tied])) == ([1, 1], {6, 7})


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (XGBClassifier(subsample=0.7, random_state=0), "n_estimators"),
        (make_pipeline(StandardScaler(), XGBClassifier(max_bin=30)), "xgbclassifier__n_estimators"),
        (LGBMClassifier(colsample_bytree=0.7, verbose=-1), "n_estimators"),
        (GradientBoostingClassifier(subsample=0.7, n_estimators=3, random_state=0), "n_estimators"),
        (HistGradientBoostingClassifier(max_iter=3), "max_iter"),
    ],
)
def test_one_boosted_fit_serves_every_number_of_rounds(model, name):
    tuned = bootjack.tune(model, X, Y, grid={name: [2, 5, 3]}, cv=(cv := KFold(2)), n_jobs=1)
    assert tuned.fits.fitted == 4  # with the untuned model's
    for row in tuned.candidates.itertuples():
        own = cross_val_score(clone(model).set_params(**row.params), X, Y, cv=cv, scoring="neg_log_loss")
        assert row.score == pytest.approx(-own[: row.folds].mean(), abs=1e-6)


def test_a_wider_grid_fits_only_what_is_new_and_workers_change_nothing():
    def tuned(depths, **options):
        return bootjack.tune("xgboost", X, Y, grid={"max_depth": depths}, params={"n_estimators": 5}, **options)

    first, again, wider = (tuned(depths, store="s") for depths in ([1, 2], [2, 1], [1, 2, 3]))
    assert (first.fits.cached, again.fits.fitted) == (0, 0) and 0 < wider.fits.fitted <= 10
    alone = tuned([1, 2, 3], n_jobs=1)
    assert alone.metrics.equals(wider.metrics) and alone.candidates.equals(wider.candidates)


def test_groups_weights_and_time_reach_the_folds_and_the_model():
    groups, weights, grid = np.arange(1000) // 5, XR[:, 0], {"alpha": [1, 1e4]}
    tuned = bootjack.tune(Ridge(), XR, YR, grid=grid, groups=groups, weights=weights)
    assert not set.intersection(*(set(groups[side]) for side in tuned.split(0)))
    assert tuned.model.coef_ == pytest.approx(Ridge().fit(XR, YR, weights).coef_)
    tuned = bootjack.tune(Ridge(), XR, YR, grid=grid, times=np.arange(1000))
    assert (tuned.method, tuned.best_params, tuned.metrics.lower.notna().all()) == ("rolling", {"alpha": 1}, True)


def test_steps_can_be_candidates_and_ones_that_are_refused_are_told_of():
    model = make_pipeline(StandardScaler(), LogisticRegression())
    grid = [{"standardscaler": [MinMaxScaler(), "passthrough"]}, {"logisticregression__max_iter": [-1]}]
    tuned = bootjack.tune(model, X, Y, grid=grid)
    assert (tuned.status, tuned.candidates.status.iloc[-1], tuned.notes[-1].code) == (
        "complete",
        "failed",
        "candidates-refused",
    )
    assert tuned.candidates.score[:2].nunique() == 2
    with pytest.raises(bootjack.FitError, match="max_iter"):
        bootjack.tune(model, X, Y, grid=grid[1])


@given(st.integers(1, 30), st.integers(0, 99))
def test_draws_keep_to_their_ranges_and_more_of_them_keep_the_first(draws, seed):
    grid = {"depth": "2..4", "rate": "0.001..0.1", "kind": ["a", "b"], "own": loguniform(1, 2)}
    drawn = settings_of(grid, draws, seed)
    assert drawn == settings_of(grid, draws + 3, seed)[:draws]
    assert all(own["depth"] in (2, 3, 4) and 0.001 <= own["rate"] <= 0.1 and 1 <= own["own"] <= 2 for own in drawn)


def test_a_wide_range_is_drawn_on_a_log_scale():
    drawn = pd.DataFrame(settings_of({"wide": "0.001..10.0", "narrow": "1.0..3.0"}, 400, 0))
    assert drawn.median().tolist() == pytest.approx([0.1, 2], rel=0.6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["xgboost", "lightgbm", "hist-gradient-boosting", "random-forest", "extra-trees", "linear"]
)
def test_each_named_model_has_a_space_of_its_own(name):
    rounds = {"linear": {}, "hist-gradient-boosting": {"max_iter": 3}}.get(name, {"n_estimators": 3})
    tuned = bootjack.tune(name, X[:60], Y[:60], draws=2, folds=2, params=rounds, n_jobs=1)
    assert (len(tuned.candidates), "failed" in set(tuned.candidates.status), tuned.model.score(X, Y) > 0.4) == (
        3,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"alhpa": [1]}}, "did you mean 'alpha'"),
        ({"grid": {"alpha": []}}, "no value"),
        ({"grid": {"alpha": "3..1"}}, "LOW..HIGH"),
        ({"grid": {"alpha": range(200), "tol": range(200)}}, "limit"),
        ({"metrics": lambda y, y_pred: 0.0}, "not known whether"),
        ({"cv": ShuffleSplit(3, test_size=0.5)}, "no row in two"),
        ({"method": "bootstrap"}, "Unknown option"),
        ({"params": {"alpha": 1}}, "no default space left"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(bootjack.InputError, match=message):
        bootjack.tune(Ridge(), XR, YR, **options)


@pytest.mark.parametrize(
    ("file", "flags"),
    [
        ("m.ubj", "--grid max_depth=1,3 --param n_estimators=5"),
        ("m.json", "--grid max_depth=2 --param n_estimators=5 --param enable_categorical=true"),
        ("m.joblib", "--model linear --grid alpha=0.1..9.0 --draws 2"),
    ],
)
def test_the_saved_model_scores_a_file_as_it_predicts_in_python(cli, penguins, file, flags):
    output = cli("tune", "penguins.csv", "--target", "sex", *flags.split(), "--folds", 2, "--save", file, "--json")
    table = penguins.dropna(subset="sex")
    (new := table[table.island != "Biscoe"].iloc[:, ::-1].replace({"Dream": "Elsewhere"})).to_csv(
        "new.csv", index=False
    )
    model = "linear" if "linear" in flags else "xgboost"
    fixed = {} if model == "linear" else {"n_estimators": 5}
    own = bootjack.tune(
        model, table, "sex", grid={k: [v] for k, v in output.json["best_params"].items()}, params=fixed, folds=2
    ).model
    scored = cli("score", "new.csv", "--target", "sex", "--model", file, "--json")
    assert scored.json["metrics"]["log_loss"]["estimate"] == pytest.approx(
        log_loss(new.sex, own.predict_proba(new)), abs=1e-6
    )
    assert (scored.codes, set(own.predict(new))) == (["unseen-category"], {"male", "female"})


@pytest.mark.slow
def test_the_tuned_study_runs_as_it_is_and_points_to_the_honest_figure(cli, penguins):
    flags = "--target sex --model random-forest --param n_estimators=5 --time year --folds 2 --threshold 0.4 --json"
    grid = ["--grid", "class_weight=None,{male: 2, female: 1}", "--grid", "max_depth=2,None"]
    tuned = cli(
        "tune", "penguins.csv", *flags.replace("year", "bill_length_mm").split(), *grid, "--report", "r.html"
    ).json
    assert "Candidates against the best" in Path("r.html").read_text()
    same = cli("evaluate", study := tuned["tuned_study"], "--json")
    assert tuned["run"] in same.json["notes"][same.codes.index("tuned-on-this-table")]["message"]
    predicted = cli("predict", study, "--holdout", 20, "--variance", "j", "--json").json
    assert (predicted["params"], predicted["features"]) == (
        {"n_estimators": 5} | tuned["best_params"],
        tuned["features"],
    )
    penguins[50:].to_csv("penguins.csv", index=False)
    night = cli("nightly", study, "--json")
    assert (night.json["verdict"], "tuned-on-this-table" in night.codes) == ("first", False)


@pytest.mark.slow
def test_a_study_can_be_tuned_every_night(cli, penguins):
    Path("s.yaml").write_text("{command: tune, data: penguins.csv, target: sex, model: linear, grid: {alpha: [1, 10]}}")
    assert [cli("nightly", "s.yaml", "--json").json["verdict"] for _ in range(2)] == ["first", "steady"]


def test_a_failed_fit_saves_nothing_and_its_rerun_gives_the_undisturbed_result(cli, steered):
    study = ["tune", *steered[1:-2], "--grid", "max_depth=1,2,3", "--jobs", 1, "--json"]
    clean = cli(*study, "--store", "clean").json
    Path("broken").write_text("1")
    first, made = cli(*study, "--save", "m.joblib"), len(calls())
    assert (first.status, Path("m.joblib").exists()) == (4, False)
    Path("broken").unlink()
    again = cli("rerun", "latest", "--json")
    assert [again.json[key] for key in ("metrics", "candidates", "gain")] == [
        clean[key] for key in ("metrics", "candidates", "gain")
    ]
    assert (len(calls()) - made, Path("m.joblib").exists()) == (again.counts[0] + 1, True)
