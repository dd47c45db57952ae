"""Fits on a real Dask cluster, on loopback."""

import json
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from conftest import calls, command, free_port, wait_until
from distributed import Client, LocalCluster

import bootjack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, started where the user's modules cannot be imported."""
    port, home = free_port(), tmp_path_factory.mktemp("dask")
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    starts = [["scheduler", "--port", str(port)], *[["worker", address, "--nthreads", "1"]] * 2]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *start, *local], cwd=home, stderr=subprocess.DEVNULL)
        for start in starts
    ]
    try:
        with Client(address, set_as_default=False, timeout=90) as client:
            client.wait_for_workers(2, 90)
            yield client
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait(60)


def test_a_cluster_gives_the_local_numbers_and_each_worker_gets_the_data_once(cli, cluster, study, undisturbed):
    before = len(cluster.get_events("bootjack"))
    assert cli(*study, "--dask", cluster.scheduler.address).json["metrics"] == undisturbed
    wait_until(lambda: len(cluster.get_events("bootjack")) > before)
    loaded = [event["worker"] for _, event in cluster.get_events("bootjack")[before:]]
    assert sorted(loaded) == sorted(cluster.nthreads())
    assert str(os.getpid()) not in calls()


def test_python_and_predict_use_the_cluster_too(cli, cluster, penguins):
    table, address = penguins.dropna(), cluster.scheduler.address
    here, there = (
        bootjack.evaluate("xgboost", table.drop(columns="sex"), table.sex, resamples=4, dask=dask).to_dict()["metrics"]
        for dask in (None, address)
    )
    assert here == there
    predict = ["predict", "penguins.csv", "--target", "sex", "--holdout", 0.2, "--resamples", 30, "--refresh"]
    cli(*predict, "--out", "here.csv")
    cli(*predict, "--out", "there.csv", "--dask", address)
    assert Path("here.csv").read_text() == Path("there.csv").read_text()


def test_a_tuning_on_the_cluster_brings_back_its_model(cluster, penguins):
    table, grid = penguins.dropna(), {"alpha": [0.1, 10, 1000]}
    here, there = (
        bootjack.tune("linear", table, "sex", grid=grid, folds=2, dask=at) for at in (None, cluster.scheduler.address)
    )
    assert here.metrics.equals(there.metrics) and here.candidates.equals(there.candidates)
    assert (here.model.predict_proba(table) == there.model.predict_proba(table)).all()


def test_a_killed_dask_worker_costs_nothing(cluster, study, undisturbed):
    Path("gate").touch()
    start = command(*study, "--dask", cluster.scheduler.address)
    with subprocess.Popen(start, stdout=subprocess.PIPE) as run:
        wait_until(lambda: len(calls()) > 6)
        victim = psutil.Process(int(calls()[-1])).ppid()
        assert victim in cluster.run(os.getpid).values()
        os.kill(victim, signal.SIGKILL)
        Path("gate").unlink()
        assert json.load(run.stdout)["metrics"] == undisturbed
    cluster.wait_for_workers(2, 90)


def test_timeouts_and_crashes_spare_the_clusters_workers(cli, cluster, study):
    workers = cluster.run(os.getpid)
    Path("hang").write_text("0")
    Path("crash").write_text("1")
    output = cli(*study, "--resamples", 6, "--dask", cluster.scheduler.address, "--timeout", 2)
    assert sorted(group["message"][:10] for group in output.json["errors"]) == ["The fit wa", "The worker"]
    assert (output.counts[0] > 0, cluster.run(os.getpid)) == (True, workers)


def test_a_worker_with_other_libraries_is_refused(cli, cluster, study, monkeypatch, tmp_path):
    other = tmp_path / "other" / "numpy-1.0.dist-info"
    other.mkdir(parents=True)
    (other / "METADATA").write_text("Name: numpy\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(other.parent)
    refused = cli(*study, "--dask", cluster.scheduler.address)
    assert (refused.status, "but 1.0 is here" in refused.stderr, calls()) == (2, True, [])


@pytest.fixture
def empty_cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster:
        yield cluster


def test_an_adaptive_cluster_starts_from_no_workers(cli, empty_cluster, study, undisturbed, monkeypatch):
    monkeypatch.setattr("bootjack.workers.cluster._WORKERLESS_SECONDS", 40)
    empty_cluster.adapt(minimum=0, maximum=1)
    logging.getLogger("distributed").setLevel(logging.ERROR)
    assert cli(*study, "--dask", empty_cluster.scheduler_address).json["metrics"] == undisturbed
    assert logging.getLogger("distributed").level == logging.ERROR


def test_the_loss_of_the_last_worker_is_told_at_once_and_a_new_one_finishes_the_run(empty_cluster, study, undisturbed):
    empty_cluster.scale(1)
    empty_cluster.wait_for_workers(1)
    Path("gate").touch()
    start = command(*study, "--dask", empty_cluster.scheduler_address)
    with subprocess.Popen(start, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        wait_until(lambda: len(calls()) > 6)
        empty_cluster.scale(0)
        assert run.stderr.readline() == "The Dask cluster has no workers; waiting up to 120 s.\n"
        Path("gate").unlink()
        empty_cluster.scale(1)
        assert json.load(run.stdout)["metrics"] == undisturbed


def test_a_cluster_that_stays_empty_is_named_as_the_cause(cli, empty_cluster, study, monkeypatch):
    monkeypatch.setattr("bootjack.workers.cluster._WORKERLESS_SECONDS", 1)
    refused = cli(*study, "--dask", empty_cluster.scheduler_address)
    [_, cause] = refused.stderr.splitlines()
    assert (refused.status, "still has no workers" in cause) == (2, True)
