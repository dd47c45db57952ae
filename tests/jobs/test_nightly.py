"""Nights: their verdicts, their history, and what the reference pins."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import calls, command, wait_until
from nights import history, write_data, write_study

from bootjack.statistics import change
from bootjack.store.history import nights_of, read_history
from bootjack.store.store import Store

pytestmark = pytest.mark.slow


@pytest.fixture
def night(cli):
    write_data(0)
    write_study()
    return lambda *flags: cli("nightly", "s.yaml", "--json", *flags)


def test_verdicts_follow_the_data_and_unchanged_data_cost_no_fit(night):
    first, same = night(), night()
    assert (first.json["verdict"], same.json["verdict"], same.counts) == ("first", "steady", (0, 30, 0))
    assert same.json["night"]["changes"] == []
    write_data(1, flipped=0.2, rows=2100)
    worse = night()
    assert (worse.status, worse.json["verdict"]) == (3, "worse")
    assert (worse.json["night"]["changes"], worse.json["night"]["reference"]) == (
        ["the data (2,000 to 2,100 rows)"],
        first.json["run"],
    )
    assert night("--set-reference").json["verdict"] == "first"
    write_data(2)
    better = night()
    assert (better.status, better.json["verdict"]) == (0, "better")
    assert history().verdict.tolist() == ["first", "steady", "worse", "first", "better"]


def test_a_slow_slide_is_caught(night):
    verdicts = []
    for step in range(6):
        write_data(0, flipped=0.02 * step)
        verdicts.append(night().json["verdict"])
    assert (verdicts[1], verdicts[-1]) == ("steady", "worse")


def test_a_changed_model_on_the_same_data_is_judged_in_pairs(night):
    night()
    same = night().json["night"]["checks"][2]
    write_study("model: linear\nparams: {C: 0.02}")
    changed = night().json["night"]
    check = changed["checks"][2]
    assert (changed["verdict"], changed["changes"]) == ("worse", ["the model"])
    assert check["noise"] < check["estimate"] - check["reference_estimate"] < same["noise"]


def test_a_minimum_drop_and_floors(night):
    write_study(nightly="min_drop: {accuracy: 0.3, roc_auc: 0.3, log_loss: 1}, floors: {accuracy: 0.5, log_loss: 0.45}")
    assert night().status == 0
    write_data(1, flipped=0.2)
    output = night()
    assert (output.status, output.json["verdict"]) == (3, "steady")
    assert [check["past_floor"] for check in output.json["night"]["checks"]] == [False, False, True]


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda table: table.drop(columns="c"), "'c' is gone"),
        (lambda table: table.assign(d=1.5), "'d' is new"),
        (lambda table: table.assign(c="high"), "'c' held numbers and now holds text"),
        (lambda table: table.assign(y=table.y.replace("well", "fine")), "new label fine"),
    ],
)
def test_a_changed_schema_is_an_error_until_the_reference_is_set(night, alter, cause):
    night()
    alter(write_data(0)).to_csv("data.csv", index=False)
    refused = night()
    assert (refused.status, cause in refused.stderr, len(history())) == (2, True, 1)
    assert night("--set-reference").status == 0


@pytest.mark.parametrize("keys", ["group: c", "drop: [c]", "positive: sick", "method: bootstrap"])
def test_the_study_cannot_change_what_is_measured(night, keys):
    night()
    write_study(f"model: linear\n{keys}")
    refused = night()
    assert (refused.status, "--set-reference" in refused.stderr) == (2, True)


def test_the_reference_pins_the_features_and_the_task(night):
    table = write_data(0, rows=200)
    table.assign(y=np.arange(200) % 10, c=np.arange(200) // 2).to_csv("data.csv", index=False)
    first = night().json
    table.assign(y=np.arange(200) % 12, c=np.arange(200))[["y", "c", "b", "a"]].to_csv("data.csv", index=False)
    later = night().json
    assert (later["features"], later["task"]) == (first["features"], first["task"]) == (["a", "b", "c"], "multiclass")


@pytest.mark.parametrize("retry", [["rerun", "latest"], ["nightly", "s.yaml"]])
def test_an_incomplete_night_has_no_verdict_and_its_retry_replaces_it(cli, night, steered, retry):
    write_study("model: steered:Steered")
    Path("broken").write_text("0")
    failed = night()
    assert (failed.status, failed.json["verdict"], history().status.tolist()) == (4, None, ["incomplete"])
    Path("broken").unlink()
    done = cli(*retry, "--json")
    assert (done.json["verdict"], done.counts[0]) == ("first", failed.counts[2])
    assert history()[["status", "run"]].to_numpy().tolist() == [["complete", done.json["run"]]]


@pytest.mark.parametrize(
    "keys", ["models: [linear]", "holdout: 0.3\nresamples: 40\nvariance: j", "model: linear\ntime: c"]
)
def test_other_kinds_of_study_are_judged_too(night, keys):
    write_study(keys)
    assert night().json["verdict"] == "first"
    write_data(1)
    assert night().json["verdict"] == "steady"
    write_data(2, flipped=0.4)
    assert night().status == 3


def test_predictions_without_labels_get_no_verdict(night):
    write_data(5, rows=30).drop(columns="y").to_csv("new.csv", index=False)
    write_data(0, rows=200)
    write_study("new: new.csv\nresamples: 20\nvariance: j")
    night()
    later = night()
    assert (later.status, later.json["verdict"], "no-verdict" in later.codes) == (0, None, True)


def test_two_nights_never_overlap(night, steered):
    write_study("model: steered:Steered")
    Path("gate").touch()
    start = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("nightly", "s.yaml"), **start) as first:
        wait_until(lambda: len(calls()) > 6)
        with subprocess.Popen(command("nightly", "s.yaml"), **start) as second:
            announced = second.stderr.readline()
            Path("gate").unlink()
            assert (first.wait(), second.wait(), announced.startswith("Waiting")) == (0, 0, True)
    assert (len(calls()), history().verdict.tolist()) == (30, ["first", "steady"])


def test_a_damaged_history_is_restored_and_the_reference_stands(night):
    reference = night().json["run"]
    os.truncate(next(Path(".bootjack/history/s").iterdir()), 50)
    assert night().json["night"]["reference"] == reference


def lose(run, what):
    if "history" in what:
        Path(f".bootjack/history/s/{run}.parquet").unlink()
    if "run" in what:
        shutil.rmtree(f".bootjack/runs/{run}")
    if "id" in what:
        shutil.rmtree(".bootjack/references")


@pytest.mark.parametrize("is_second_reference", [False, True])
@pytest.mark.parametrize(
    ("what", "later_nights"), [("history", 0), ("run", 0), ("history run", 0), ("history id", 0), ("history run id", 1)]
)
def test_a_lost_reference_is_an_error_until_another_is_set(night, what, later_nights, is_second_reference):
    write_study("model: linear\nresamples: 5")
    reference = [night("--set-reference").json["run"] for _ in range(1 + is_second_reference)][-1]
    for _ in range(later_nights):
        night()
    lose(reference, what)
    refused = night()
    assert (refused.status, reference in refused.stderr, "--set-reference" in refused.stderr) == (2, True, True)
    assert [night("--set-reference").json["verdict"], night().json["verdict"]] == ["first", "steady"]


def test_a_comparisons_reference_is_lost_with_any_of_its_models(night):
    write_study("models: [linear]\nresamples: 5")
    lose(night().json["runs"]["linear"], "run")
    assert "--set-reference" in night().stderr


def test_a_changed_model_is_not_judged_without_the_references_fits(night):
    night()
    shutil.rmtree(".bootjack/fits")
    write_study("model: linear\nparams: {C: 0.02}")
    assert "--set-reference" in night().stderr
    assert night("--set-reference").json["verdict"] == "first"


def test_a_rerun_does_not_replace_a_lost_reference(cli, night, steered):
    write_study("model: steered:Steered\nresamples: 10")
    reference = night().json["run"]
    write_data(1)
    Path("broken").write_text("0")
    assert night().status == 4
    Path("broken").unlink()
    lose(reference, "history")
    assert "--set-reference" in cli("rerun", "latest").stderr


def test_a_metric_that_loses_its_interval_is_an_alarm(cli, night):
    write_study("model: linear\nmetrics: [roc_auc]")
    night()
    write_data(1).assign(y=np.where(np.arange(2000) < 4, "well", "sick")).to_csv("data.csv", index=False)
    output = night("--report", "night.html")
    assert (output.status, output.json["verdict"], history().metric_verdict.iloc[-1]) == (3, "lost", "lost")
    assert "roc_auc has LOST its interval" in cli("show", "latest").stdout
    assert 'class="alarm">s: not every metric can be judged. roc_auc has LOST' in Path("night.html").read_text()


@pytest.mark.parametrize(
    ("before", "after", "rules", "lost"),
    [
        ("", "", "", ["log_loss"]),
        ("", "", "floors: {log_loss: 1}", ["log_loss"]),
        ("", "metrics: [accuracy]", "", []),
        ("metrics: [accuracy, brier]", "", "", []),
    ],
)
def test_a_metric_is_lost_if_the_model_drops_it_and_not_if_the_study_does(night, before, after, rules, lost):
    write_study(f"model: linear\nresamples: 10\n{before}", rules)
    night()
    write_study(f"model: sklearn.linear_model:RidgeClassifier\nresamples: 10\n{after}", "min_drop: 0.1, " + rules)
    output = night()
    assert [check["metric"] for check in output.json["night"]["checks"] if check["metric_verdict"] == "lost"] == lost
    assert output.status == (3 if lost else 0)


def test_new_rows_that_lose_their_labels_are_an_alarm(night):
    new = write_data(5, rows=200)
    new.to_csv("new.csv", index=False)
    write_data(0, rows=200)
    write_study("new: new.csv\nresamples: 20\nvariance: j")
    night()
    new.drop(columns="y").to_csv("new.csv", index=False)
    assert night().status == 3


def test_two_studies_of_one_name_do_not_share_a_history(cli, night):
    night()
    Path("other").mkdir()
    Path("other/s.yaml").write_text("data: ../data.csv\ntarget: y\n")
    refused = cli("nightly", "other/s.yaml")
    assert (refused.status, "give this study a name" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("cron: nightly", "'cron'"),
        ("timezone: Mars", "Europe/Paris"),
        ("flors: {}", "'floors'"),
        ("floors: {rmse: 1}", "'rmse'"),
        ("name: ../up", "'name'"),
    ],
)
def test_bad_rules_are_one_sentence(night, block, cause):
    write_study(nightly=block)
    refused = night()
    assert (refused.status, refused.stderr.count("\n"), cause in refused.stderr) == (2, 1, True)


def test_noise_gives_the_stated_false_alarm_rate():
    then, now = np.random.default_rng(0).normal(size=(2, 200_000)) * [[1], [2]]
    noise = change.noise(
        change.Reading(0, -1.96, 1.96, 0.95), change.Reading(0, -3.92, 3.92, 0.95), (-np.inf, np.inf), 1
    )
    assert (then - now > noise).mean() == pytest.approx(change.FALSE_ALARM_RATE, rel=0.1)


def test_by_simulation_the_same_source_is_steady_and_flipped_labels_are_worse(night):
    write_study("model: linear\nresamples: 10")
    verdicts = {0: [], 0.2: []}
    for seed in range(0, 24, 3):
        write_data(seed)
        night("--set-reference")
        for offset, flipped in enumerate(verdicts, start=1):
            write_data(seed + offset, flipped)
            verdicts[flipped].append(night().json["verdict"])
    assert verdicts == {0: ["steady"] * 8, 0.2: ["worse"] * 8}


def test_one_wild_cell_is_worse_however_wide_it_makes_the_interval(night):
    table = write_data(0).assign(y=lambda table: table.a + table.c / 3).drop(columns="c")
    table.to_csv("data.csv", index=False)
    night()
    table.loc[5, "a"] = 999999
    table.to_csv("data.csv", index=False)
    assert night().json["verdict"] == "worse"


def test_rolling_sees_a_drop_in_its_last_periods(night):
    write_study("model: linear\ntime: c")
    night()
    table = write_data(0)
    table.assign(y=table.y.where(table.c < 0.85, table.y.map({"sick": "well", "well": "sick"}))).to_csv(
        "data.csv", index=False
    )
    assert night().json["verdict"] == "worse"


def test_no_rerun_changes_a_night_that_has_its_verdict(cli, night, steered):
    write_study("model: steered:Steered\nresamples: 10")
    reference = night().json["run"]
    write_data(1)
    Path("broken").write_text("0")
    superseded = night().json["run"]
    Path("broken").unlink()
    night("--set-reference")
    before = history()
    assert cli("rerun", superseded, "--json").json["night"] is None
    Path("steered.py").write_text(Path("steered.py").read_text().replace("fit(X, y)\n", "fit(X, y[::-1])\n"))
    assert cli("rerun", reference, "--json").json["night"] is None
    pd.testing.assert_frame_equal(history(), before)


@pytest.mark.slow
def test_a_long_history_is_read_from_its_index_and_is_the_same_without_it(night, monkeypatch):
    write_study("prediction: a")
    for seed in range(12):
        write_data(seed, rows=200)
        night()
    opened, read = [], Store.read_table
    monkeypatch.setattr(Store, "read_table", lambda store, path: opened.append(path) or read(store, path))
    rows = read_history(Store(".bootjack"), "s")
    assert len(opened) == 3 and len(nights_of(rows)) == 12
    sorted(Path(".bootjack/history/s").iterdir())[4].unlink()
    assert len(nights_of(fewer := read_history(Store(".bootjack"), "s"))) == 11
    Path(".bootjack/indexes/s.parquet").write_text("damaged")
    assert read_history(Store(".bootjack"), "s") == fewer
