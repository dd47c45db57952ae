"""Leases: small files by which the jobs on one store keep out of each other's way.

Whoever wants one writes it first and looks for rivals after, so of two rivals at least one sees the other.
That needs no lock, which an object store lacks. The holder is in the file's name, so a full disk can be pruned.
"""

import random
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from bootjack.digest import digest
from bootjack.errors import InputError
from bootjack.store.files import FolderFiles
from bootjack.store.process_mark import ProcessMark

JOB, PRUNE = "job", "prune"
_RENEWAL_SECONDS, _LIFE_SECONDS = 20, 180


class Leases:
    """Those of one job."""

    def __init__(self, files: FolderFiles, write: Callable[[str, str], None]) -> None:
        self._files, self._write = files, write
        self._token, self._holder = secrets.token_hex(8), ProcessMark.own()
        self._held: dict[str, list[str]] = {}  # kind -> runs
        self._lock, self._released = threading.RLock(), threading.Event()
        self._renewer: threading.Thread | None = None

    def hold(self, runs: Sequence[str] = ()) -> None:
        """Keeps `prune` from all the store's artefacts or, once they are named, from what `runs` need."""
        if JOB not in self._held:
            self.take_turn(JOB, rival=PRUNE)
        if runs:
            self._put(JOB, list(runs))

    def take_turn(self, kind: str, give_up: Callable[[], bool] = lambda: False, rival: str | None = None) -> bool:
        """Waits until no one else holds `rival`, by default `kind` itself. False if `give_up` ended the wait."""
        while True:
            self._put(kind, [])
            if not self.others(rival or kind):
                return True
            self.drop(kind)
            if give_up():
                return False
            time.sleep(random.SystemRandom().uniform(0.2, 1.5))  # so that two who met do not meet again

    def others(self, kind: str) -> list[str]:
        """The files of the live leases of this kind that others hold. Dead ones are cleared away."""
        live, times = [], self._files.times("leases")
        # Our own lease tells the time by the store's clock, which ours may be far from.
        now = max((renewed for name, renewed in times.items() if self._token in name), default=0)
        for name, renewed in times.items():
            if name.startswith(digest(kind)) and self._token not in name:
                alive = ProcessMark(*name.split("-")[2:]).is_alive()
                if now - renewed < _LIFE_SECONDS if alive is None else alive:
                    live.append(f"leases/{name}")
                else:
                    self._files.delete(f"leases/{name}")
        return live

    def running(self) -> set[str] | None:
        """The runs of other jobs; None while some job has yet to name its own."""
        runs = set()
        for path in self.others(JOB):
            with suppress(FileNotFoundError):  # it may have ended meanwhile
                if not (named := self._files.read(path).decode().split()):
                    return None
                runs |= set(named)
        return runs

    def drop(self, kind: str) -> None:
        with self._lock, suppress(InputError):  # what cannot be deleted runs out
            if self._held.pop(kind, None) is not None:
                self._files.delete(self._path(kind))

    def release(self) -> None:
        self._released.set()
        for kind in list(self._held):
            self.drop(kind)

    def _put(self, kind: str, runs: list[str]) -> None:
        with self._lock:
            self._held[kind] = runs
            self._write(self._path(kind), "\n".join(runs))
            if self._renewer is None:
                self._renewer = threading.Thread(target=self._renew, daemon=True)
                self._renewer.start()

    def _renew(self) -> None:
        while not self._released.wait(_RENEWAL_SECONDS):
            with self._lock, suppress(InputError):
                for kind, runs in list(self._held.items()):
                    self._put(kind, runs)

    def _path(self, kind: str) -> str:
        return "leases/" + "-".join([digest(kind), self._token, *self._holder])
