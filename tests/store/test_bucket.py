"""A store in a bucket that refuses us, or whose clock is not ours."""

import logging
import threading
import time
from types import SimpleNamespace

import boto3
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from bootjack.store import leases, process_mark
from bootjack.store.store import Store

pytestmark = pytest.mark.slow

STORE = "s3://guarded/store"
QUICK = ["evaluate", "penguins.csv", "--target", "sex", "--model", "linear", "--resamples", 4]


@pytest.fixture
def s3(monkeypatch):
    """An S3 server that answers 403 to the requests that `refuses` picks."""
    moto, policy = DomainDispatcherApplication(create_backend_app), SimpleNamespace(refuses=lambda method, key: False)

    def application(request, respond):
        if not policy.refuses(request["REQUEST_METHOD"], request["PATH_INFO"]):
            return moto(request, respond)
        respond("403 Forbidden", [("Content-Type", "application/xml")])
        return [b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"]

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {"ACCESS_KEY_ID": "dummy-key", "SECRET_ACCESS_KEY": "dummy-secret", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": f"http://127.0.0.1:{server.port}", "EC2_METADATA_DISABLED": "true"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    boto3.Session().resource("s3").create_bucket(Bucket="guarded").objects.delete()
    yield policy
    server.shutdown()


def test_a_refusal_is_named_and_not_taken_for_damage_or_an_empty_store(cli, penguins, s3):
    assert cli(*QUICK, "--store", STORE).status == 0
    for refuses, arguments in [
        (lambda method, key: "/store/" in key, ["prune"]),
        (lambda method, key: key.endswith("run.json"), ["runs"]),
        (lambda method, key: key.endswith("run.json") and method == "GET", ["show", "latest"]),
        (lambda method, key: "/fits/" in key and method == "GET", QUICK),
        (lambda method, key: method == "PUT", QUICK),
    ]:
        s3.refuses = refuses
        output = cli(*arguments, "--store", STORE)
        assert (output.status, "ACCESS_DENIED" in output.stderr, "damaged" in output.stderr) == (2, True, False)


@pytest.mark.parametrize(("skew", "life", "running"), [(3600, 180, {"a"}), (-3600, 0, set())])
def test_anothers_lease_runs_out_by_the_stores_clock_alone(s3, monkeypatch, skew, life, running):
    with Store(STORE) as theirs, Store(STORE) as ours:
        with monkeypatch.context() as elsewhere:
            elsewhere.setattr(process_mark, "_machine", lambda: "elsewhere")
            theirs.hold(["a"])
        monkeypatch.setattr(leases, "_LIFE_SECONDS", life)
        monkeypatch.setattr(leases, "time", SimpleNamespace(time=lambda: time.time() + skew))
        ours.leases.take_turn(leases.PRUNE)
        assert ours.leases.running() == running
