"""Scoring saved models and columns of predictions."""

import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression, LogisticRegression
from xgboost import XGBClassifier, XGBRegressor

import bootjack
from bootjack.errors import InputError

SCORED = ROOT / "tests/jobs/scored"
NAMES = ["roc_auc", "calibration_slope", "calibration_intercept", "brier"]


@pytest.fixture
def scored(tmp_path):
    return pd.read_csv(shutil.copy(SCORED / "scored.csv", tmp_path))


def table(seed, rows=400):
    generator = np.random.default_rng(seed)
    made = pd.DataFrame(generator.normal(size=(rows, 3)), columns=["a", "b", "c"])
    made["size"] = 2 * made.a - made.b + generator.normal(size=rows)
    return made.assign(y=np.where(made["size"] > 0, "sick", "well"))


@pytest.fixture
def rows():
    """With their columns in another order than the models', and one more."""
    (new := table(1)[["y", "c", "size", "b", "a"]]).to_csv("new.csv", index=False)
    return new


TRAIN, FEATURES = table(0), ["a", "b", "c"]


def test_estimates_and_delongs_errors_are_those_of_r(cli, scored):
    flags = [word for name in NAMES for word in ("--metric", name)]
    found = cli(
        "score", "scored.csv", "--target", "outcome", "--prediction", "new", "--prediction", "old", *flags, "--json"
    ).json
    [gap] = [row for row in found["differences"] if (row["a"], row["b"], row["metric"]) == ("new", "old", "roc_auc")]
    for row in pd.read_csv(SCORED / "expected.csv").itertuples():
        ours = gap if row.model == "new - old" else found["models"][row.model][row.metric]
        assert ours["estimate"] == pytest.approx(row.estimate, abs=1e-6)
        # R's errors for the calibration take its model as true; ours are the sandwich's.
        tolerance = {"abs": 1e-6} if row.metric == "roc_auc" else {"rel": 0.2}
        assert ours["standard_error"] == pytest.approx(row.standard_error, **tolerance)
    assert (gap["verdict"], found["fits"]["fitted"], "baseline" in found["models"]) == ("cannot tell", 0, True)


@pytest.mark.parametrize("file", ["m.joblib", "m.pkl", "kept:model"])
def test_a_saved_model_gets_its_columns_by_name_and_is_not_fitted(cli, rows, file):
    model = LogisticRegression().fit(TRAIN[FEATURES], TRAIN.y.sample(frac=1, random_state=0))  # a refit would do well
    for name in ("m.joblib", "m.pkl"):
        joblib.dump(model, name)
    Path("kept.py").write_text("import joblib\nmodel = joblib.load('m.pkl')")
    found = cli("score", "new.csv", "--target", "y", "--model", file, "--json").json["metrics"]
    said = model.predict_proba(rows[FEATURES])
    assert found["log_loss"]["estimate"] == pytest.approx(sk.log_loss(rows.y, said))
    assert found["roc_auc"]["estimate"] == pytest.approx(sk.roc_auc_score(rows.y, said[:, 1]))


@pytest.mark.parametrize(
    ("file", "first", "flags"), [("m.json", "well", []), ("m.ubj", "sick", ["--positive", "sick"])]
)
def test_xgboosts_class_numbers_follow_the_sorted_labels_or_the_positive_class(cli, rows, file, first, flags):
    (model := XGBClassifier(n_estimators=5).fit(TRAIN[FEATURES], TRAIN.y == first)).save_model(file)
    output = cli("score", "new.csv", "--target", "y", "--model", file, *flags, "--json")
    right = sk.accuracy_score(rows.y == first, model.predict(rows[FEATURES]))
    assert output.json["metrics"]["accuracy"]["estimate"] == pytest.approx(right)
    assert f"1 is {first}" in output.json["notes"][output.codes.index("class-numbers")]["message"]


def test_xgboost_keeps_its_categories_and_its_best_iteration(cli):
    generator = np.random.default_rng(0)
    made = pd.DataFrame({"kind": pd.Categorical(generator.choice(list("abcd"), 600)), "x": generator.normal(size=600)})
    y = made.kind.cat.codes**2 + generator.normal(size=600)
    model = XGBRegressor(enable_categorical=True, early_stopping_rounds=3, learning_rate=0.8)
    model.fit(made[:200], y[:200], eval_set=[(made[200:300], y[200:300])], verbose=False).save_model("m.json")
    kept = (made.index >= 300) & (made.kind != "a")
    made.assign(y=y)[kept].to_csv("new.csv", index=False)
    found = cli("score", "new.csv", "--target", "y", "--model", "m.json", "--json").json["metrics"]
    assert found["rmse"]["estimate"] == pytest.approx(sk.root_mean_squared_error(y[kept], model.predict(made[kept])))


