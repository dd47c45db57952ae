"""Launching flows, on the user's Prefect server or on an embedded one. Run as a module, this is that server."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bootjack import telemetry
from bootjack.errors import InputError
from bootjack.records import Summary
from bootjack.study import AnyStudy, ComparisonStudy, PredictionStudy

telemetry.opt_out()
# The command line prints its own account of a run. The server still gets every log line.
os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")

_START_SECONDS, _RECORD_SECONDS = 180, 30


class Flows:
    """The flows as plain calls. An incomplete run fails its flow, but its summary is still returned."""

    def __init__(self, embedded: bool) -> None:
        self._embedded = embedded

    def study(self, study: AnyStudy) -> list[Summary]:
        from bootjack.flows.compare import compare
        from bootjack.flows.evaluate import evaluate
        from bootjack.flows.predict import predict

        if isinstance(study, PredictionStudy):
            return self._summaries(predict(study, return_state=True))
        if isinstance(study, ComparisonStudy):
            return self._summaries(compare(study, return_state=True))
        return self._summaries(evaluate(study, return_state=True))

    def rerun(self, run: str, store: str | None, jobs: int | None, batch_size: int | None) -> list[Summary]:
        from bootjack.flows.rerun import rerun

        return self._summaries(rerun(run, store, jobs, batch_size, return_state=True))

    def _summaries(self, state: Any) -> list[Summary]:
        from bootjack.flows.chain import IncompleteRunError

        try:
            result = state.result()
        except IncompleteRunError as error:
            result = error.summaries
        summaries = [result] if isinstance(result, Summary) else list(result)
        if self._embedded:
            _await_task_records()
        return summaries


def needs_own_server() -> bool:
    from prefect.settings import get_current_settings

    return not get_current_settings().api.url


@contextmanager
def connected() -> Iterator[Flows]:
    if needs_own_server():
        with _embedded_server():
            yield Flows(embedded=True)
        return
    if (problem := _connection_problem()) is not None:
        raise InputError(f"Cannot use the Prefect server in PREFECT_API_URL ({problem}); start it, or unset that.")
    yield Flows(embedded=False)


def _connection_problem() -> str | None:
    import httpx
    from prefect.client.orchestration import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    try:
        with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}), get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except httpx.HTTPStatusError as error:
        return f"it answers {error.response.status_code} {error.response.reason_phrase}"
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError):
        return "it does not answer"  # the error would quote the address, which may hold a password
    return None


@contextmanager
def _embedded_server() -> Iterator[None]:
    """Prefect's own temporary server has no password and outlives a killed parent; this one does neither."""
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, password = f"http://127.0.0.1:{port}", f"bootjack:{secrets.token_urlsafe(24)}"
    settings = {"PREFECT_SERVER_API_AUTH_STRING": password, "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address}
    print("Starting a temporary Prefect server...", file=sys.stderr, flush=True)
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(port)],
            env=os.environ | settings,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that after Ctrl-C it can still record how the flow ended
        ) as server,
        temporary_settings({PREFECT_API_URL: f"{address}/api", PREFECT_API_AUTH_STRING: password}),
    ):
        if not _comes_up(server, port):
            server.kill()
            log.seek(0)
            last_words = (log.read().decode(errors="replace").strip().splitlines() or ["it timed out"])[-1]
            raise InputError(f"The embedded Prefect server did not start ({last_words}).")
        try:
            yield
        finally:
            _drain_clients()


def _comes_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.05)
    return False


def _drain_clients() -> None:
    """Logs and events are sent in the background; left to exit time, they would wait on a stopped server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=5)
    EventsWorker.drain_all(timeout=5)


def _await_task_records() -> None:
    """The server records tasks some time after they end, and would drop the rest if stopped now."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas import filters

    from bootjack.tasks.handles import latest_closing_task

    # Records are taken in order, so the last task's stands for all.
    last = filters.TaskRunFilter(id=filters.TaskRunFilterId(any_=list(latest_closing_task)))
    deadline = time.monotonic() + _RECORD_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(task_run_filter=last)
            if any(task.state is not None and task.state.is_final() for task in tasks):
                return
            time.sleep(0.1)


def _serve(port: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the parent lets go or dies
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(5)
        os._exit(1)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    uvicorn.run(create_app(ephemeral=True, final=True), host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
