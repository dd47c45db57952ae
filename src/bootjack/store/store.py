"""A store: its format version, and checked reads and writes of Parquet and JSON."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bootjack.errors import InputError
from bootjack.store.files import AccessError, FolderFiles, MemoryFiles
from bootjack.store.leases import Leases
from bootjack.studies.locations import absolute, is_remote

FORMAT = 1
_MARKER = "store.json"


class DamagedError(InputError):
    """A file of the store is missing, cut short or fails its checksum."""


class Store(AbstractContextManager["Store"]):
    """Nothing is created until the first write. A location of None keeps everything in memory.

    A job uses its store in a `with` block, which ends its leases.
    """

    def __init__(self, location: str | None) -> None:
        self.location = None if location is None else absolute(location, Path.cwd())
        self.files: MemoryFiles | FolderFiles = MemoryFiles() if self.location is None else FolderFiles(self.location)
        self.exists = False
        with suppress(FileNotFoundError):
            self._check_format(self.files.read(_MARKER))
            self.exists = True

    def _check_format(self, marker: bytes) -> None:
        found = None
        with suppress(ValueError, LookupError, TypeError):
            found = json.loads(marker)["format"]
        if not isinstance(found, int):
            raise InputError(
                f"{self.location}/{_MARKER} is not bootjack's, which holds {json.dumps({'format': FORMAT})}; "
                "choose another folder for the store."
            )
        if found != FORMAT:
            raise InputError(f"The store at {self.location} has format {found}; upgrade bootjack to read it.")

    def __exit__(self, *_: object) -> None:
        if (leases := vars(self).pop("leases", None)) is not None:
            leases.release()

    @cached_property
    def leases(self) -> Leases:
        assert isinstance(self.files, FolderFiles)
        return Leases(self.files, self.write_text)

    def hold(self, runs: Sequence[str] = ()) -> None:
        """Call before relying on an artefact that other runs share, and again once the job's runs are on record."""
        if self.location is not None:
            self.leases.hold(runs)

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        if not self.exists:
            self.exists = True
            if not self.files.names(""):  # the folder holds nothing of the user's
                self.write_text(".gitignore", "*\n")  # snapshots are copies of the user's data
            self.write_text(_MARKER, json.dumps({"format": FORMAT}))
        with self.files.create(path) as stream:
            yield stream

    def write_text(self, path: str, text: str) -> None:
        with self.create(path) as stream:
            stream.write(text.encode())

    def read_text(self, path: str) -> str:
        with self.checking(path):
            return self.files.read(path).decode()

    @contextmanager
    def parquet_writer(self, path: str, schema: pa.Schema, **options: Any) -> Iterator[pq.ParquetWriter]:
        with (
            self.create(path) as stream,
            pq.ParquetWriter(stream, schema, write_page_checksum=True, **options) as writer,
        ):
            yield writer

    def write_table(self, path: str, table: pa.Table, **options: Any) -> None:
        if isinstance(self.files, MemoryFiles):
            self.files.tables[path] = table
            return
        # Floats seldom repeat, and trying a dictionary on them takes most of the time.
        repetitive = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
        with self.parquet_writer(path, table.schema, **{"use_dictionary": repetitive} | options) as writer:
            writer.write_table(table)

    @contextmanager
    def parquet_reader(self, path: str, footer: pq.FileMetaData | None = None) -> Iterator[pq.ParquetFile]:
        with self.checking(path), self.files.open(path) as file:
            in_few_requests = is_remote(self.location or "")
            try:
                yield pq.ParquetFile(file, metadata=footer, page_checksum_verification=True, pre_buffer=in_few_requests)
            except OSError:
                self.files.read(path)  # Arrow has one error for bad bytes and for bytes that it was refused
                raise

    def read_table(self, path: str) -> pa.Table:
        if isinstance(self.files, MemoryFiles) and path in self.files.tables:
            return self.files.tables[path]
        with self.parquet_reader(path) as reader:
            return reader.read(use_threads=reader.metadata.num_rows > 100_000)

    @contextmanager
    def checking(self, path: str) -> Iterator[None]:
        """Reports a failure to find or make sense of `path` as damage."""
        try:
            yield
        except AccessError:
            raise
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise DamagedError(
                f"{self.location}/{path} is missing or damaged; evaluate the study again to restore it."
            ) from error
