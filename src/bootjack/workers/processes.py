"""Worker processes. Each has an executor to itself, so a crash costs only the attempt it was on."""

import gc
import os
import queue
import secrets
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import cloudpickle
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from bootjack.digest import digest
from bootjack.workers.attempt import Attempt, Job, Request, attempt, contained

_IDLE_SECONDS = 120
_TRIES = 2  # a worker's death may have nothing to do with its fit
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# Starting a worker costs a second of imports, so idle ones wait here for the next run: (context, executor).
_idle: list[tuple[str, ProcessPoolExecutor]] = []
_idle_lock = threading.Lock()


def pack(job: Job, own_modules: Mapping[str, bool]) -> bytes:
    """The user's modules travel by value, so workers run the code in memory even if its file has changed.

    `own_modules` says of each whether the job imports it as it runs; those are sent whole.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in own_modules if name in sys.modules and name not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps((job, {name: sys.modules[name] for name, late in own_modules.items() if late}))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def worker_context(code_version: str) -> str:
    """A worker is reused only while all that it inherited still holds."""
    return digest(code_version, sys.path, os.getcwd(), sorted(os.environ.items()))  # noqa: PTH109


def has_idle_workers(context: str) -> bool:
    return any(theirs == context for theirs, _ in list(_idle))


class Processes:
    def __init__(self, packed_job: bytes, count: int, context: str, timeout: float | None) -> None:
        self._packed_job, self._context, self._timeout = packed_job, context, timeout
        self._token = secrets.token_hex(8)
        self._closed = False
        with _idle_lock:
            for theirs, executor in _idle:
                if theirs != context:
                    executor.shutdown(wait=False, kill_workers=True)
            warm = [executor for theirs, executor in _idle if theirs == context]
            _idle[:] = [(context, executor) for executor in warm[count:]]
        self._executors = warm[:count] + [_new_executor() for _ in range(count - len(warm))]
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for slot in range(count):
            self._free.put(slot)

    def run(self, requests: list[Request]) -> list[Attempt]:
        for _ in range(_TRIES if len(requests) == 1 else 1):
            try:
                return self._on_a_worker(requests)
            except TimeoutError:
                return [
                    Attempt(error=f"The fit was stopped at the timeout of {self._timeout:g} s.", error_type="timeout")
                ] * len(requests)
            except BrokenProcessPool:
                if self._closed:
                    raise
        if len(requests) == 1:
            return [Attempt(error="The worker process died; the fit crashed or ran out of memory.", error_type="crash")]
        return [outcome for request in requests for outcome in self.run([request])]  # to find the one at fault

    def _on_a_worker(self, requests: list[Request]) -> list[Attempt]:
        slot = self._free.get()
        executor = self._executors[slot]
        try:
            if self._timeout is not None:
                executor.submit(os.getpid).result()  # the clock must not count the worker's start
            # The job holds the data, so it is sent only to a worker that says it lacks it.
            while (outcomes := executor.submit(_work, self._token, requests).result(self._timeout)) is None:
                if (failure := executor.submit(_load, self._token, self._packed_job).result()) is not None:
                    return [failure] * len(requests)
            return outcomes
        except BrokenProcessPool, TimeoutError:
            if not self._closed:
                executor.shutdown(kill_workers=True)  # nothing less stops native code
                self._executors[slot] = _new_executor()
            raise
        finally:
            self._free.put(slot)

    def close(self, abandon: bool) -> None:
        self._closed = True
        if abandon:
            for executor in self._executors:
                executor.shutdown(kill_workers=True)
        else:
            with _idle_lock:
                _idle.extend((self._context, executor) for executor in self._executors)


def _new_executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
    )


# The rest runs in the workers.

_jobs: dict[str, Job] = {}
_containment = ExitStack()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    with suppress(OSError):  # when memory runs out, Linux is to end a worker and not the run
        Path("/proc/self/oom_score_adj").write_text("1000")

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _load(token: str, packed_job: bytes) -> Attempt | None:
    """Returns the failure, if there is one."""
    _jobs.clear()
    _containment.close()
    gc.disable()  # the model's imports make no garbage, and searching them for it slows the start
    unpacked = attempt(lambda packed, _: cloudpickle.loads(packed), packed_job, 0, alone=False)
    gc.enable()
    if unpacked.error:
        return unpacked
    _jobs[token], modules = unpacked.value
    sys.modules.update(modules)
    _containment.enter_context(contained())  # only now are the model's native libraries loaded
    return None


def _work(token: str, requests: list[Request]) -> list[Attempt] | None:
    if token not in _jobs:
        return None
    outcomes = [attempt(_jobs[token], *request, alone=True) for request in requests]
    sys.stdout.flush()
    return outcomes
