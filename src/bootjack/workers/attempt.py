"""One call of a job, kept apart from the others: its errors, warnings, threads and random state."""

import random
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from bootjack.errors import one_line, redacted

Job = Callable[[Any, int], Any]  # (item, seed) -> value
Request = tuple[Any, int]

_thread = threading.local()


@dataclass
class Attempt:
    value: Any = None
    error: str | None = None
    error_type: str | None = None  # "crash", "timeout", or the exception's class and where it was raised
    traceback: str | None = None
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0


def attempt(job: Job, item: Any, seed: int, alone: bool) -> Attempt:
    """Call inside `contained`. `alone` says that no other attempt runs in this process meanwhile."""
    result = Attempt()
    _thread.warnings = result.warnings
    started = time.perf_counter()
    try:
        with _global_generators_seeded(seed) if alone else nullcontext():
            result.value = job(item, seed)
    except (Exception, SystemExit) as error:
        result.error, result.traceback = one_line(error), redacted(traceback.format_exc())
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        result.error_type = f"{type(error).__qualname__} at {frame.f_code.co_filename}:{line}"
    finally:
        _thread.warnings = None
    result.seconds = time.perf_counter() - started
    return result


@contextmanager
def contained() -> Iterator[Callable[[], object]]:
    """Collects the warnings of attempts, and holds native libraries to one thread.

    OpenMP's limit is per thread, so each new thread must call the function that this yields.
    """
    show = warnings.showwarning

    def collect(message: Any, category: type[Warning], *where: Any) -> None:
        collected = getattr(_thread, "warnings", None)
        if collected is None:
            show(message, category, *where)
        elif not issubclass(category, DeprecationWarning | ResourceWarning):
            text = one_line(category(message) if isinstance(message, str) else message, 240)
            if text not in collected and len(collected) < 10:
                collected.append(text)

    libraries = ThreadpoolController()
    with warnings.catch_warnings(), libraries.limit(limits=1):
        for category in (UserWarning, RuntimeWarning, FutureWarning):
            warnings.simplefilter("always", category)
        warnings.showwarning = collect  # type: ignore[assignment]
        yield lambda: libraries.limit(limits=1)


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
