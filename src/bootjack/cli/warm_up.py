"""The start of a command: its imports, and the workers that can share them."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

lazy from bootjack.workers.capacity import worker_count
lazy from bootjack.workers.processes import fork_workers

_ON_THREADS = frozenset(["xgboost", "lightgbm", "baseline"])
_MOST_FORKS = 8  # any more are started when they are known to be needed
_is_cold = False


def begin() -> None:
    global _is_cold
    _is_cold = "numpy" not in sys.modules  # otherwise the process is somebody else's
    # Imports make a great many objects that live to the end. Searching them for garbage, as they are made and
    # again at exit, would take a quarter of a cached run.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)


def warm_up(study: Any, is_night: bool = False) -> None:
    """Before any table is read."""
    global _is_cold
    if not _is_cold:
        return
    _is_cold, models = False, set(study.models_fitted())
    gc.disable()
    import_module("bootjack.pipeline.chain")
    needs_processes = is_night or study.timeout is not None or (study.jobs != 1 and models - _ON_THREADS)
    if is_forking := models and needs_processes and study.dask is None and sys.platform == "linux":
        for module in ["bootjack.models.fitting", *{"xgboost"} & models]:
            import_module(module)
    gc.freeze()
    gc.enable()
    if is_forking:
        fork_workers(min(worker_count(study.jobs), _MOST_FORKS))
