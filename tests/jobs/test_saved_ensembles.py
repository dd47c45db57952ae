"""Ensembles that are saved, against the runs that fitted them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nights import write_data, write_study
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from xgboost import XGBClassifier

import bootjack
from bootjack.ensembles import folder
from bootjack.tables.reading import parts

FIT = ["predict", "train.csv", "--resamples", 12, "--jobs", 1, "--json"]
LOAD = ["predict", "--load", "kept", "--new", "new.csv", "--out", "again.parquet", "--json"]
QUICK = [*FIT, "--target", "body_mass_g", "--variance", "ij", "--save", "kept"]


@pytest.fixture
def birds(penguins):
    penguins.drop(penguins.index[::4]).to_csv("train.csv", index=False)
    penguins[::4].assign(island=penguins.island.str.upper().replace("DREAM", "Atlantis")).to_csv("new.csv", index=False)
    return pd.read_csv("new.csv")


def same(a, b):
    pd.testing.assert_frame_equal(a.reset_index(drop=True), b.reset_index(drop=True), rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize(
    "flags",
    [
        "--target body_mass_g",
        "--target species --variance ij --model xgboost --param n_estimators=3",
        "--target body_mass_g --variance ij --model xgboost --param n_estimators=8 --param missing=2008",
        "--target sex --variance j --model linear --positive female",
        "--target body_mass_g --variance ij --model hist-gradient-boosting --param max_iter=3 --group year",
        "--target sex --variance ij --model sklearn.linear_model:RidgeClassifier --weight year",
        "--target body_mass_g --variance ij --model lightgbm --param n_estimators=3",
    ],
)
def test_a_loaded_ensemble_gives_the_same_numbers_with_no_table_and_no_store(cli, birds, flags, monkeypatch):
    study = [*FIT, *flags.split(), "--new", "new.csv"]
    cli(*study, "--out", "unsaved.parquet")
    first = cli(*study, "--out", "out.parquet", "--save", "kept")
    shutil.rmtree(".bootjack")
    Path("train.csv").unlink()
    monkeypatch.setattr(parts, "_BYTES", 1000)
    again, table = cli(*LOAD), pd.read_parquet("out.parquet")
    same(pd.read_parquet("unsaved.parquet"), table)
    same(pd.read_parquet("again.parquet"), table)
    assert again.counts == (0, 0, 0) and again.json["new_rows"] == len(birds)
    for name, metric in first.json["metrics"].items():
        assert again.json["metrics"][name] == pytest.approx(metric)
    assert first.json["notes"][first.codes.index("unseen-category")] in again.json["notes"]
    ours = bootjack.load("kept").predict_interval(birds.iloc[:, ::-1])
    same(ours, table[ours.columns])
    assert {path.suffix for path in Path("kept").iterdir()} <= {".json", ".skops", ".ubj"}


def own_models(table):
    text = make_column_transformer((OneHotEncoder(), ["island"]), remainder="passthrough")
    X = table[["island", "bill_depth_mm", "flipper_length_mm"]]
    return {
        "pipeline": (make_pipeline(text, RandomForestRegressor(10)), X, table.body_mass_g),
        "array": (RandomForestClassifier(10), X.to_numpy()[:, 1:].astype(float), table.species.to_numpy()),
        "boosters": (BaggingClassifier(XGBClassifier(n_estimators=2), 5), X.iloc[:, 1:], table.sex),
    }


@pytest.mark.parametrize("name", ["pipeline", "array", "boosters"])
def test_a_forest_saved_from_python_is_the_same_from_python_and_from_the_command(cli, penguins, name):
    model, X, y = own_models(penguins.dropna())[name]
    fitted = bootjack.ForestVariance(model, "ij").fit(X, y)
    fitted.save("kept")
    loaded, table = bootjack.load("kept"), fitted.predict_interval(X)
    same(loaded.predict_interval(X), table)
    np.testing.assert_array_equal(loaded.predict(X), fitted.predict(X))
    pd.DataFrame(X).rename(columns=lambda name: name.upper() if isinstance(name, str) else f"c{name}").assign(
        seen=np.asarray(y)
    ).to_csv("new.csv", index=False)
    assert cli(*LOAD, "--target", "seen").json["labelled_rows"] == len(y)
    written = pd.read_parquet("again.parquet")
    np.testing.assert_allclose(written.se, table.se, rtol=1e-10)
    if name == "pipeline":
        same(written[["prediction", "outcome_lower", "outcome_upper"]], fitted.predict_outcome_interval(X))
    else:
        assert (
            written.drop_duplicates("row").plausible_classes.map(list).tolist() == fitted.plausible_classes(X).tolist()
        )
    assert bootjack.score("kept", X, y).metrics.equals(bootjack.score(fitted, X, y).metrics)


def test_score_and_nights_take_the_folder(cli):
    write_data(0, rows=300).to_csv("train.csv", index=False)
    cli(*FIT, "--target", "y", "--variance", "ij", "--save", "kept")
    table = write_data(1, rows=300)
    scored = cli("score", "data.csv", "--target", "y", "--model", "kept", "--metric", "brier", "--json").json
    assert scored["metrics"]["brier"]["estimate"] == pytest.approx(
        sk.brier_score_loss(table.y == "well", bootjack.load("kept").predict_proba(table)[:, 1])
    )
    write_study("command: score\nmodel: kept")
    assert cli("nightly", "s.yaml", "--json").json["verdict"] == "first"
    write_data(2, flipped=0.4, rows=300)
    assert cli("nightly", "s.yaml", "--json").json["verdict"] == "worse"


def test_saving_again_needs_no_fit_and_replaces_only_the_earlier_ensemble(cli, birds):
    cli(*QUICK, "--param", "max_depth=1")
    Path("kept/notes.txt").write_text("mine")
    assert cli(*QUICK).counts == (12, 0, 0)
    files = {path.name: path.read_bytes() for path in Path("kept").iterdir()}
    assert len(files) == 4 and files["notes.txt"] == b"mine"
    assert cli(*QUICK[:-1], "other").counts == (0, 12, 0)
    same(bootjack.load("other").predict_outcome_interval(birds), bootjack.load("kept").predict_outcome_interval(birds))
    first = cli(*LOAD).json
    assert cli("rerun", "latest", "--json").json["metrics"] == first["metrics"]
    assert cli("report", "latest").status == cli("runs").status == cli("prune", "--days", 0).status == 0
    assert not list(Path(".bootjack").rglob("*.parquet"))


def edit(change):
    path = Path("kept/ensemble.json")
    path.write_text(change(path.read_text()))


def resealed(**changes):
    record = folder.read_record(Path("kept")).model_copy(update=changes)
    Path("kept/ensemble.json").write_text(record.summed().model_dump_json())


def with_members(content):
    Path("kept", name := f"members-0000-{folder._checksum(content)}.skops").write_bytes(content)
    resealed(members=[name])


def running_a_command():
    from skops.io import dumps

    return dumps({"trees": [FunctionTransformer(shutil.rmtree)]})


def test_a_damaged_or_foreign_folder_gets_one_sentence(cli, birds):
    cli(*QUICK)
    shutil.copytree("kept", "whole")
    [members] = Path("kept").glob("members*")
    for damage, cause in [
        (members.unlink, f"{members.name} is missing or damaged"),
        (lambda: members.write_bytes(members.read_bytes()[:-1] + b"x"), f"{members.name} is missing or damaged"),
        (lambda: edit(lambda text: text[:200]), "ensemble.json is missing or damaged"),
        (lambda: edit(lambda text: text.replace("Biscoe", "Briscoe")), "ensemble.json is missing or damaged"),
        (lambda: edit(lambda text: text.replace('"format": 1', '"format": 2')), "upgrade bootjack"),
        (lambda: resealed(libraries={"scikit-learn": "1.2.0"}), "saved with scikit-learn 1.2.0"),
        (lambda: with_members(b"of a later skops"), "The libraries here cannot read"),
        (lambda: with_members(running_a_command()), "shutil.rmtree"),
        (Path("kept/ensemble.json").unlink, "not a saved ensemble"),
    ]:
        shutil.copytree("whole", "kept", dirs_exist_ok=True)
        damage()
        output = cli(*LOAD)
        assert (output.status, output.stderr.count("\n")) == (2, 1) and cause in output.stderr
        assert not Path("again.parquet").exists()


def test_what_cannot_be_saved_or_loaded_is_refused_before_any_fit(cli, birds, steered):
    for arguments, cause in [
        ([*FIT, "--target", "sex", "--model", "steered:Steered", "--save", "kept"], "steered.Steered"),
        ([*QUICK[:-1], "new.csv"], "is a file"),
        ([*QUICK, "--out", "p.csv"], "--new"),
        ([*LOAD, "--model", "linear"], "takes no --model"),
        ([*LOAD, "train.csv"], "takes no training table"),
        (LOAD, "no folder"),
        (["predict", "--new", "new.csv"], "Give a table"),
        (["evaluate"], "Name the table"),
    ]:
        output = cli(*arguments)
        assert output.status == 2 and cause in output.stderr
    assert not Path(".bootjack/fits").exists()


def test_one_night_saves_an_ensemble_and_another_predicts_with_it_and_watches_it(cli):
    def night(table):
        table.to_csv("new.csv", index=False)
        output = cli("nightly", "daily.yaml", "--json")
        np.testing.assert_allclose(pd.read_csv("p.csv").prediction, bootjack.load("kept").predict_proba(table)[:, 1])
        return output.status, output.json.get("verdict")

    write_data(0, rows=300)
    write_study("command: predict\nsave: kept\nresamples: 12\nvariance: ij")
    assert [cli("nightly", "s.yaml").status for _ in range(2)] == [0, 0]
    Path("daily.yaml").write_text("{load: kept, new: new.csv, out: p.csv}")
    assert night(write_data(1, rows=300).drop(columns="y")) == (0, None)
    assert night(write_data(2, rows=300)) == (0, "first")
    assert night(write_data(3, rows=300).drop(columns="y").eval("a = a * 100")) == (3, "drifted")
    assert night(write_data(4, flipped=0.4, rows=300)) == (3, "worse")
    write_data(5).drop(columns="b").to_csv("new.csv", index=False)
    assert "lacks the column 'b', which the ensemble needs" in cli("nightly", "daily.yaml").stderr
