"""Worker processes. Each has an executor to itself, so a crash costs only the attempt it was on.

A shared pool such as Pebble's cannot hand a job to each waiting worker, and its timeout spares a fit's own children.
"""

import copy
import faulthandler
import gc
import importlib
import io
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import LazyImportType, NoneType
from typing import Any

import cloudpickle
import joblib  # noqa: F401  It registers the start method "loky".
import psutil

from bootjack.digest import digest
from bootjack.errors import InputError, one_line
from bootjack.workers.attempt import Attempt, Job, Request, attempt, contained
from bootjack.workers.shared import shared

_IDLE_SECONDS = 120
_TRIES = 2  # a worker's death may have nothing to do with its fit
_ONE_THREAD = frozendict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# Starting a worker costs a second of imports, so idle ones wait here for the next run, each until its timer ends it.
_idle: dict[_Worker, threading.Timer] = {}
os.register_at_fork(after_in_child=_idle.clear)
_packing = threading.Lock()  # cloudpickle has one registry for all threads


class UnsendableError(InputError):
    """The job cannot be pickled, or a worker cannot unpickle it. The message is the cause alone."""


class _WithoutLazyImports(cloudpickle.Pickler):
    """A lazy import cannot be pickled. Those that a fit uses have been made by now, so the rest are left out."""

    def reducer_override(self, value: Any) -> Any:
        return (NoneType, ()) if type(value) is LazyImportType else super().reducer_override(value)


def pack(job: Job, own_modules: Mapping[str, bool], needs_lazy_imports: bool = False) -> bytes:
    """The user's modules travel by value, so workers run the code in memory even if its file has changed.

    `own_modules` says of each whether the job imports it as it runs; those are sent whole.
    """
    with _packing, ExitStack() as undo:
        # In a process that multiprocessing has started, the user's script is called __mp_main__.
        names = {sys.modules[name].__name__ for name in sys.modules.keys() & {*own_modules, "__mp_main__"}}
        for name in names - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        pickler = (cloudpickle.Pickler if needs_lazy_imports else _WithoutLazyImports)(packed := io.BytesIO())
        try:
            pickler.dump((job, {name: sys.modules[name] for name, late in own_modules.items() if late}))
        except Exception as error:
            raise UnsendableError(one_line(error, 200)) from error
        return packed.getvalue()


def worker_context(code_version: str) -> str:
    """A worker that has run the user's code is reused only while all that this could have read still holds."""
    return digest(code_version, sys.path, str(Path.cwd()), sorted(os.environ.items()))


def has_idle_workers(context: str | None) -> bool:
    return any(worker.context in (None, context) for worker in list(_idle))


def fork_workers(count: int) -> None:
    """Workers that have this process's imports, and so cost nothing to start.

    Call it only in a process of our own that has imported its libraries and not yet used them: a fork keeps no thread.
    """
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # BLAS's idle threads are made anew
        workers = [_Worker(None, "fork") for _ in range(count)]
        for worker in workers:
            worker.start()
    for worker in workers:
        worker.release()


class Processes:
    """`context` is None for a job with no code of the user's. It leaves its workers fit for any other."""

    def __init__(self, packed_job: bytes, count: int, context: str | None, timeout: float | None) -> None:
        self._packed_job, self._timeout = packed_job, timeout
        self._context, self._closed = context, False
        self._workers: list[_Worker] = []
        for worker in list(_idle):
            if worker.context not in (None, context):
                worker.retire()
            elif len(self._workers) < count and worker.claim():
                self._workers.append(worker.adopted(context))
        self._workers += [_Worker(context) for _ in range(count - len(self._workers))]
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for slot in range(count):
            self._free.put(slot)

    def run(self, requests: list[Request]) -> list[Attempt]:
        slot = self._free.get()
        try:
            return self._run_on(slot, requests)
        finally:
            self._free.put(slot)

    def _run_on(self, slot: int, requests: list[Request], tries: int = _TRIES) -> list[Attempt]:
        worker = self._workers[slot]
        try:
            return worker.run(self._packed_job, requests, self._timeout)
        except (BrokenProcessPool, TimeoutError) as error:
            if self._closed:
                raise
            worker.kill()  # nothing less stops native code
            self._workers[slot] = _Worker(self._context)
            if isinstance(error, TimeoutError):  # with a timeout, requests come one at a time
                stopped = f"The fit was stopped at the timeout of {self._timeout:g} s."
                return [Attempt(error=stopped, error_type="timeout")]
        if len(requests) > 1:  # to find the one at fault
            return [outcome for request in requests for outcome in self._run_on(slot, [request])]
        if tries > 1:
            return self._run_on(slot, requests, tries - 1)
        return [Attempt(error="The worker process died; the fit crashed or ran out of memory.", error_type="crash")]

    def close(self, abandon: bool) -> None:
        self._closed = True
        for worker in self._workers:
            # A daemon is ended without notice, so it could not clear up after idle workers.
            if abandon or multiprocessing.current_process().daemon:
                worker.kill()
            else:
                worker.release()


