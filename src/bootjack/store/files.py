"""The one way to reach a store's files, on a filesystem or in memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from bootjack.errors import InputError, redacted, safe_cause
from bootjack.store.local import store_file
from bootjack.studies.locations import filesystem_of, is_remote


class AccessError(InputError):
    """The store is out of reach, which says nothing about what it holds."""


class FolderFiles:
    """A local folder, or a prefix in a bucket."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._filesystem, self._root = filesystem_of(location)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return FolderFiles, (self._location,)

    def open(self, path: str) -> pa.NativeFile:
        """Like `read`, raises FileNotFoundError if there is no such file."""
        with self._trying("read", path, passing=FileNotFoundError):
            return self._filesystem.open_input_file(f"{self._root}/{path}")

    def read(self, path: str) -> bytes:
        with self._trying("read", path, passing=FileNotFoundError), self.open(path) as file:
            return file.read()

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        """A file to write. Readers see all of it or none of it."""
        file = self._uploaded(path) if is_remote(self._location) else store_file(Path(self._root), path)
        with self._trying("write to"), file as stream:
            yield stream

    def names(self, folder: str) -> list[str]:
        """The files and folders directly inside `folder`."""
        if is_remote(self._location):
            return sorted(info.base_name for info in self._listed(folder))
        with self._trying("read the store at"), suppress(FileNotFoundError, NotADirectoryError):
            return sorted(os.listdir(Path(self._root, folder)))  # noqa: PTH208  Arrow would look at every file
        return []

    def times(self, folder: str) -> dict[str, float]:
        """When each file in the folder was last written, by the clock of the server that holds it."""
        return {info.base_name: info.mtime_ns / 1e9 for info in self._listed(folder) if info.is_file}

    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes of every file under the folder, half-written ones too."""
        found = self._listed(folder, recursive=True)
        return {info.path.removeprefix(f"{self._root}/"): info.size for info in found if info.is_file}

    def delete(self, path: str) -> None:
        with self._trying("delete", path), suppress(FileNotFoundError):
            self._filesystem.delete_file(f"{self._root}/{path}")

    def delete_if_empty(self, folder: str) -> None:
        if not self._listed(folder):
            with suppress(OSError):  # it is gone already, or is a link
                self._filesystem.delete_dir(f"{self._root}/{folder}")

    @contextmanager
    def _uploaded(self, path: str) -> Iterator[pa.NativeFile]:
        """An object appears whole when its stream closes, even after an error, so it is first made in memory."""
        draft = pa.BufferOutputStream()
        yield draft
        with self._filesystem.open_output_stream(f"{self._root}/{path}") as stream:
            stream.write(draft.getvalue())

    def _listed(self, folder: str, recursive: bool = False) -> list[fs.FileInfo]:
        selector = fs.FileSelector(f"{self._root}/{folder}".removesuffix("/"), True, recursive)
        with self._trying("read the store at"), suppress(NotADirectoryError):
            return self._filesystem.get_file_info(selector)
        return []

    @contextmanager
    def _trying(self, action: str, path: str = "", passing: type[OSError] | tuple[()] = ()) -> Iterator[None]:
        try:
            yield
        except passing:
            raise
        except OSError as error:
            place = f"{self._location}/{path}".removesuffix("/")
            raise AccessError(f"Cannot {action} {place} ({redacted(str(error))}).") from safe_cause(error)


class MemoryFiles:
    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self.tables: dict[str, pa.Table] = {}  # encoding and decoding one would cost as much as a quick fit

    def open(self, path: str) -> pa.NativeFile:
        return pa.BufferReader(self.read(path))

    def read(self, path: str) -> bytes:
        if path not in self._contents:
            raise FileNotFoundError(path)
        return self._contents[path]

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        stream = pa.BufferOutputStream()
        yield stream
        self._contents[path] = stream.getvalue().to_pybytes()

    def names(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        inside = (path.removeprefix(prefix) for path in [*self._contents, *self.tables] if path.startswith(prefix))
        return sorted({path.split("/")[0] for path in inside})
