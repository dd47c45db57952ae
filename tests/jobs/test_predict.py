"""bootjack predict, against plain loops over its own resamples."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy.signal import lfilter
from sklearn import metrics as sk
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import bootjack
from bootjack.jobs.predict import stored
from bootjack.resampling.seeds import model_seed
from bootjack.store.resamples import StoredResamples
from bootjack.store.store import Store

X, Y = make_friedman1(160, 5, noise=1, random_state=0)
NUMBERS = ["predict", "train.parquet", "--target", "y", "--new", "new.parquet", "--out", "out.parquet", "--json"]
BIRDS = ["predict", "train.csv", "--new", "new.csv", "--out", "out.csv", "--resamples", 30, "--json"]


@pytest.fixture
def numbers():
    table = pd.DataFrame(X).add_prefix("x").assign(y=Y, ward=np.arange(160) % 20)
    table[:100].to_parquet("train.parquet")
    table[100:].to_parquet("new.parquet")


@pytest.fixture
def birds(penguins):
    new = penguins[::4].sample(frac=1, random_state=0).reset_index(drop=True)
    penguins.drop(penguins.index[::4]).to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    return new


def trains(count, groups=None):
    return [train for train, _ in bootjack.Bootstrap(count).split(X[:100], groups=groups)]


def fit_tree(b, train):
    weights = np.bincount(train, minlength=100)
    return DecisionTreeRegressor(random_state=model_seed(0, b)).fit(X[:100], Y[:100], sample_weight=weights)


def fit_booster(b, train):
    return XGBRegressor(n_estimators=5, n_jobs=1).fit(X[train], Y[train])


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    ("flags", "fit"), [([], fit_tree), (["--model", "xgboost", "--param", "n_estimators=5"], fit_booster)]
)
@pytest.mark.slow
def test_predictions_and_variances_equal_a_plain_loop(cli, numbers, flags, fit, grouped, monkeypatch):
    monkeypatch.setattr(stored, "_ROWS_PER_GROUP", 25)
    output = cli(
        *NUMBERS, "--resamples", 30, "--variance", "mean-u", *flags, "--group" if grouped else "--drop", "ward"
    )
    drawn = trains(30, np.arange(100) % 20 if grouped else None)
    members = np.array([fit(b, train).predict(X[100:]) for b, train in enumerate(drawn)], dtype=float)
    inbag = np.array([np.bincount(train, minlength=100)[: 20 if grouped else 100] for train in drawn])
    table = pd.read_parquet("out.parquet")
    np.testing.assert_allclose(table.prediction, members.mean(axis=0))
    np.testing.assert_allclose(table.variance, bootjack.jackknife_variance(inbag, members, "mean-u"), atol=1e-9)
    assert output.json["metrics"]["rmse"]["estimate"] == pytest.approx(
        sk.root_mean_squared_error(Y[100:], table.prediction)
    )
    assert table.se.isna().equals(table.variance < 0) and table.note.notna().equals(table.variance < 0)
    assert ("negative-variance" in output.codes) == (table.variance < 0).any()


def test_the_summary_counts_the_tables_own_coverage_by_fifths_of_width(cli):
    pd.DataFrame(make_friedman1(500, 5, noise=1, random_state=0)[0]).add_prefix("x").eval("y = x0 * x1 ** 3").to_csv(
        "t.csv", index=False
    )
    study = ["predict", "t.csv", "--target", "y", "--resamples", 30, "--variance", "ij", "--json"]
    summary = cli(*study, "--holdout", 200, "--report", "r.html").json
    table = pd.read_parquet(summary["table"]).eval("width = outcome_upper - outcome_lower")
    table["holds"] = (
        pd.read_csv("t.csv").y[table.row].reset_index(drop=True).between(table.outcome_lower, table.outcome_upper)
    )
    fifths = table.groupby(pd.qcut(table.width, 5))[["width", "holds"]].mean()
    np.testing.assert_allclose([[band["size"], band["coverage"]] for band in summary["coverage"]], fifths)
    assert summary["outcome_coverage"] == pytest.approx(table.holds.mean())
    least_sure = Path("r.html").read_text().partition("least sure of")[2]
    assert re.findall(r"<tr><td>(\d+)</td>", least_sure) == [*map(str, table.nlargest(10, "width").row)]
    few = cli(*study, "--holdout", 20).json
    assert (summary["coverage_of"], few["coverage_of"]) == ("new rows", "training rows")
    assert sum(band["rows"] for band in few["coverage"]) == 480


@pytest.mark.parametrize("model", ["random-forest", "extra-trees", "linear"])
def test_weights_count_in_the_fits_and_the_metrics(cli, model):
    table = pd.DataFrame({"x": np.arange(200) // 2 % 2, "y": [0.5, 10.5] * 100, "w": [3, 1] * 100})
    table.to_csv("t.csv", index=False)
    flags = ["--weight", "w", "--model", model, "--resamples", 50, "--variance", "ij", "--duplicates", "apart"]
    summary = cli("predict", "t.csv", "--target", "y", "--new", "t.csv", *flags, "--json").json
    said = pd.read_parquet(summary["table"]).prediction
    assert summary["features"] == ["x"] and said.to_numpy() == pytest.approx(3, abs=0.25)
    expected = sk.root_mean_squared_error(table.y, said, sample_weight=table.w)
    assert summary["metrics"]["rmse"]["estimate"] == pytest.approx(expected)


def test_plausible_classes_are_a_list_in_parquet_and_json_in_csv(cli, birds):
    pd.read_csv("train.csv").replace({"male": '=a", b', "female": "ü"}).to_csv("train.csv", index=False)
    summary = cli(*BIRDS, "--target", "sex", "--variance", "ij").json
    sets = pd.read_csv("out.csv").plausible_classes.map(json.loads)
    assert sets.tolist() == pd.read_parquet(summary["table"]).plausible_classes.map(list).tolist()
    assert {*map(tuple, sets)} == {('=a", b',), ("ü",), ('=a", b', "ü")}


def test_a_class_too_rare_to_rule_out_is_always_plausible(cli, birds):
    train = pd.read_csv("train.csv")
    train.drop(train.index[train.species == "Gentoo"][10:]).to_csv("train.csv", index=False)
    assert "always-plausible" in cli(*BIRDS, "--target", "species", "--variance", "ij").codes
    assert pd.read_csv("out.csv").plausible_classes.str.contains("Gentoo").all()


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.slow
def test_auto_gives_a_bagged_mean_the_variance_of_a_mean(cli, copies):
    levels = []
    for seed in range(4):
        y = np.random.default_rng(seed).normal(size=60)
        pd.DataFrame({"x": 0.5, "y": y.repeat(copies), "g": np.arange(60).repeat(copies)}).to_csv("t.csv", index=False)
        flags = [
            "--new",
            "t.csv",
            "--group",
            "g",
            "--keep",
            "x",
            "--model",
            "baseline",
            "--resamples",
            200,
            "--seed",
            seed,
        ]
        levels.append(
            cli("predict", "t.csv", "--target", "y", *flags, "--json").json["variance"]["mean"] / (y.var() / 60)
        )
    assert np.mean(levels) == pytest.approx(1, abs=0.25)


@pytest.mark.slow
def test_only_what_is_new_is_fitted(cli, numbers):
    first = cli(*NUMBERS, "--resamples", 50)
    table, calibration = pd.read_parquet("out.parquet"), first.counts[0] - 50
    assert (table.se > 0).all() and 0 < first.json["variance"]["noise"] < 1
    assert cli(*NUMBERS, "--param", "n_estimators=50", "--jobs", 1).counts == (0, 50 + calibration, 0)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), table, check_exact=True)
    assert cli(*NUMBERS, "--resamples", 50, "--variance", "j", "--level", 0.8).counts == (0, 50, 0)
    assert cli(*NUMBERS, "--resamples", 100).counts == (50, 50 + calibration, 0)
    assert cli(*NUMBERS, "--resamples", 50, "--variance", "j", "--param", "max_depth=2").counts == (50, 0, 0)
    pd.read_parquet("new.parquet")[:1].to_parquet("new.parquet")
    assert cli(*NUMBERS, "--resamples", 50).counts[1] == 0
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), table[:1], rtol=1e-12)


def test_a_damaged_block_is_fitted_again(cli, numbers):
    first = cli(*NUMBERS, "--resamples", 50, "--variance", "ij")
    block = min(Path(".bootjack/fits").rglob("*.parquet"))
    block.write_bytes(block.read_bytes()[:-100])
    again = cli(*NUMBERS, "--resamples", 50, "--variance", "ij")
    assert (again.counts, again.json["variance"]) == ((25, 25, 0), first.json["variance"])


@pytest.mark.slow
def test_failed_members_are_rerun_from_both_snapshots(cli, birds, steered):
    study = [
        *BIRDS,
        "--target",
        "sex",
        "--model",
        "steered:Steered",
        "--drop",
        "species",
        "--drop",
        "island",
        "--jobs",
        1,
    ]
    cli(*study, "--store", "clean")
    undisturbed = Path("out.csv").read_text()
    Path("broken").write_text("0")
    first = cli(*study)
    assert (first.status, first.json["status"]) == (4, "incomplete")
    assert Path("out.csv").read_text() == undisturbed and first.json["out"] is None
    assert len(pd.read_parquet(first.json["table"])) == len(birds) and "partial-table" in first.codes
    assert f"Predictions: {first.json['table']}" in cli("show", "latest").stdout
    for name in ["out.csv", "broken", "train.csv", "new.csv"]:
        Path(name).unlink()
    again = cli("rerun", "latest", "--json")
    assert (again.status, again.counts) == (0, (first.counts[2], first.counts[0], 0))
    assert Path("out.csv").read_text() == undisturbed
    assert "fitted probability" in cli("show", "latest").stdout


def test_several_classes_get_a_line_each_in_the_new_tables_order(cli, birds):
    metrics = cli(*BIRDS, "--target", "species").json["metrics"]
    table = pd.read_csv("out.csv")
    assert table.row.tolist() == np.arange(len(birds)).repeat(3).tolist()
    probabilities = table.pivot(index="row", columns="class", values="prediction")
    assert metrics["log_loss"]["estimate"] == pytest.approx(sk.log_loss(birds.species, probabilities))
    assert metrics["error"]["estimate"] == pytest.approx((table.predicted_class[::3].array != birds.species).mean())
    assert metrics["error"]["estimate"] < 0.1


def test_the_positive_class_only_mirrors_the_probability(cli, birds):
    assert cli(*BIRDS, "--target", "sex").json["labelled_rows"] == birds.sex.notna().sum()
    male = pd.read_csv("out.csv")
    assert cli(*BIRDS, "--target", "sex", "--positive", "female").counts[0] == 0
    female = pd.read_csv("out.csv")
    np.testing.assert_allclose([female.prediction, female.se], [1 - male.prediction, male.se], atol=1e-12)
    assert male.prediction[birds.sex == "male"].mean() > 0.7


@pytest.mark.parametrize("model", ["random-forest", "linear"])
def test_new_columns_are_matched_by_name_and_type(cli, birds, model):
    def with_codes(table):
        return table.assign(island=table.island.map({"Biscoe": "01", "Dream": "2", "Torgersen": "T"}))

    with_codes(pd.read_csv("train.csv")).to_csv("train.csv", index=False)
    with_codes(birds).to_csv("new.csv", index=False)
    study = [*BIRDS, "--target", "body_mass_g", "--model", model, "--variance", "ij"]
    cli(*study)
    whole, kept = pd.read_csv("out.csv"), birds.island != "Torgersen"
    some = with_codes(birds[kept]).drop(columns="body_mass_g").assign(extra=1).iloc[:, ::-1]
    pd.concat([some, some[:1].assign(species="Emperor")]).to_csv("new.csv", index=False)
    assert cli(*study).json["metrics"] == {}
    np.testing.assert_allclose(pd.read_csv("out.csv")[["prediction", "se"]][:-1], whole[kept][["prediction", "se"]])


def test_values_are_matched_across_file_formats(cli):
    table = pd.DataFrame({"flag": [True, False] * 20, "region": ["NA", "NA", "EU", "EU"] * 10})
    table["y"] = 10.5 * table.flag + 100 * (table.region == "NA")
    table.to_parquet("t.parquet")
    table.assign(flag=table.flag.map({True: "true", False: "false"})).to_csv("t.csv", index=False)
    table.assign(region="Asia").to_parquet("other.parquet")

    def predict(train, new):
        return cli("predict", train, "--target", "y", "--new", new, "--resamples", 9, "--variance", "ij", "--json")

    assert predict("t.parquet", "t.csv").json["metrics"]["rmse"]["estimate"] < 1
    assert predict("t.csv", "t.parquet").json["metrics"]["rmse"]["estimate"] < 1
    assert "unseen-category" in predict("t.parquet", "other.parquet").codes


def test_a_class_never_trained_on_counts_as_wrong(cli, birds):
    birds.assign(species=["Emperor"] * 43 + list(birds.species[43:])).to_csv("new.csv", index=False)
    output = cli(*BIRDS, "--target", "species", "--variance", "ij")
    assert "unseen-class" in output.codes
    assert 0.499 < output.json["metrics"]["error"]["estimate"] < 0.6


def test_a_label_that_looks_like_a_formula_stays_text_in_csv(cli, birds):
    pd.read_csv("train.csv").replace({"male": "=1+1", "female": "-1"}).to_csv("train.csv", index=False)
    cli(*BIRDS, "--target", "sex", "--variance", "ij")
    assert set(pd.read_csv("out.csv").predicted_class) == {"'=1+1", "-1"}


def test_a_holdout_takes_whole_groups(cli, numbers):
    summary = cli(
        "predict", "train.parquet", "--target", "y", "--holdout", 0.25, "--group", "ward", "--resamples", 9, "--json"
    ).json
    rows = pd.read_parquet(summary["table"]).row
    assert (summary["rows"], len(rows), (rows % 20).nunique()) == (75, 25, 5)


@pytest.mark.slow
def test_the_spam_study_shows_error_and_log_loss_beside_a_variance_that_grows(cli):
    study = ["predict", ROOT / "data/studies/spam.yaml", "--resamples", 25]
    assert cli(*study).stdout.splitlines()[3].split()[:5] == ["max_features", "error", "log_loss", "mean", "variance"]
    runs = cli(*study, "--json").json["runs"]
    assert [(run["params"]["max_features"], run["rows"], run["new_rows"]) for run in runs] == [
        (features, 3065, 1536) for features in (5, 19, 57)
    ]
    assert all(run["metrics"]["error"]["estimate"] < 0.07 for run in runs)
    assert runs[0]["variance"]["mean"] < runs[2]["variance"]["mean"]


def test_a_dry_run_writes_nothing(cli, numbers):
    plan = json.loads(cli(*NUMBERS, "--variance", "ij", "--dry-run").stdout)
    assert (plan["fits"]["planned"], plan["new_rows"]) == (500, 60)
    assert sorted(path.name for path in Path().iterdir()) == ["new.parquet", "train.parquet"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--new", "absent.csv"], "no file"),
        (["--new", "lacking.csv"], "lacks the column 'island'"),
        (["--new", "worded.csv"], "'recent'"),
        (["--holdout", 0.2], "not both"),
        (["--out", "new.csv"], "overwrite"),
        (["--out", "train.csv"], "overwrite"),
        (["--out", "out.xlsx"], ".csv or .parquet"),
        (["--variance", "iju"], "did you mean 'ij-u'"),
        (["--param", "max_samples=0.5"], "max_samples"),
        (["--param", "n_estimators=7"], "number of trees"),
        (["--sweep", "max_feature=1,2"], "did you mean 'max_features'"),
        (["--sweep", "max_features"], "sweep"),
    ],
)
def test_bad_input_exits_2_before_any_fit(cli, birds, flags, cause):
    birds.drop(columns="island").to_csv("lacking.csv", index=False)
    birds.assign(year="recent").to_csv("worded.csv", index=False)
    output = cli(*BIRDS, "--target", "sex", *flags)
    assert (output.status, output.stdout, output.stderr.count("\n")) == (2, "", 1)
    assert cause in output.stderr
    assert not Path(".bootjack/fits").exists()


@pytest.fixture
def series():
    """Slow errors, so a row is best predicted from its neighbours in time. The file is in no order."""
    generator = np.random.default_rng(0)
    x, errors = generator.normal(size=900), lfilter([0.4], [1, -0.9], generator.normal(size=900))
    table = pd.DataFrame({"day": pd.date_range("2020", periods=900), "x": x, "y": 0.3 * x + errors})
    (table := table.sample(frac=1, random_state=0).reset_index(drop=True)).to_parquet("series.parquet")
    return table


SMALL = ["--target", "y", "--resamples", 40, "--variance", "ij", "--json"]
LATER = ["predict", "series.parquet", "--holdout", 300, *SMALL]


@pytest.mark.parametrize(
    ("is_later", "flags", "groups"), [(True, [], 20), (False, [], None), (True, ["--no-time"], None)]
)
def test_a_series_is_noticed_when_the_new_rows_come_after_it(cli, series, is_later, flags, groups):
    rows = series.sort_values("day") if is_later else series
    rows[:600].to_csv("old.csv", index=False)
    rows[600:].to_csv("new.csv", index=False)
    found = json.loads(cli("predict", "old.csv", "--new", "new.csv", *SMALL, *flags).stdout)
    assert (found["features"], found["groups"]) == (["day", "x"], groups)
    assert ("time-series" in [note["code"] for note in found["notes"]]) == bool(groups)
    assert (found["outcome_coverage"] > 0.9) == (not flags)
    again = json.loads(cli("rerun", "latest", "--json").stdout)
    assert (again["fits"]["fitted"], again["outcome_coverage"]) == (0, found["outcome_coverage"])


def test_outcome_intervals_hold_in_a_later_period(cli, series):
    found = json.loads(cli(*LATER, "--time", "day", "--out", "out.parquet").stdout)
    assert set(pd.read_parquet("out.parquet").row) == set(series.nlargest(300, "day").index)
    assert (found["features"], found["groups"]) == (["x"], 20)
    assert found["outcome_coverage"] > 0.9
    assert found["metrics"]["rmse"]["lower"] is None  # the new rows are not independent either

    trained = series.drop(series.nlargest(300, "day").index).day.rank().to_numpy() - 1
    [drawn] = Path(".bootjack/resamples").iterdir()
    counts = StoredResamples(Store(".bootjack"), f"resamples/{drawn.name}", 600)[0].counts()
    assert pd.Series(counts).groupby(trained // 30).nunique().eq(1).all()
    assert json.loads(cli("rerun", "latest", "--json").stdout)["fits"]["fitted"] == 0
