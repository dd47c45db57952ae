"""Beyond one machine: a real Dask cluster and an S3-compatible server, on loopback."""

import json
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import boto3
import psutil
import pytest
from conftest import calls, command, free_port, run_command, wait_until
from distributed import Client
from moto.server import ThreadedMotoServer

import bootjack
from bootjack.errors import redacted

SECRET = "wJalr/not+a+real+secret"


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


@pytest.fixture(scope="module")
def s3_address():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its requests would show on the commands' stderr
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def bucket(s3_address, monkeypatch, penguins):
    settings = {"ACCESS_KEY_ID": "AKIANOTAREALKEY", "SECRET_ACCESS_KEY": SECRET, "ENDPOINT_URL": s3_address}
    for name, value in (settings | {"DEFAULT_REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    bucket = boto3.resource("s3").create_bucket(Bucket="team")
    bucket.objects.delete()
    bucket.upload_file("penguins.csv", "in/penguins.csv")
    return bucket


def test_the_store_and_the_input_may_be_in_a_bucket(cli, bucket, penguins):
    study = ["--target", "sex", "--model", "linear", "--resamples", 10, "--json"]
    local = cli("evaluate", "penguins.csv", *study).json["metrics"]
    store = ["--store", "s3://team/store"]
    first = cli("evaluate", "s3://team/in/penguins.csv", *study, *store)
    assert (first.json["metrics"], cli("rerun", "latest", *store, "--json").counts) == (local, (0, 10, 0))

    penguins.to_parquet("part.parquet")
    bucket.upload_file("part.parquet", "table/part-0.parquet")
    Path("s.yaml").write_text(
        "data: s3://team/table\ntarget: sex\nholdout: 0.3\nresamples: 20\nvariance: j\nstore: s3://team/store"
    )
    assert [cli("nightly", "s.yaml", "--json").json["verdict"] for _ in range(2)] == ["first", "steady"]
    assert cli("prune", "--days", 0, *store, "--json").json["removed"] == [first.json["run"]]
    assert cli("rerun", "latest", *store, "--json").counts == (0, 20, 0)
    missing = cli("evaluate", "s3://team/in/none.csv", *study)
    assert (missing.status, missing.stderr) == (2, "There is no file s3://team/in/none.csv.\n")


def test_credentials_reach_no_manifest_log_or_message(cli, bucket, server):
    Path("leaky.py").write_text(
        "import os\nfrom sklearn.dummy import DummyClassifier\n"
        "def load(): raise OSError('postgres://ann:' + 'hunter' + '22@db/sales')\n"
        "class Leaky(DummyClassifier):\n"
        "    def fit(self, X, y): raise OSError(os.environ['AWS_SECRET_ACCESS_KEY'])\n"
    )
    study = ["--target", "sex", "--store", "s3://team/store", "--jobs", 1]
    outputs = [
        run_command("evaluate", "penguins.csv", *study, "--model", "leaky:Leaky", **server.environment),
        run_command("evaluate", "leaky:load", *study, **server.environment),
        cli("evaluate", f"s3://key:{SECRET}@team/in/penguins.csv", *study),
        cli("evaluate", "penguins.csv", *study, "--store", f"s3://team/store?secret_key={SECRET}"),
        cli("evaluate", "penguins.csv", *study, "--dask", "tcp://ann:hunter22@127.0.0.1:1"),
    ]
    assert [output.status for output in outputs] == [4, 2, 2, 2, 2]
    told = [output.stdout + output.stderr for output in outputs]
    told += [str(item.get()["Body"].read()) for item in bucket.objects.all()]
    told += [
        str(server.post(f"{kind}/filter", sort=order))
        for kind, order in [("logs", "TIMESTAMP_DESC"), ("flow_runs", "START_TIME_DESC")]
    ]
    assert "OSError: ***" in told[-2]
    assert [text for text in told if SECRET in text or "hunter22" in text] == []


def test_redaction_leaves_ordinary_text_alone():
    text = "ann@example.org cannot reach tcp://127.0.0.1:8786 or s3://bucket/a@b.csv"
    assert redacted(text) == text
