"""Writing a local file so that readers see all of it or none of it, and no one new can read it."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from bootjack.errors import InputError

DRAFT = r"\.[0-9a-f]{16}\.tmp"  # the leading dot hides a half-written file from dataset readers


@contextmanager
def store_file(root: Path, path: str) -> Iterator[pa.NativeFile]:
    """A new `root` is its owner's alone. All that is made in a root is as open as the root is, whatever the umask."""
    root.mkdir(0o700, parents=True, exist_ok=True)
    like = root.stat()

    def follow(made: Path, bits: int) -> None:
        with suppress(OSError):  # we are not in the group, or the filesystem has no owners
            os.chown(made, -1, like.st_gid)
        with suppress(OSError):
            made.chmod(like.st_mode & bits)

    for folder in reversed(Path(path).parents[:-1]):
        with suppress(FileExistsError):
            (root / folder).mkdir(0o700)
            follow(root / folder, 0o7777)
    with _renamed(root / path, 0o600, lambda draft: follow(draft, 0o664)) as stream:
        yield stream


@contextmanager
def output_file(path: Path) -> Iterator[pa.NativeFile]:
    """A file that the user named. A link is written through, and what is replaced keeps its owner and permissions."""
    try:
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            old = target.stat()
        except FileNotFoundError:
            old = None
        if old is not None and not stat.S_ISREG(old.st_mode):
            raise InputError(f"Cannot write to {path}, which is not a regular file.")
        mode = 0o666 if old is None else old.st_mode & 0o600
        with _renamed(target, mode, lambda draft: None if old is None else _inherit(draft, target, old)) as stream:
            yield stream
    except OSError as error:
        raise InputError(f"Cannot write to {path} ({error.strerror or error}).") from error


def check_writable(path: Path) -> None:
    """So that no fit is made for a file that cannot be written. It leaves nothing behind."""
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write to {path}, which is not a regular file.")
        tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())).close()
    except OSError as error:
        raise InputError(f"Cannot write to {path} ({error.strerror or error}).") from error


def _inherit(draft: Path, target: Path, old: os.stat_result) -> None:
    for owners in [(-1, old.st_gid), (old.st_uid, -1)]:
        with suppress(OSError):
            os.chown(draft, *owners)
    with suppress(OSError):  # a filesystem with no permissions
        if draft.stat().st_gid == old.st_gid:
            shutil.copystat(target, draft)  # with any access control list
        else:
            draft.chmod(old.st_mode & 0o707)  # the group's rights were given to another group


@contextmanager
def _renamed(target: Path, mode: int, permit: Callable[[Path], None]) -> Iterator[pa.NativeFile]:
    """The draft is created with `mode`, and `permit` widens that before anything is written."""
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        file = pa.OSFile(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w")
        with pa.BufferedOutputStream(file, 1 << 16) as stream:
            permit(draft)
            yield stream
        draft.replace(target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
