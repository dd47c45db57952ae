"""Beyond one machine: an S3-compatible server, on loopback."""

import logging
from pathlib import Path

import boto3
import pytest
from conftest import run_command
from moto.server import ThreadedMotoServer

from bootjack.errors import redacted

SECRET = "wJalr/not+a+real+secret"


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


@pytest.mark.slow
def test_the_store_and_the_input_may_be_in_a_bucket(cli, bucket, penguins):
    study = ["--target", "sex", "--model", "linear", "--method", "kfold", "--folds", 10, "--json"]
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


@pytest.mark.slow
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
