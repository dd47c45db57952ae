"""The one way to reach a store's files, on a filesystem or in memory."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol

import pyarrow as pa
from pyarrow import fs

from bootjack.errors import InputError, redacted, safe_cause
from bootjack.locations import filesystem_of, is_remote


class Files(Protocol):
    def open(self, path: str) -> pa.NativeFile:
        """Raises FileNotFoundError if there is no such file."""

    def create(self, path: str) -> AbstractContextManager[pa.NativeFile]:
        """A file to write. Readers see all of it or none of it."""

    def names(self, folder: str) -> list[str]:
        """The files and folders directly inside `folder`."""


class FolderFiles:
    """A local folder, or a prefix in a bucket."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._filesystem, self._root = filesystem_of(location)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return FolderFiles, (self._location,)

    def open(self, path: str) -> pa.NativeFile:
        return self._filesystem.open_input_file(f"{self._root}/{path}")

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        write = self._uploaded if is_remote(self._location) else self._renamed
        with self._trying("write to"), write(f"{self._root}/{path}") as stream:
            yield stream

    def names(self, folder: str) -> list[str]:
        return sorted(info.base_name for info in self._listed(folder) if not info.base_name.startswith("."))

    def times(self, folder: str) -> dict[str, float]:
        """When each file in the folder was last written."""
        return {info.base_name: info.mtime_ns / 1e9 for info in self._listed(folder) if info.is_file}

    def sizes(self) -> dict[str, int]:
        """The bytes of every file, half-written ones too."""
        found = self._listed("", recursive=True)
        return {info.path.removeprefix(f"{self._root}/"): info.size for info in found if info.is_file}

    def delete(self, path: str, is_folder: bool = False) -> None:
        with self._trying("delete from"), suppress(FileNotFoundError):
            (self._filesystem.delete_dir if is_folder else self._filesystem.delete_file)(f"{self._root}/{path}")

    @contextmanager
    def _renamed(self, path: str) -> Iterator[pa.NativeFile]:
        folder = path.rpartition("/")[0]
        # The leading dot hides a half-written file from dataset readers.
        draft = f"{folder}/.{secrets.token_hex(8)}.tmp"
        try:
            self._filesystem.create_dir(folder)
            with self._filesystem.open_output_stream(draft, buffer_size=1 << 16) as stream:
                yield stream
            self._filesystem.move(draft, path)
        except BaseException:
            with suppress(OSError):
                self._filesystem.delete_file(draft)
            raise

    @contextmanager
    def _uploaded(self, path: str) -> Iterator[pa.NativeFile]:
        """An object appears whole when its stream closes, even after an error, so it is first made in memory."""
        draft = pa.BufferOutputStream()
        yield draft
        with self._filesystem.open_output_stream(path) as stream:
            stream.write(draft.getvalue())

    def _listed(self, folder: str, recursive: bool = False) -> list[fs.FileInfo]:
        selector = fs.FileSelector(f"{self._root}/{folder}".removesuffix("/"), True, recursive)
        with self._trying("read the store at"):
            return self._filesystem.get_file_info(selector)

    @contextmanager
    def _trying(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot {action} {self._location} ({redacted(str(error))}).") from safe_cause(error)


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
