"""The pool that fits go through. It decides whether they run in this process or in others."""

import math
import multiprocessing
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self

from bootjack.errors import InputError
from bootjack.workers.attempt import Attempt, Job, Request, attempt, contained, generators_lock
from bootjack.workers.capacity import worker_count
from bootjack.workers.processes import Processes, UnsendableError, has_idle_workers, pack, worker_context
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
    libraries: list[str]  # the distributions that the job's results depend on
    code_version: str  # changes when the user's modules do
    needs_lazy_imports: bool = False


def _promise(placement: Placement) -> str | None:
    """What the user relies on that only processes can give."""
    if placement.dask is not None:
        return "Dask"
    if placement.timeout is not None:
        return "a timeout"
    return "a night, a deployment or the rerun of a run that died" if placement.isolate else None


class Pool:
    """Jobs that suit threads run on threads. A user's code, and whatever must be stoppable, runs in processes.

    Anything else starts here, one attempt at a time, and moves to processes once the work left repays them.
    """

    def __init__(self, job: Job, expected: int, placement: Placement) -> None:
        self._job, self._expected, self._placement = job, expected, placement
        self._context = worker_context(placement.code_version) if placement.own_modules else None
        self._processes: Processes | Cluster | None = None
        self._unprotected: list[str] = []  # a warning for the attempts that should have had a process
        self._turn, self._deciding = generators_lock(), threading.Lock()
        self.capacity = worker_count(placement.jobs, placement.data_bytes)
        # Even a single attempt at a user's code gets a process: it may be the one that crashed last time.
        self._is_own_code = bool(placement.own_modules) and placement.jobs != 1
        self._promise = _promise(placement)
        if expected and placement.dask is not None:
            if find_spec("distributed") is None:
                raise InputError('Dask is not installed; install bootjack with its extra, as ".[dask]".')
            try:
                packed = pack(job, placement.own_modules, placement.needs_lazy_imports)
            except UnsendableError as error:
                raise self._refusal(error) from None
            self._processes = Cluster(placement.dask, packed, placement.libraries, placement.timeout)
            self.capacity = placement.jobs if placement.jobs > 0 else self._processes.slots
        self.workers = max(1, min(self.capacity, expected))
        self._threaded = placement.suits_threads and not (placement.own_modules or self._promise)
        # A daemon is a worker of somebody's pool, which has the cores already.
        for_speed = self.workers > 1 and not (self._threaded or multiprocessing.current_process().daemon)
        self._may_move = bool(self._promise or self._is_own_code or for_speed)
        self._first_started: float | None = None
        self._finished_here, self._closed = 0, False
        self._pace = math.inf  # the seconds that the last success took
        # With processes, spare threads keep the next attempt ready while the last one is being stored.
        self._thread_count = self.workers * (2 if self._may_move else 1)
        self.stopped = False  # once set, no further attempt is begun

    def __enter__(self) -> Self:
        self._threads = ThreadPoolExecutor(self._thread_count, "bootjack")
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        abandon, self.stopped = error_type is not None, True
        self._threads.shutdown(wait=not abandon)  # cancelling would never wake a caller of map
        with self._deciding:
            self._closed = True
        if self._processes is not None:
            self._processes.close(abandon)

    def map(
        self, numbers: Iterable[int], request: Callable[[int], Request], finish: Callable[[int, Attempt], None]
    ) -> None:
        """Attempts `request(k)` for each number, and passes the outcome to `finish` on one of the pool's threads."""
        waiting = deque(numbers)

        @contained()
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
        while True:
            try:
                if (processes := self._processes_if_worthwhile()) is not None:
                    return processes.run(requests)
            except UnsendableError as error:
                if self._promise:
                    raise self._refusal(error) from None
                if self._is_own_code:
                    self._unprotected = [f"No process of its own, since the model cannot be sent to one ({error})."]
                self._may_move = False
            if self._turn.acquire(timeout=0.05):
                try:
                    outcomes = [attempt(self._job, *request, alone=True) for request in requests]
                    self._finished_here += len(requests)
                finally:
                    self._turn.release()
                for outcome in outcomes:
                    outcome.warnings += self._unprotected
                return outcomes

    def _processes_if_worthwhile(self) -> Processes | Cluster | None:
        with self._deciding:
            if self._closed:
                raise CancelledError
            if not self._may_move:
                return None
            at_once = self._promise or self._is_own_code
            if self._processes is None and (at_once or has_idle_workers(self._context) or self._enough_work_left()):
                packed = pack(self._job, self._placement.own_modules, self._placement.needs_lazy_imports)
                self._processes = Processes(packed, self.workers, self._context, self._placement.timeout)
            return self._processes

    def _refusal(self, cause: UnsendableError) -> InputError:
        return InputError(
            f"The model cannot be sent to another process ({cause}), as {self._promise} needs; "
            "have its fit create what cannot be pickled, or run without that."
        )

    def _enough_work_left(self) -> bool:
        now = time.perf_counter()
        self._first_started = self._first_started or now
        elapsed = now - self._first_started
        left = elapsed / (self._finished_here + 1) * (self._expected - self._finished_here - 1)
        # A first fit is slowed by imports, so its pace is not trusted at once.
        return elapsed > _WORTH_STARTING / 10 and left > _WORTH_STARTING
