"""How tasks reach a run's data and workers. Prefect inspects every argument, so tasks are given only a name."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bootjack.stages.fit import FitStage
from bootjack.stages.run import Run
from bootjack.stages.work import Work


@dataclass(init=False)
class Workspace:
    """Filled in by the stages, in this order."""

    run: Run
    work: Work
    fit_stage: FitStage


_open: dict[str, Workspace] = {}


@contextmanager
def new_workspace() -> Iterator[str]:
    handle = secrets.token_hex(8)
    _open[handle] = Workspace()
    try:
        yield handle
    finally:
        del _open[handle]


def workspace(handle: str) -> Workspace:
    return _open[handle]
