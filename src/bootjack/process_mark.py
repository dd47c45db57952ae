"""Naming a process so that others can tell whether it still runs."""

import socket
from functools import cache
from typing import Self

import psutil
from pydantic import BaseModel


@cache
def _machine() -> str:
    """Containers can share a host name, but not their first process."""
    return f"{socket.gethostname()} {psutil.Process(min(psutil.pids())).create_time():.0f}"


class ProcessMark(BaseModel):
    machine: str
    pid: int
    started: float

    @classmethod
    def own(cls) -> Self:
        process = psutil.Process()
        return cls(machine=_machine(), pid=process.pid, started=process.create_time())

    def is_alive(self) -> bool | None:
        """None for a process that cannot be seen from here."""
        if self.machine != _machine():
            return None
        try:
            process = psutil.Process(self.pid)
            return abs(process.create_time() - self.started) < 2 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False
