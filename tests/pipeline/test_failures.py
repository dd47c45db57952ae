"""A failure costs one resample, and every way of finishing gives the numbers of an undisturbed run."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import calls, command, is_alive, run_command, wait_until
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bootjack


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_a_rerun_keeps_parameters_that_json_cannot(cli, penguins):
    flags = ["--model", "linear", "--param", "class_weight={2007: 1, 2008: 5, 2009: 1}", "--param", "C=.inf"]
    cli("evaluate", "penguins.csv", "--target", "year", "--resamples", 3, *flags)
    assert cli("rerun", "latest", "--json").counts == (0, 6, 0)


@pytest.mark.slow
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
        wait_until(lambda: not any(map(is_alive, set(calls()))), 20)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    kept = stored()
    assert cli("runs", "--json").json["runs"][0]["status"] == "incomplete"
    Path("slow").unlink()
    done = cli(*study) if finish == "repeat" else cli("rerun", "latest", "--json")
    assert kept < 30
    assert (done.counts, done.json["metrics"]) == ((30 - kept, kept, 0), undisturbed)


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_run_from_python_can_be_rerun_only_if_it_named_its_model(cli, penguins):
    table = penguins.dropna()
    x, y = table[["bill_depth_mm", "year"]], table.body_mass_g
    for features in (x, x.to_numpy()):
        named = bootjack.evaluate("linear", features, y, groups=table.island, store=".bootjack")
        again = cli("rerun", named.run, "--json")
        assert (again.counts, again.json["metrics"]) == ((0, 6, 0), named.to_dict()["metrics"])
    refused = cli("rerun", bootjack.evaluate(Ridge(), x, y, store=".bootjack").run)
    assert (refused.status, "repeat that call" in refused.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["snapshots/*", "resamples/*", "fits/*/*/*", "runs/*/fits.parquet"])
def test_a_rerun_mends_a_truncated_artefact(cli, study, undisturbed, pattern):
    cli(*study, "--jobs", 1)
    victim = min(Path(".bootjack").glob(pattern))
    os.truncate(victim, victim.stat().st_size // 2)
    again = cli("rerun", "latest", "--json")
    assert (again.status, again.json["metrics"], again.counts[0]) == (0, undisturbed, pattern.startswith("fits"))


def test_a_truncated_snapshot_is_not_replaced_by_changed_data(cli, study, penguins):
    cli(*study, "--jobs", 1)
    os.truncate(next(Path(".bootjack").glob("snapshots/*")), 100)
    penguins[1:].to_csv("penguins.csv", index=False)
    refused = cli("rerun", "latest")
    assert (refused.status, "damaged" in refused.stderr) == (2, True)


@pytest.mark.slow
def test_a_full_disk_ends_the_run_with_one_sentence_and_keeps_its_fits(study, undisturbed):
    Path("disk").mkdir()
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=120k tmpfs disk"
    if subprocess.run(shlex.join([*unshare, mount]), shell=True).returncode:
        pytest.skip("cannot mount a small disk here")
    first = shlex.join(command(*study, "--store", "disk/store", "--jobs", 1))
    again = shlex.join(command("rerun", "latest", "--store", "disk/store", "--json"))
    script = f"{mount}; {first} 2> full; echo $? >> full; mount -o remount,size=9m disk; {again}"
    done = json.loads(subprocess.run([*unshare, script], capture_output=True, check=True).stdout)
    sentence, status = [line for line in Path("full").read_text().splitlines() if line != "fitting"]
    assert ("No space left" in sentence, status) == (True, "2")
    assert (done["metrics"], 0 < done["fits"]["cached"] < 30) == (undisturbed, True)
