"""Notices from within Prefect, which has the secrets and the log."""

from contextlib import AbstractContextManager
from typing import Any

from prefect.blocks.system import Secret

from bootjack.jobs.nightly.notify import Surroundings, surroundings


def within_prefect(log: Any) -> AbstractContextManager[Any]:
    return surroundings.set(Surroundings(log, _secret))


def _secret(name: str) -> str:
    block: Any = Secret.load(name)
    return block.get()
