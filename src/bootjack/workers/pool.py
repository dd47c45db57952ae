"""The pool that fits go through. It decides whether they run in this process or in others."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self

from bootjack.errors import InputError, one_line
from bootjack.workers.attempt import Attempt, Job, Request, attempt, contained
from bootjack.workers.capacity import worker_count
from bootjack.workers.processes import Processes, has_idle_workers, pack, worker_context
lazy from bootjack.workers.cluster import Cluster

# The least work, in seconds, that repays starting processes.
_WORTH_STARTING = 2.0
_CHUNK_SECONDS = 0.2


@dataclass(frozen=True)
class Placement:
    """All that decides where a job's attempts run."""

    jobs: int
    timeout: float | None
    dask: str | None
    isolate: bool  # nobody is watching, so no crash may take the run with it
    suits_threads: bool
    data_bytes: int
    own_modules: Mapping[str, bool]
    libraries: Mapping[str, str]  # the distributions that the job's results depend on -> their versions
    code_version: str  # changes when the user's modules do


class Pool:
    """Jobs that suit threads run on threads. A user's code, and whatever must be stoppable, runs in processes.

    Anything else starts here, one attempt at a time, and moves to processes once the work left repays them.
    """

    def __init__(self, job: Job, expected: int, placement: Placement) -> None:
        self._job, self._expected, self._placement = job, expected, placement
        self._context = worker_context(placement.code_version if placement.own_modules else "")
        self._processes: Processes | Cluster | None = None
        self.capacity = worker_count(placement.jobs, placement.data_bytes)
        if expected and placement.dask is not None:
            self._processes = cluster = self._on_cluster(placement.dask)
            self.capacity = placement.jobs if placement.jobs > 0 else cluster.slots
        self.workers = max(1, min(self.capacity, expected))
        if expected and self._processes is None and placement.timeout is not None:
            self._processes = Processes(self._packed(), self.workers, self._context, placement.timeout)
        # Even a single attempt at a user's code gets a process: it may be the one that crashed last time.
        self._moves_at_once = placement.isolate or (bool(placement.own_modules) and placement.jobs != 1)
        is_placed = self._processes is not None
        self._threaded = placement.suits_threads and not (placement.own_modules or placement.isolate or is_placed)
        self._may_move = (self._moves_at_once or self.workers > 1) and not (self._threaded or is_placed)
        self._turn, self._deciding = threading.Lock(), threading.Lock()
        self._first_started: float | None = None
        self._finished_here = 0
        self._pace = math.inf  # the seconds that the last success took
        # With processes, spare threads keep the next attempt ready while the last one is being stored.
        self._thread_count = self.workers * (2 if self._may_move or is_placed else 1)
        self._exits = ExitStack()
        self.stopped = False  # once set, no further attempt is begun

    def __enter__(self) -> Self:
        limit_native_threads = self._exits.enter_context(contained())
        self._threads = ThreadPoolExecutor(self._thread_count, "bootjack", initializer=limit_native_threads)
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        abandon, self.stopped = error_type is not None, True
        self._threads.shutdown(wait=not abandon)  # cancelling would never wake a caller of map
        with self._deciding:
            self._may_move = False
        if self._processes is not None:
            self._processes.close(abandon)
        self._exits.close()

    def map(
        self, numbers: Iterable[int], request: Callable[[int], Request], finish: Callable[[int, Attempt], None]
    ) -> None:
        """Attempts `request(k)` for each number, and passes the outcome to `finish` on one of the pool's threads."""
        waiting = deque(numbers)

        def work() -> None:
            while not self.stopped and (chunk := self._take(waiting)):
                for k, outcome in zip(chunk, self._run([request(k) for k in chunk]), strict=True):
                    if outcome.error is None:
                        self._pace = outcome.seconds
                    finish(k, outcome)

        futures = [self._threads.submit(work) for _ in range(min(self._thread_count, len(waiting)))]
        for future in as_completed(futures):
            future.result()

    def _take(self, waiting: deque[int]) -> list[int]:
        """One number, or several when attempts are so quick that a trip to a process for each would show."""
        with self._deciding:
            size = int(_CHUNK_SECONDS / self._pace) if self._processes and self._placement.timeout is None else 1
            size = max(1, min(size, len(waiting) // self._thread_count))
            return [waiting.popleft() for _ in range(min(size, len(waiting)))]

    def _run(self, requests: list[Request]) -> list[Attempt]:
        if self._threaded:
            return [attempt(self._job, *request, alone=False) for request in requests]
        while (processes := self._processes_if_worthwhile()) is None:
            if self._turn.acquire(timeout=0.05):
                try:
                    return [attempt(self._job, *request, alone=True) for request in requests]
                finally:
                    self._finished_here += len(requests)
                    self._turn.release()
        return processes.run(requests)

    def _processes_if_worthwhile(self) -> Processes | Cluster | None:
        with self._deciding:
            if self._may_move and (self._moves_at_once or has_idle_workers(self._context) or self._enough_work_left()):
                self._may_move = False
                with suppress(InputError):  # what cannot be sent stays here
                    self._processes = Processes(self._packed(), self.workers, self._context, None)
            return self._processes

    def _packed(self) -> bytes:
        try:
            return pack(self._job, self._placement.own_modules)
        except Exception as error:
            raise InputError(f"The model cannot be sent to another process ({one_line(error, 200)}).") from error

    def _on_cluster(self, address: str) -> Cluster:
        if find_spec("distributed") is None:
            raise InputError('Dask is not installed; install bootjack with its extra, as ".[dask]".')
        return Cluster(address, self._packed(), list(self._placement.libraries), self._placement.timeout)

    def _enough_work_left(self) -> bool:
        now = time.perf_counter()
        self._first_started = self._first_started or now
        elapsed = now - self._first_started
        left = elapsed / (self._finished_here + 1) * (self._expected - self._finished_here - 1)
        # A first fit is slowed by imports, so its pace is not trusted at once.
        return elapsed > _WORTH_STARTING / 10 and left > _WORTH_STARTING