class _Worker:
    """One process, started on first use."""

    def __init__(self, context: str | None, start_method: str = "loky") -> None:
        self.context = context
        # Python's own start methods would run the user's script again, or fork its threads.
        method: Any = copy.copy(multiprocessing.get_context(start_method))
        if start_method == "loky":
            method.Process = partial(method.Process, env=dict(_ONE_THREAD))
        self._executor = ProcessPoolExecutor(1, method, _start_worker, (os.getpid(),))
        self._process: psutil.Process | None = None
        self._has_job = False
        self._ending = threading.Lock()

    def start(self) -> None:
        with _children_allowed():
            pid = self._executor.submit(os.getpid)
        with suppress(psutil.NoSuchProcess):  # the next call finds the executor broken
            self._process = psutil.Process(pid.result())

    def adopted(self, context: str | None) -> _Worker:
        if self.context is None and self._process is not None:
            with suppress(BrokenProcessPool):  # the next call finds that too
                self._executor.submit(_inherit, [*sys.path], {**os.environ, **_ONE_THREAD}, Path.cwd())
        self.context = context
        return self

    def run(self, packed_job: bytes, requests: list[Request], timeout: float | None) -> list[Attempt]:
        if self._process is None:
            self.start()
        if not self._has_job:  # it holds the data, so it is sent once, and not on the fit's clock
            self._executor.submit(_load, packed_job).result()
            self._has_job = True
        return self._executor.submit(_work, requests).result(timeout)

    def kill(self) -> None:
        with suppress(psutil.Error):
            for process in [self._process, *self._process.children(recursive=True)] if self._process else []:
                with suppress(psutil.Error):
                    process.kill()
        with self._ending:
            self._executor.shutdown(cancel_futures=True)

    def release(self) -> None:
        self._has_job = False
        timer = threading.Timer(_IDLE_SECONDS, self.retire)
        timer.daemon = True
        _idle[self] = timer
        timer.start()

    def claim(self) -> bool:
        """False if another thread was first."""
        if timer := _idle.pop(self, None):
            timer.cancel()
        return timer is not None

    def retire(self) -> None:
        if self.claim():
            self.kill()


@shared
@contextmanager
def _children_allowed() -> Iterator[None]:
    """multiprocessing forbids a daemon to have children, lest they be orphaned. Ours end with their parent."""
    this = multiprocessing.current_process()
    was_daemon, this.daemon = this.daemon, False
    try:
        yield
    finally:
        this.daemon = was_daemon


# The rest runs in the workers.

_job: list[Job] = []
_containment = ExitStack()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    faulthandler.enable()
    with suppress(OSError):  # when memory runs out, Linux is to end a worker and not the run
        Path("/proc/self/oom_score_adj").write_text("1000")

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _inherit(path: list[str], environment: dict[str, str], folder: Path) -> None:
    """What a worker that started now would have."""
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    importlib.invalidate_caches()


def _load(packed_job: bytes) -> None:
    _job.clear()
    _containment.close()
    gc.disable()  # the model's imports make no garbage, and searching them for it slows the start
    try:
        job, modules = cloudpickle.loads(packed_job)
    except (Exception, SystemExit) as error:
        raise UnsendableError(one_line(error, 200)) from None
    finally:
        gc.enable()
    _job.append(job)
    sys.modules.update(modules)
    _containment.enter_context(contained())  # only now are the model's native libraries loaded


def _work(requests: list[Request]) -> list[Attempt]:
    outcomes = [attempt(_job[0], *request, alone=True) for request in requests]
    sys.stdout.flush()
    return outcomes
