"""One call of a job, kept apart from the others: its errors, warnings, threads and random state."""

import random
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController, get_cached_controller

from bootjack.errors import one_line, redacted
from bootjack.workers.shared import shared

Job = Callable[[Any, int], Any]  # (item, seed) -> value
Request = tuple[Any, int]

_PACKAGE = Path(__file__).parents[1]
_thread = threading.local()
_generators = threading.Lock()
# Libraries change the filters as they work, in ways that only nest: calls that overlap would leave them changed.
warnings_restored = shared(warnings.catch_warnings)


@dataclass
class Attempt:
    value: Any = None
    error: str | None = None
    is_value_error: bool = False
    error_type: str | None = None  # "crash", "timeout", or the exception's class and where it was raised
    traceback: str | None = None
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0


def attempt(job: Job, item: Any, seed: int, alone: bool) -> Attempt:
    """Call inside `contained`. `alone` says that it has the global generators to itself."""
    result = Attempt()
    _thread.warnings, _thread.generators = result.warnings, threading.Lock()
    started = time.perf_counter()
    try:
        with _global_generators_seeded(seed) if alone else nullcontext():
            result.value = job(item, seed)
    except (Exception, SystemExit) as error:
        result.error, result.traceback = one_line(error), redacted(_own_traceback(error))
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        result.is_value_error = isinstance(error, ValueError)
        result.error_type = f"{type(error).__qualname__} at {frame.f_code.co_filename}:{line}"
    finally:
        del _thread.warnings, _thread.generators
    result.seconds = time.perf_counter() - started
    return result


def _own_traceback(error: BaseException) -> str:
    """Without our frames, unless there are no others."""
    told = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in told.stack if not Path(frame.filename).is_relative_to(_PACKAGE)]
    told.stack[:] = theirs or told.stack
    return "".join(told.format())


def generators_lock() -> threading.Lock:
    """What attempts must hold to be alone. A fit that itself evaluates a model has the generators already."""
    return getattr(_thread, "generators", _generators)


@contextmanager
def contained() -> Iterator[None]:
    """Collects the warnings of this thread's attempts, and holds native libraries to one thread.

    Some limits, such as OpenMP's, are the thread's own. Those stay, so use a thread that is only for attempts.
    """
    with _process_contained() as libraries:
        libraries.limit(limits=1)
        get_cached_controller().limit(limits=1, user_api="openmp")  # one may have been loaded since
        yield


@shared
@contextmanager
def _process_contained() -> Iterator[ThreadpoolController]:
    show = warnings.showwarning

    def collect(message: Any, category: type[Warning], *where: Any) -> None:
        collected = getattr(_thread, "warnings", None)
        if collected is None:
            show(message, category, *where)
        elif not issubclass(category, DeprecationWarning | ResourceWarning):
            text = one_line(category(message) if isinstance(message, str) else message, 240)
            if text not in collected and len(collected) < 10:
                collected.append(text)

    libraries = get_cached_controller()
    with warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning, FutureWarning):
            warnings.simplefilter("always", category)
        warnings.showwarning = collect  # type: ignore[assignment]
        with _any_thread_limits():
            limits = libraries.limit(limits=1)
        try:
            yield libraries
        finally:
            with _any_thread_limits():
                limits.restore_original_limits()


@contextmanager
def _any_thread_limits() -> Iterator[None]:
    """Otherwise OpenBLAS heeds only the first thread that has limited it."""
    OpenBLASController.clear_controlling_thread(force=True)
    yield
    OpenBLASController.clear_controlling_thread(force=True)


@contextmanager
def _global_generators_seeded(seed: int) -> Iterator[None]:
    """A model that draws from the global generators then repeats too, and leaves the user's draws as they were."""
    states = random.getstate(), np.random.get_state(legacy=False)
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
