"""Naming a process so that others can tell whether it still runs."""

import hashlib
import socket
from functools import cache
from typing import NamedTuple

import psutil


@cache
def _machine() -> str:
    """Containers can share a host name, but not their first process."""
    names = f"{socket.gethostname()} {psutil.Process(min(psutil.pids())).create_time():.0f}"
    return hashlib.sha256(names.encode()).hexdigest()[:16]


class ProcessMark(NamedTuple):
    """All text, to be part of a file's name."""

    machine: str
    pid: str
    started: str

    @classmethod
    def own(cls) -> ProcessMark:
        process = psutil.Process()
        return cls(_machine(), str(process.pid), f"{process.create_time():.0f}")

    def is_alive(self) -> bool | None:
        """None for a process that cannot be seen from here."""
        if self.machine != _machine():
            return None
        try:
            process = psutil.Process(int(self.pid))
            return abs(process.create_time() - int(self.started)) < 2 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False