def test_weights_subgroups_the_report_and_a_rerun_without_the_model(cli, rows):
    joblib.dump(model := LinearRegression().fit(TRAIN[FEATURES], TRAIN["size"]), "m.joblib")
    (rows := rows.assign(w=np.arange(400) % 3 + 1)).to_csv("new.csv", index=False)
    flags = ["--weight", "w", "--by", "y", "--report", "r.html", "--json"]
    found = cli("score", "new.csv", "--target", "size", "--model", "m.joblib", *flags).json
    sick = rows[rows.y == "sick"]
    own = sk.mean_absolute_error(sick["size"], model.predict(sick[FEATURES]), sample_weight=sick.w)
    assert {(r["value"], r["metric"]): r["estimate"] for r in found["subgroups"]}["sick", "mae"] == pytest.approx(own)
    assert found["metrics"]["r2"]["baseline"] == pytest.approx(0, abs=1e-9)
    assert "with no refit" in Path("r.html").read_text()
    for file in ("m.joblib", "new.csv"):
        Path(file).unlink()
    assert cli("rerun", "latest", "--json").json["metrics"] == found["metrics"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "lacking.pkl"], "'d'"),
        (["--model", "unfitted.pkl"], "fitted"),
        (["--model", "other.pkl"], "predicts the classes no, yes"),
        (["--model", "s3://bucket/m.pkl"], "local"),
        (["--model", "new.csv"], "json"),
        (["--prediction", "y"], "both the target"),
        ([], "Name a saved model"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(cli, rows, flags, cause):
    joblib.dump(LogisticRegression().fit(TRAIN[FEATURES].assign(d=1), TRAIN.y), "lacking.pkl")
    joblib.dump(LogisticRegression(), "unfitted.pkl")
    joblib.dump(LogisticRegression().fit(TRAIN[FEATURES], np.where(TRAIN.a > 0, "yes", "no")), "other.pkl")
    output = cli("score", "new.csv", "--target", "y", *flags)
    assert (output.status, cause in output.stderr, output.stderr.count("\n")) == (2, True, 1), output.stderr


def test_python_takes_models_and_predictions_alike(rows):
    model, X = LogisticRegression().fit(TRAIN[FEATURES], TRAIN.y), rows.drop(columns="y")
    said, of_model = model.predict_proba(X[FEATURES]), bootjack.score(model, X, rows.y).metrics
    for form in (said, said[:, 1], pd.DataFrame(said[:, ::-1], columns=["well", "sick"])):
        pd.testing.assert_frame_equal(bootjack.score_predictions(form, rows.y).metrics, of_model)
    labels = bootjack.score_predictions(model.predict(X[FEATURES]), rows.y).metrics
    assert labels.estimate.to_dict() == {"accuracy": of_model.estimate["accuracy"]}
    with pytest.raises(InputError, match="399"):
        bootjack.score_predictions(said[1:], rows.y)


def test_a_means_error_is_the_textbooks_and_copies_in_a_group_add_nothing():
    y = np.random.default_rng(0).normal(size=200)
    alone = bootjack.score_predictions(np.full(200, 0.5), y, metrics="mae").metrics.standard_error["mae"]
    assert alone == pytest.approx(np.abs(y - 0.5).std(ddof=1) / np.sqrt(200), rel=0.01)
    copied = bootjack.score_predictions(np.full(800, 0.5), y.repeat(4), metrics="mae", groups=np.arange(200).repeat(4))
    assert copied.metrics.standard_error["mae"] == pytest.approx(alone)


def test_errors_that_last_over_time_widen_the_interval():
    y = np.random.default_rng(0).normal(size=20).repeat(50)
    plain, timed = (
        bootjack.score_predictions(np.full(1000, 0.5), y, metrics="mae", times=times).metrics.standard_error["mae"]
        for times in (None, np.arange(1000))
    )
    assert timed > 4 * plain


def test_a_numbers_calibration_is_a_straight_line(rows):
    said = 3 * rows.a + 1
    found = bootjack.score_predictions(said, rows["size"], metrics=NAMES[1:3]).metrics.estimate
    assert found.tolist() == pytest.approx([np.polyfit(said, rows["size"], 1)[0], (rows["size"] - said).mean()])


@pytest.mark.parametrize("stretch", [3, 1 / 3])
def test_a_slope_is_worse_on_either_side_of_one(stretch):
    generator = np.random.default_rng(0)
    logit = 2 * generator.normal(size=3000)
    y, said = generator.logistic(size=3000) < logit, {"true": logit, "off": logit * stretch}
    found = bootjack.score_predictions({k: 1 / (1 + np.exp(-v)) for k, v in said.items()}, y, metrics=NAMES[1])
    assert found.differences.verdict.iloc[0] == "true is better"


def test_evaluate_shows_a_model_that_is_too_sure_of_itself():
    X, y = table(0, 1500)[FEATURES], table(0, 1500).y
    fair, sure = (
        bootjack.evaluate(model, X, y, metrics=NAMES[1:3], method="kfold", n_jobs=1).metrics.loc[NAMES[1]]
        for model in ("linear", "xgboost")
    )
    assert fair.lower < 1 < fair.upper and sure.upper < 0.8


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--fail-if-worse noise", 3),
        ("--fail-if-worse new", 0),
        ("--fail-if-worse old", 0),  # behind, but not significantly
        ("--fail-if-worse old --margin 0.01", 3),
        ("--fail-if-worse old --margin 0.1", 0),
        ("--fail-if-worse nobody", 2),
        ("--margin 0.1", 2),
    ],
)
def test_the_gate(cli, scored, flags, status):
    scored.assign(noise=np.random.default_rng(0).random(len(scored))).to_csv("scored.csv", index=False)
    columns = "--prediction old --prediction new --prediction noise --metric roc_auc"
    assert cli("score", "scored.csv", "--target", "outcome", *columns.split(), *flags.split()).status == status


def test_the_gate_fails_without_an_interval_and_guards_a_comparison(cli, scored, rows):
    scored.groupby("outcome").head(2).to_csv("few.csv", index=False)
    few = cli("score", "few.csv", "--target", "outcome", "--prediction", "old", "--fail-if-worse", "old")
    assert (few.status, "no interval" in few.stdout) == (3, True)
    models = "--drop size --model good=linear --model bad=linear --param bad:C=1e-9 --metric log_loss --method kfold"
    statuses = [
        cli("compare", "new.csv", "--target", "y", *models.split(), "--fail-if-worse", label).status
        for label in ("good", "bad")
    ]
    assert statuses == [0, 3]
