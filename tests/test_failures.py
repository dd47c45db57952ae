"""A failure costs one resample, and every way of finishing gives the numbers of an undisturbed run."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import calls, command, run_command, wait_until
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bootjack


@pytest.fixture
def study(steered):
    """30 fits, with the one on all the rows."""
    return [*steered, "--resamples", 29, "--json"]


@pytest.fixture
def undisturbed(cli, study):
    metrics = cli(*study, "--store", "clean", "--jobs", 1).json["metrics"]
    Path("calls").unlink()
    return metrics


def test_failures_are_grouped_and_a_rerun_fits_only_them_from_the_snapshot(cli, study, undisturbed):
    Path("broken").write_text("01")
    first = cli(*study)
    fitted, _, failed = first.counts
    assert (first.status, first.json["status"], fitted + failed) == (4, "incomplete", 30)
    errors = {group["message"]: group["count"] for group in first.json["errors"]}
    assert set(errors) == {"RuntimeError: out of luck", "RuntimeError: out of time"}
    assert sum(errors.values()) == failed
    assert f"rest on {fitted} of 30" in first.stderr
    assert f"rest on {fitted} of 30" in cli("show", "latest").stdout

    for name in ["broken", "penguins.csv", "calls"]:
        Path(name).unlink()
    again = cli("rerun", first.json["run"], "--json")
    assert (again.status, again.json["run"], again.counts) == (0, first.json["run"], (failed, fitted, 0))
    assert again.json["metrics"] == undisturbed
    assert not again.json["errors"]
    assert "missing-target" in again.codes
    assert "incomplete" not in again.codes


def test_a_rerun_of_changed_code_starts_a_linked_run(cli, study, tmp_path, monkeypatch):
    Path("broken").write_text("0")
    first = cli(*study, "--jobs", 1)
    model = Path("steered.py")
    model.write_text(model.read_text().replace('"broken"', '"never"'))
    monkeypatch.chdir(tmp_path.parent)
    again = cli("rerun", first.json["run"][-6:], "--store", tmp_path / ".bootjack", "--json")
    assert (again.status, again.counts, again.json["parent"]) == (0, (30, 0, 0), first.json["run"])
    assert "the source of steered changed" in again.json["notes"][0]["message"]


def test_fits_that_all_fail_alike_stop_the_run_early(cli, study):
    model = Path("steered.py")
    model.write_text(model.read_text().replace("out of time", "out of luck"))
    Path("broken").write_text("0123")
    stopped = cli(*study, "--jobs", 1)
    assert (stopped.status, stopped.counts, len(calls())) == (4, (0, 0, 5), 5)
    assert "out of luck" in stopped.stderr
    assert stopped.json["metrics"]["accuracy"]["estimate"] is None


def test_a_crashed_worker_costs_one_resample(cli, study, undisturbed):
    Path("crash").write_text("0")
    crashed = cli(*study, "--resamples", 8, "--jobs", 2)
    Path("crash").rename("broken")
    assert 0 < crashed.counts[2] == cli(*study, "--resamples", 8).counts[2]
    assert "worker process died" in crashed.json["errors"][0]["message"]
    Path("broken").unlink()
    assert cli(*study).json["metrics"] == undisturbed


def test_a_lone_resample_that_crashes_again_does_not_take_the_rerun_with_it(cli, study):
    Path("crash").write_text("0123")
    cli(*study, "--resamples", 2, "--jobs", 2)
    Path("crash").unlink()
    cli("rerun", "latest")
    min(Path(".bootjack/fits").rglob("*.parquet")).unlink()
    Path("crash").write_text("0123")
    assert run_command("rerun", "latest", "--json").counts == (0, 2, 1)


def test_a_rerun_keeps_parameters_that_json_cannot(cli, penguins):
    flags = ["--model", "linear", "--param", "class_weight={2007: 1, 2008: 5, 2009: 1}", "--param", "C=.inf"]
    cli("evaluate", "penguins.csv", "--target", "year", "--resamples", 3, *flags)
    assert cli("rerun", "latest", "--json").counts == (0, 3, 0)


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


@pytest.mark.parametrize(("stop", "finish"), [(signal.SIGINT, "repeat"), (signal.SIGKILL, "rerun")])
def test_an_interrupted_run_keeps_its_fits(cli, study, undisturbed, stop, finish):
    def stored():
        return len(list(Path(".bootjack/fits").rglob("*.parquet")))

    Path("slow").touch()
    with subprocess.Popen(
        command(*study, "--jobs", 2),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        wait_until(lambda: stored() >= 4)
        os.kill(process.pid, stop)
        process.wait()
        wait_until(lambda: not any(map(alive, set(calls()))), 20)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    kept = stored()
    assert cli("runs", "--json").json["runs"][0]["status"] == "incomplete"
    Path("slow").unlink()
    done = cli(*study) if finish == "repeat" else cli("rerun", "latest", "--json")
    assert kept < 30
    assert (done.counts, done.json["metrics"]) == ((30 - kept, kept, 0), undisturbed)


def test_two_runs_can_share_a_store(study, undisturbed):
    with subprocess.Popen(command(*study), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as other:
        assert run_command(*study).json["metrics"] == undisturbed
    assert other.returncode == 0


def test_python_warns_of_some_failures_and_raises_when_all_fail():
    x, y = np.array([["rare"]] + [["a"], ["b"]] * 10), np.arange(21.0)
    with pytest.warns(bootjack.IncompleteRunWarning, match="rest on 20 of 21"):
        result = bootjack.evaluate(make_pipeline(OneHotEncoder(), Ridge()), x, y, method="jackknife")
    assert (result.status, result.errors[0].resamples) == ("incomplete", [0])
    assert 0 not in result.scores.index
    with pytest.raises(bootjack.FitError, match="alpha"):
        bootjack.evaluate(Ridge(alpha=-1), y[:, None], y)


def test_a_run_from_python_can_be_rerun_only_if_it_named_its_model(cli, penguins):
    table = penguins.dropna()
    x, y = table[["bill_depth_mm", "year"]], table.body_mass_g
    for features in (x, x.to_numpy()):
        named = bootjack.evaluate("linear", features, y, groups=table.island, store=".bootjack")
        again = cli("rerun", named.run, "--json")
        assert (again.counts, again.json["metrics"]) == ((0, 30, 0), named.to_dict()["metrics"])
    refused = cli("rerun", bootjack.evaluate(Ridge(), x, y, store=".bootjack").run)
    assert (refused.status, "repeat that call" in refused.stderr) == (2, True)
