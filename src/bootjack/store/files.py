"""The one way to reach a store's files, on a filesystem or in memory."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol

import pyarrow as pa
from pyarrow import fs

from bootjack.errors import InputError


class Files(Protocol):
    def open(self, path: str) -> pa.NativeFile:
        """Raises FileNotFoundError if there is no such file."""

    def create(self, path: str) -> AbstractContextManager[pa.NativeFile]:
        """A file to write. Readers see all of it or none of it."""

    def names(self, folder: str) -> list[str]:
        """The files and folders directly inside `folder`."""


class FolderFiles:
    def __init__(self, root: str) -> None:
        self._root = root
        self._filesystem = fs.LocalFileSystem()

    def open(self, path: str) -> pa.NativeFile:
        return self._filesystem.open_input_file(f"{self._root}/{path}")

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        folder, _, name = f"{self._root}/{path}".rpartition("/")
        # The leading dot hides a half-written file from dataset readers.
        draft = f"{folder}/.{secrets.token_hex(8)}.tmp"
        try:
            self._filesystem.create_dir(folder)
            with self._filesystem.open_output_stream(draft, buffer_size=1 << 16) as stream:
                yield stream
            self._filesystem.move(draft, f"{folder}/{name}")
        except BaseException as error:
            with suppress(OSError):
                self._filesystem.delete_file(draft)
            if isinstance(error, OSError):
                raise InputError(f"Cannot write to {self._root} ({error}).") from error
            raise

    def names(self, folder: str) -> list[str]:
        selector = fs.FileSelector(f"{self._root}/{folder}", allow_not_found=True)
        try:
            found = self._filesystem.get_file_info(selector)
        except OSError as error:
            raise InputError(f"Cannot read the store at {self._root} ({error}).") from error
        return sorted(info.base_name for info in found if not info.base_name.startswith("."))


class MemoryFiles:
    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def open(self, path: str) -> pa.NativeFile:
        if path not in self._contents:
            raise FileNotFoundError(path)
        return pa.BufferReader(self._contents[path])

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        stream = pa.BufferOutputStream()
        yield stream
        self._contents[path] = stream.getvalue().to_pybytes()

    def names(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        inside = (path.removeprefix(prefix) for path in list(self._contents) if path.startswith(prefix))
        return sorted({path.split("/")[0] for path in inside})
