"""Nights of a deployed model: what has moved, the history's page, and who is told."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from nights import history, write_data, write_study
from sklearn.linear_model import LogisticRegression

SCORE = "command: score\nmodel: m.joblib"


def save_model(**changes):
    table = write_data(100)
    model = LogisticRegression().fit(table[["a", "b", "c"]], table.y)
    model.coef_ *= changes.get("stretch", 1)
    joblib.dump(model, "m.joblib")


def change(seed, how):
    how(write_data(seed)).to_csv("data.csv", index=False)


def drift(output):
    return {found["column"]: found["message"] for found in output.json["night"]["drift"]}


@pytest.fixture
def night(cli):
    """After the reference."""
    save_model()
    write_data(0)
    write_study(SCORE)
    assert cli("nightly", "s.yaml").status == 0
    return lambda *flags: cli("nightly", "s.yaml", "--json", *flags)


def test_a_changed_unit_is_an_alarm_that_names_the_column(night, cli):
    write_data(1)
    assert ((steady := night()).json["verdict"], drift(steady)) == ("steady", {})
    change(2, lambda table: table.eval("b = b * 100"))
    worse = night("--report", "r.html")
    assert (worse.status, list(drift(worse)), drift(worse)["b"]) == (3, ["b", None], "b is 100 times larger")
    assert "Drift: b is 100 times larger" in Path("r.html").read_text()
    assert "b is 100 times larger" in history().alarm.iloc[-1]


def test_drift_that_costs_nothing_is_listed_and_is_no_alarm(night):
    change(1, lambda table: table.eval("c = c + 1"))
    assert ((found := night()).status, found.json["verdict"], list(drift(found))) == (0, "steady", ["c"])


def test_a_replaced_model_is_named_and_judged_in_pairs(night):
    save_model(stretch=0.6)
    write_data(0)
    found = night().json
    assert (found["verdict"], found["night"]["changes"]) == ("worse", ["the saved model"])
    assert [own["column"] for own in found["night"]["drift"]] == [None]


@pytest.mark.parametrize("stretch", [0.5, 2])
def test_a_slope_that_leaves_one_either_way_is_worse(night, stretch):
    write_study(f"{SCORE}\nmetrics: calibration_slope")
    night("--set-reference")
    save_model(stretch=stretch)
    write_data(1)
    assert night().json["verdict"] == "worse"


@pytest.mark.parametrize("unlabel", [lambda table: table.assign(y=None), lambda table: table.drop(columns="y")])
@pytest.mark.parametrize("keys", [SCORE, "model: linear\nmethod: kfold"])
@pytest.mark.slow
def test_without_labels_drift_alone_is_an_alarm(night, cli, unlabel, keys):
    write_study(keys)
    night("--set-reference")
    change(1, unlabel)
    assert ((quiet := night()).status, quiet.json["verdict"]) == (0, "unlabelled")
    change(2, lambda table: unlabel(table).eval("a = a / 1000"))
    moved = night("--report", "r.html")
    assert (moved.status, moved.json["verdict"], drift(moved)["a"]) == (3, "drifted", "a is 1,000 times smaller")
    assert (None in drift(moved), "1,000 times smaller" in Path("r.html").read_text()) == (keys == SCORE, True)
    assert (cli("rerun", "latest").status, cli("runs").status, cli("prune", "--days", 0).status) == (3, 0, 0)
    write_data(3)
    assert history().verdict.tolist()[-2:] == ["unlabelled", "drifted"] and night().json["verdict"] == "steady"


def test_a_reference_needs_labels(night):
    change(1, lambda table: table.assign(y=None))
    assert ((found := night("--set-reference")).status, "empty in every row" in found.stderr) == (2, True)


def test_a_model_that_cannot_predict_is_told_why(night):
    change(1, lambda table: table.assign(b=None))
    assert ((found := night()).status, "Drift: b is missing in every row (was 0%)." in found.stderr) == (2, True)


def test_a_few_added_rows_are_not_hidden_by_the_old_ones(night):
    pd.concat([write_data(0), write_data(1, rows=100).eval("c = c + 3")]).to_csv("data.csv", index=False)
    assert drift(night())["c"].startswith("in the added rows, c is higher")


def test_rows_in_few_groups_count_as_few(night):
    def grouped(seed):
        site = np.random.default_rng(seed).normal(size=12)
        change(seed, lambda table: table.assign(site=table.index % 12, c=site[table.index % 12]))

    grouped(0)
    write_study(f"{SCORE}\ngroup: site")
    night("--set-reference")
    grouped(1)
    assert drift(night()) == {}


def test_predictions_made_elsewhere_come_last_and_the_prevalence_is_watched(cli):
    write_study("prediction: p")
    change(0, lambda table: table.assign(p=1 / (1 + np.exp(3 * table.a))))
    cli("nightly", "s.yaml")
    change(1, lambda table: table.assign(p=1 / (1 + np.exp(3 * table.a))).query("y == 'sick' or index % 3 == 0"))
    found = drift(cli("nightly", "s.yaml", "--json"))
    assert ("p" in found, list(found)[-1], found["y"][:16]) == (False, None, "y is 'sick' in 7")


@pytest.mark.slow
def test_a_prediction_studys_new_rows_are_watched(cli):
    def night(factor):
        write_data(factor, rows=300).drop(columns="y").eval(f"a = a * {factor}").to_csv("new.csv", index=False)
        write_data(0, rows=300)
        return cli("nightly", "s.yaml", "--json")

    write_study("new: new.csv\nmodel: random-forest\nresamples: 30\nvariance: j")
    assert night(1).status == 0
    assert ((found := night(10)).status, drift(found)) == (3, {"a": "in the new rows, a is 10 times larger"})


@pytest.mark.slow
def test_the_history_is_a_page(night, cli, page):
    write_study(SCORE, nightly="floors: {accuracy: 0.8}")
    change(1, lambda table: table.eval("b = b * 100"))
    night()
    change(2, lambda table: table.assign(y=None))
    night()
    page.goto(Path(cli("history", "s.yaml").stdout.strip()).as_uri())
    assert page.locator("h1").inner_text() == "s: 3 nights and 1 alarm. Last: unlabelled."
    assert (page.locator("img").count(), page.locator("tbody tr").count()) == (3, 3)
    assert "PAST its floor of 0.8. Drift: b is 100 times larger" in page.locator(".urgent").inner_text()
    assert ((unknown := cli("history", "t")).status, "which has s" in unknown.stderr) == (2, True)


@pytest.fixture
def told(night, inbox, monkeypatch):
    monkeypatch.setenv("ALARMS", inbox.address)
    write_study(SCORE, nightly="notify: ALARMS")
    return night


def is_kept(secret):
    return any(secret.encode() in path.read_bytes() for path in Path(".bootjack").rglob("*") if path.is_file())


def test_an_alarm_is_sent_once_and_a_quiet_night_is_not(told, inbox, cli):
    told()
    change(1, lambda table: table.eval("b = b * 100"))
    assert (told().status, cli("rerun", "latest").status) == (3, 3)
    [body] = inbox.bodies
    assert ("WORSE" in body, "b is 100 times larger" in body, is_kept(inbox.token)) == (True, True, False)


@pytest.mark.parametrize("keys", [f"{SCORE}\nsheets: 2", "command: score\nmodel: gone.joblib"])
def test_a_failed_night_is_sent(told, inbox, keys):
    write_study(keys, nightly="notify: {env: ALARMS}")
    failed = told()
    assert (failed.status, inbox.bodies) == (2, [f"The night failed. {failed.stderr.strip()}"])


def test_a_notice_that_is_refused_leaves_the_verdict_and_goes_on_a_rerun(told, inbox, cli, caplog):
    inbox.status = 500
    write_data(1, flipped=0.3)
    refused = told()
    assert (refused.status, refused.json["verdict"], "notice-not-sent" in refused.codes) == (3, "worse", True)
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert inbox.token not in caplog.text + refused.stdout + refused.stderr and not is_kept(inbox.token)
    inbox.status = 200
    assert ("notice-not-sent" in cli("rerun", "latest", "--json").codes, len(inbox.bodies)) == (False, 1)


def test_a_missing_address_shows_on_a_quiet_night(told, monkeypatch):
    monkeypatch.delenv("ALARMS")
    assert ((quiet := told()).status, "notice-not-sent" in quiet.codes) == (0, True)


@pytest.mark.parametrize("form", ["'{}'", "{{env: '{}'}}", "{{secret: '{}'}}", "['{}']", "{{url: '{}'}}"])
def test_an_address_in_the_study_is_refused_and_not_repeated(night, inbox, form):
    write_study(SCORE, nightly=f"notify: {form.format(inbox.address)}")
    assert ((refused := night()).status, inbox.token in refused.stderr) == (2, False)
