import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import bootjack

ROWS, QUICK = 900, {"method": "kfold", "folds": 2, "n_jobs": 1}
HOURS = pd.date_range("2024", periods=ROWS, freq="h")


def table(seed=0, rho=0.9):
    shocks = np.random.default_rng(seed).normal(size=(ROWS, 2))
    a, error = lfilter([1], [1, -rho], shocks, axis=0).T
    return pd.DataFrame({"taken at": HOURS, "a": a, "y": a + error})


@pytest.mark.parametrize("command", ["evaluate", "compare"])
@pytest.mark.parametrize("extra", [[], ["--drop", "taken at"]])
def test_a_series_in_any_file_order_asks_whether_time_matters(cli, command, extra):
    table().sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    study = [command, "t.csv", "--target", "y", "--model", "linear", "--json"]
    refused = cli(*study, *extra)
    assert refused.status == 2
    assert "--time 'taken at', or --no-time" in refused.stderr
    assert cli(*study, "--time", "taken at").json["method"] == "rolling"
    assert cli(*study, *extra, "--no-time").json["time_checked"] is False
    assert cli("rerun", "latest").status == 0


@pytest.mark.parametrize(
    ("shape", "advice"),
    [
        (lambda X: X, r"times='taken at'"),
        (lambda X: X.assign(**{"taken at": HOURS.astype(str)}), r"times='taken at'"),
        (lambda X: X.assign(**{"taken at": HOURS.tz_localize("Asia/Tokyo")}), r"times='taken at'"),
        (lambda X: X.set_index("taken at"), "times=X.index,"),
    ],
)
@pytest.mark.parametrize("as_classes", [False, True])
def test_python_asks_too(shape, advice, as_classes):
    X = table()
    y = X.pop("y") > 0 if as_classes else X.pop("y")
    with pytest.raises(bootjack.InputError, match=advice):
        bootjack.evaluate("baseline", shape(X), y)
    assert bootjack.evaluate("baseline", shape(X), y, times=False, **QUICK).method == "kfold"


def test_neither_file_order_alone_nor_predict_trips_it(cli):
    table().to_csv("dated.csv", index=False)
    table().drop(columns="taken at").to_csv("plain.csv", index=False)
    assert cli("evaluate", "plain.csv", "--target", "y", "--model", "linear").status == 0
    assert cli("predict", "dated.csv", "--target", "y", "--holdout", 0.1, "--resamples", 30, "--jobs", 1).status == 0


@pytest.mark.parametrize(
    "outcome",
    [
        lambda age, born, noise: noise,
        lambda age, born, noise: np.sin(age / 8) + 0.2 * noise,
        lambda age, born, noise: age // 1 + noise,
        lambda age, born, noise: (age > 65) + 0.1 * noise,
        lambda age, born, noise: age > 65,
        lambda age, born, noise: (born.month > 8) + 0.3 * noise,
    ],
    ids=["unrelated", "smooth", "whole years", "a step", "a class", "the month"],
)
@pytest.mark.parametrize("spacing", [1, 500], ids=["many dates", "few dates"])
def test_independent_rows_pass_though_their_date_matters_and_they_are_sorted_by_target(outcome, spacing):
    for generator in map(np.random.default_rng, range(3)):
        days = generator.integers(30_000, size=ROWS) // spacing * spacing
        born = pd.Timestamp("2020") - pd.to_timedelta(days, "D")
        X = pd.DataFrame({"born": born, "a": generator.normal(size=ROWS)})
        X = X.assign(y=outcome(days / 365.25, born, generator.normal(size=ROWS))).sort_values("y")
        assert bootjack.evaluate("baseline", X[["born", "a"]], X.y, groups=False, **QUICK).fits.failed == 0


def test_visits_that_are_grouped_by_patient_are_no_series():
    generator = np.random.default_rng(0)
    patient = np.arange(ROWS) // 3
    X = pd.DataFrame({"visit": HOURS, "a": generator.normal(size=ROWS)})
    y = 3 * generator.normal(size=ROWS)[patient] + X.a
    assert bootjack.evaluate("baseline", X, y, groups=patient, **QUICK).fits.failed == 0
    with pytest.raises(bootjack.InputError, match="close in date"):
        bootjack.evaluate("baseline", X, table().y, groups=np.arange(ROWS) % 30)


@pytest.mark.slow
@pytest.mark.parametrize("was_checked", [True, False])
def test_a_night_is_checked_only_if_its_reference_was(cli, was_checked):
    Path("s.yaml").write_text("data: t.csv\ntarget: y\nmodel: linear\njobs: 1\n")
    table(rho=0).to_csv("t.csv", index=False)
    manifest = Path(".bootjack/runs", cli("nightly", "s.yaml", "--json").json["run"], "run.json")
    if not was_checked:  # as one from before there was a check
        record = json.loads(manifest.read_text())
        del record["summary"]["time_checked"], record["study"]["no_time"]
        manifest.write_text(json.dumps(record))
    table(1).to_csv("t.csv", index=False)
    assert ("close in date" in cli("nightly", "s.yaml").stderr) == was_checked
