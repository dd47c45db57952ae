"""Pruning frees space, and nothing that is kept loses what it needs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import calls, command, stored_fits, wait_until
from nights import history, write_data, write_study

QUICK = [
    "evaluate",
    "penguins.csv",
    "--target",
    "sex",
    "--model",
    "linear",
    "--method",
    "kfold",
    "--folds",
    4,
    "--json",
]


def files():
    return {path: path.stat().st_size for path in Path(".bootjack").rglob("*") if path.is_file()}


def backdate(run):
    path = Path(".bootjack/runs", run, "run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"created": "2020-01-01T00:00:00Z"}))


@pytest.mark.slow
def test_old_runs_go_and_what_they_share_with_a_kept_run_stays(cli, penguins):
    old = [cli(*QUICK, *flags).json["run"] for flags in ([], ["--param", "C=2", "--target", "island"])]
    kept = cli(*QUICK).json["run"]
    for run in old:
        backdate(run)
    before = files()
    planned = cli("prune", "--dry-run", "--json").json
    assert (files(), planned["removed"]) == (before, sorted(old))
    assert cli("prune", "--json").json["bytes_freed"] == sum(before.values()) - sum(files().values()) > 0
    Path("penguins.csv").unlink()
    assert (cli("rerun", kept, "--json").counts, stored_fits()) == ((0, 4, 0), 4)


@pytest.mark.slow
def test_a_study_keeps_its_last_nights_its_reference_and_all_its_history(cli, penguins):
    other = cli(*QUICK).json["run"]
    write_study("models: [linear]\nresamples: 10", nightly="keep: 2")
    nights = []
    for seed in range(5):
        write_data(seed, rows=200)
        nights.append(cli("nightly", "s.yaml", "--json").json["run"])
    left = [run["run"] for run in cli("runs", "--json").json["runs"] if run["night"] or run["run"] == other]
    assert (left, len(history())) == ([nights[4], nights[3], nights[0], other], 5)
    assert cli("prune", "--days", 0, "--json").json["removed"] == [other]
    assert (cli("rerun", nights[3], "--json").counts, stored_fits()) == ((0, 40, 0), 120)


def test_pruning_never_brings_back_fits_that_were_refreshed(cli, penguins):
    cli(*QUICK)
    refreshed = cli(*QUICK, "--refresh").json["run"]
    backdate(refreshed)
    cli("prune")
    latest = cli(*QUICK).json["run"]
    assert "/000001-" in json.loads(Path(".bootjack/runs", latest, "run.json").read_text())["fits"]


@pytest.mark.slow
def test_pruning_is_safe_beside_a_running_job(cli, study, undisturbed):
    cli(*study, "--resamples", 2, "--jobs", 1)
    Path("gate").touch()
    with subprocess.Popen(command(*study, "--jobs", 1), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        wait_until(lambda: len(calls()) > 6)
        pruned = cli("prune", "--days", 0, "--json").json
        Path("gate").unlink()
        assert json.load(job.stdout)["metrics"] == undisturbed
    assert (len(pruned["removed"]), pruned["kept"]) == (1, 1)
    cli("prune", "--days", 0)
    assert {path.name for path in files()} == {"store.json", ".gitignore"}


def test_nothing_is_pruned_while_a_manifest_cannot_be_read(cli, penguins):
    os.truncate(Path(".bootjack/runs", cli(*QUICK).json["run"], "run.json"), 10)
    assert (cli("prune", "--days", 0).status, stored_fits()) == (2, 4)


def test_files_that_are_not_ours_are_never_deleted(cli, penguins):
    theirs = [Path(name) for name in ("runs/exp1/run.json", "snapshots/a.parquet", "fits/a/b/c.bin")]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    cli(*QUICK, "--store", ".")
    assert len(cli("prune", "--days", 0, "--store", ".", "--json").json["removed"]) == 1
    assert [path.read_text() for path in theirs] == ["mine"] * 3


@pytest.mark.slow
def test_a_disk_that_takes_no_more_bytes_can_be_pruned(cli, penguins):
    cli(*QUICK)
    limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh", *command("prune", "--days", 0)]
    assert (subprocess.run(limited, capture_output=True).returncode, stored_fits()) == (0, 0)


def test_nor_are_those_that_are_named_like_ours_or_lie_among_them(cli, penguins):
    run = cli(*QUICK).json["run"]
    fits, digest = json.loads(Path(".bootjack/runs", run, "run.json").read_text())["fits"], "0" * 32
    names = [f"runs/{run}/notes.txt", f"{fits}/notes.txt", f"{fits}/../notes.txt", f"answers/{digest}.json"]
    names += ["history/2020.csv", "history/s/notes.parquet", "runs/20200101-000000-aaaaaa/run.json"]
    names += ["runs/20200101-000000-aaaaaa/metrics.parquet", "runs/20200101-000000-bbbbbb/metrics.parquet"]
    theirs = [Path(".bootjack", name).resolve() for name in names]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('{"mine": 1}')
    theirs += [Path(f".bootjack/{folder}/{digest}.parquet").resolve() for folder in ("snapshots", "resamples")]
    for path in theirs[-2:]:
        penguins.to_parquet(path)
    assert cli(*QUICK).counts == (0, 4, 0)
    assert len(cli("prune", "--days", 0, "--json").json["removed"]) == 2
    assert {path.resolve() for path in files() if path.name not in ("store.json", ".gitignore")} == set(theirs)


@pytest.mark.slow
def test_all_that_each_command_writes_can_be_pruned(cli, penguins):
    study = [*QUICK[1:6], "--json", "--resamples", 10]
    outputs = [
        cli("evaluate", *study, "--method", "bootstrap"),
        cli("compare", *study),
        cli("predict", *study, "--holdout", 0.2, "--resamples", 20),
    ]
    assert [output.status for output in outputs] == [0, 0, 0]
    shutil.rmtree(Path(".bootjack/runs", outputs[0].json["run"]))  # so that no run names its artefacts
    cli("prune", "--days", 0)
    assert {path.name for path in files()} == {"store.json", ".gitignore"}
    assert list(Path(".bootjack/runs").iterdir()) == []


@pytest.mark.slow
def test_a_reference_is_kept_though_its_history_is_lost(cli):
    write_data(0, rows=200)
    write_study("model: linear\nresamples: 5")
    cli("nightly", "s.yaml")
    shutil.rmtree(".bootjack/history")
    assert cli("prune", "--days", 0, "--json").json["kept"] == 1
