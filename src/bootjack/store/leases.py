"""Leases: small files by which the jobs on one store keep out of each other's way.

Whoever wants one writes it first and looks for rivals after, so of two rivals at least one sees the other.
That needs no lock, which an object store lacks.
"""

import random
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from pydantic import BaseModel

from bootjack.digest import digest
from bootjack.errors import InputError
from bootjack.process_mark import ProcessMark
from bootjack.store.files import FolderFiles

JOB, PRUNE = "job", "prune"
_RENEWAL_SECONDS, _LIFE_SECONDS = 20, 180


class Lease(BaseModel):
    holder: ProcessMark
    renewed: float
    runs: list[str]  # empty while a job is still finding out what it needs

    def is_live(self) -> bool:
        alive = self.holder.is_alive()
        return time.time() - self.renewed < _LIFE_SECONDS if alive is None else alive


class Leases:
    """Those of one job."""

    def __init__(self, files: FolderFiles, write: Callable[[str, str], None]) -> None:
        self._files, self._write = files, write
        self._token = secrets.token_hex(8)
        self._held: dict[str, list[str]] = {}  # kind -> runs
        self._lock, self._released = threading.RLock(), threading.Event()
        self._renewer: threading.Thread | None = None

    def hold(self, runs: Sequence[str] = ()) -> None:
        """Keeps `prune` from all the store's artefacts or, once they are named, from what `runs` need."""
        if JOB not in self._held:
            self._take(JOB, PRUNE, lambda: False)
        if runs:
            self._put(JOB, list(runs))

    def take_turn(self, kind: str, give_up: Callable[[], bool] = lambda: False) -> bool:
        """Waits until no one else holds `kind`. False if `give_up` ended the wait."""
        return self._take(kind, kind, give_up)

    def others(self, kind: str) -> list[Lease]:
        """The live leases of this kind that others hold. Dead ones are cleared away."""
        live = []
        for name in self._files.names("leases"):
            if name.startswith(digest(kind)) and self._token not in name:
                try:
                    with self._files.open(f"leases/{name}") as file:
                        lease = Lease.model_validate_json(file.read())
                except (FileNotFoundError, ValueError):  # let go meanwhile, or cut short by a power failure
                    lease = None
                if lease is not None and lease.is_live():
                    live.append(lease)
                elif lease is not None:
                    self._files.delete(f"leases/{name}")
        return live

    def drop(self, kind: str) -> None:
        with self._lock, suppress(InputError):  # what cannot be deleted runs out
            if self._held.pop(kind, None) is not None:
                self._files.delete(self._path(kind))

    def release(self) -> None:
        self._released.set()
        for kind in list(self._held):
            self.drop(kind)

    def _take(self, kind: str, rival: str, give_up: Callable[[], bool]) -> bool:
        while True:
            self._put(kind, [])
            if not self.others(rival):
                return True
            self.drop(kind)
            if give_up():
                return False
            time.sleep(random.SystemRandom().uniform(0.2, 1.5))  # so that two who met do not meet again

    def _put(self, kind: str, runs: list[str]) -> None:
        with self._lock:
            self._held[kind] = runs
            lease = Lease(holder=ProcessMark.own(), renewed=time.time(), runs=runs)
            self._write(self._path(kind), lease.model_dump_json())
            if self._renewer is None:
                self._renewer = threading.Thread(target=self._renew, daemon=True)
                self._renewer.start()

    def _renew(self) -> None:
        while not self._released.wait(_RENEWAL_SECONDS):
            with self._lock, suppress(InputError):
                for kind, runs in list(self._held.items()):
                    self._put(kind, runs)

    def _path(self, kind: str) -> str:
        return f"leases/{digest(kind)}-{self._token}.json"
