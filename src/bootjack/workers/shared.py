"""Changes to the whole process that several threads need at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


def shared[T](change: Callable[[], AbstractContextManager[T]]) -> Callable[[], AbstractContextManager[T]]:
    """The first thread to enter makes the change, and the last to leave undoes it."""
    lock, undo, holders = threading.Lock(), ExitStack(), list[T]()

    @contextmanager
    def held() -> Iterator[T]:
        with lock:
            holders.append(holders[0] if holders else undo.enter_context(change()))
        try:
            yield holders[0]
        finally:
            with lock:
                holders.pop()
                if not holders:
                    undo.close()

    return held
