"""Fits on a Dask cluster. Each Dask worker runs them in worker processes, so crashes and timeouts spare it."""

import logging
import platform
import secrets
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker

from bootjack.errors import InputError, one_line
from bootjack.options import option
from bootjack.workers.attempt import Attempt, Request
from bootjack.workers.processes import Processes
from bootjack.workers.shared import shared

_CONNECT_SECONDS, _WATCH_SECONDS, _WORKERLESS_SECONDS, _FORGET_SECONDS = 15, 1, 120, 600


class Cluster:
    """`libraries` are the distributions whose versions the fits are stored under."""

    def __init__(self, address: str, packed_job: bytes, libraries: list[str], timeout: float | None) -> None:
        self._packed_job, self._timeout = packed_job, timeout
        self._address, self._token = address, secrets.token_hex(8)
        self._versions = _versions(libraries)
        self._sending: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sent: Counter[str] = Counter()
        self._watching = threading.Lock()
        self._watched = 0.0
        self._deadline: float | None = None  # for a worker to appear, while there is none
        with self._connected(), ExitStack() as exits:
            exits.enter_context(_quiet())
            self._client = Client(address, set_as_default=False, timeout=_CONNECT_SECONDS)
            exits.callback(self._client.close)
            # An adaptive cluster starts workers only for a task.
            self._check(self._result(self._client.submit(_versions, libraries, pure=False)))
            for theirs in self._client.run(_versions, libraries).values():
                self._check(theirs)
            self.slots: int = max(1, sum(self._client.nthreads().values()))
            self._exits = exits.pop_all()

    def run(self, requests: list[Request]) -> list[Attempt]:
        with self._connected():
            while True:
                sent = self._sent.copy()
                try:
                    # As an argument, Dask would search the requests for tasks and futures.
                    outcome = self._result(self._client.submit(partial(_work, self._token, requests), pure=False))
                except KilledWorker:
                    died = Attempt(error="Dask workers kept dying while they had this fit.", error_type="crash")
                    return [died] * len(requests)
                if not isinstance(outcome, str):
                    return outcome
                with self._sending[outcome]:
                    if sent[outcome] == self._sent[outcome]:  # or else another thread has just sent it
                        self._send(outcome)

    def close(self, abandon: bool) -> None:
        with suppress(Exception):
            self._client.run(_forget, self._token, on_error="ignore")
        with suppress(Exception):
            self._exits.close()

    def _result(self, future: Future) -> Any:
        while True:
            with suppress(TimeoutError):
                result = future.result(_WATCH_SECONDS)
                self._deadline = None
                return result
            self._watch_workers()

    def _watch_workers(self) -> None:
        with self._watching:
            if (now := time.monotonic()) - self._watched < _WATCH_SECONDS:  # another thread has just asked
                return
            self._watched = now
            if self._client.nthreads():
                self._deadline = None
            elif self._deadline is None:
                self._deadline = now + _WORKERLESS_SECONDS
                print(f"The Dask cluster has no workers; waiting up to {_WORKERLESS_SECONDS} s.", file=sys.stderr)
            elif now > self._deadline:
                raise InputError(f"The Dask cluster still has no workers; start some, or use {option('dask', 'off')}.")

    def _send(self, worker: str) -> None:
        """A worker that joins late, or comes back after a crash, gets the job the same way."""
        with suppress(OSError):  # it has died since, and the fit goes to another
            self._check(self._client.run(_versions, list(self._versions), workers=[worker])[worker])
            if threads := self._client.nthreads().get(worker):
                self._client.run(_load, self._token, self._packed_job, threads, self._timeout, workers=[worker])
        self._sent[worker] += 1

    def _check(self, theirs: Mapping[str, str]) -> None:
        for name, version in self._versions.items():
            if theirs[name] != version:
                raise InputError(f"A Dask worker has {name} {theirs[name]}, but {version} is here; install the same.")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, CancelledError, ImportError, RuntimeError, ValueError) as error:
            raise InputError(
                f"Cannot use the Dask cluster at {self._address} ({one_line(error, 200)}); "
                f"its scheduler and workers need bootjack, and {option('dask', 'off')} does without it."
            ) from error


@shared
@contextmanager
def _quiet() -> Iterator[None]:
    """Dask's errors reach the user as one sentence."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _versions(libraries: list[str]) -> dict[str, str]:
    found = {"Python": ".".join(platform.python_version_tuple()[:2])}
    for name in {"bootjack", *libraries} - {"Python"}:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            found[name] = "not installed"
    return found


# The rest runs in the Dask workers.


@dataclass
class _Loaded:
    processes: Processes
    busy: set[int] = field(default_factory=set)
    last_used: float = field(default_factory=time.monotonic)


_loaded: dict[str, _Loaded] = {}


def _load(token: str, packed_job: bytes, threads: int, timeout: float | None, dask_worker: Any) -> None:
    _loaded[token] = job = _Loaded(Processes(packed_job, threads, token, timeout))
    dask_worker.log_event("bootjack", {"loaded": token, "bytes": len(packed_job)})

    def forget_once_abandoned() -> None:
        while token in _loaded and (job.busy or time.monotonic() - job.last_used < _FORGET_SECONDS):
            time.sleep(5)
        _forget(token)

    threading.Thread(target=forget_once_abandoned, daemon=True).start()


def _work(token: str, requests: list[Request]) -> list[Attempt] | str:
    """Returns this worker's address if it lacks the job."""
    if (job := _loaded.get(token)) is None:
        return get_worker().address
    job.busy.add(threading.get_ident())
    try:
        return job.processes.run(requests)
    finally:
        job.last_used = time.monotonic()
        job.busy.discard(threading.get_ident())


def _forget(token: str) -> None:
    if (job := _loaded.pop(token, None)) is not None:
        job.processes.close(abandon=True)
