"""Getting the table that a study names."""

import inspect
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from bootjack.errors import InputError, one_line, safe_cause, unknown
from bootjack.importing import import_object
from bootjack.locations import filesystem_of, is_remote
from bootjack.study import GENERATED_TARGET, BaseStudy, Generator, is_import_path


def read_table(data: str | Generator, study: BaseStudy, as_text: Mapping[str, set[str]] | None = None) -> pd.DataFrame:
    """In a delimited file, the columns `as_text` stay text even where they look like numbers."""
    if isinstance(data, Generator):
        table, source = _generate(data, study.seed), str(data.generator)
    elif is_import_path(data):
        table, source = _call_loader(data, study.python_path), data
    elif is_remote(data):
        table, source = _read_remote(data, as_text), data
    else:
        table, source = _read_file(Path(data), as_text), data
    if table.empty:
        raise InputError(f"The table from {source} has no rows.")
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns of {source} are both named {name!r}; rename one.")
    return table


def _read_remote(address: str, as_text: Mapping[str, set[str]] | None) -> pd.DataFrame:
    filesystem, path = filesystem_of(address)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, Path(path).name)
        try:
            found = filesystem.get_file_info(path)
            if found.type != fs.FileType.NotFound:
                if not found.is_file:
                    copy.mkdir()
                fs.copy_files(path, str(copy), filesystem, fs.LocalFileSystem())
        except OSError as error:
            raise InputError(f"Cannot read {address} ({one_line(error)}).") from safe_cause(error)
        try:
            return _read_file(copy, as_text)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), address)) from None


def _read_file(path: Path, as_text: Mapping[str, set[str]] | None) -> pd.DataFrame:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in {".xlsx", ".xls", ".ods", ".json", ".zip"}:
        raise InputError(f"{path} is a {suffix} file; save the table as CSV or Parquet.")
    if path.is_dir() or suffix in {".parquet", ".pq"}:
        try:
            return pq.read_table(path, partitioning="hive" if path.is_dir() else None).to_pandas()
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot read {path} as Parquet ({one_line(error, 200)}).") from error
    from bootjack.tables.delimited import read_delimited  # DuckDB is slow to import

    return read_delimited(path, as_text)


def _call_loader(path: str, folders: list[str]) -> pd.DataFrame:
    loader = import_object(path, folders)
    try:
        table = loader()
    except Exception as error:
        raise InputError(f"The loader {path} failed ({one_line(error)}).") from safe_cause(error)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The loader {path} must return a pandas DataFrame, not {type(table).__name__}.")
    return table


def _generate(spec: Generator, seed: int) -> pd.DataFrame:
    from sklearn import datasets

    function = getattr(datasets, spec.generator)
    known = [name for name in inspect.signature(function).parameters if name not in {"coef", "return_X_y"}]
    for name in spec.params:
        if name not in known:
            raise unknown(f"{spec.generator} parameter", name, known)
    try:
        X, y = function(**{"random_state": seed, **spec.params})
        return pd.DataFrame(X).add_prefix("x").assign(**{GENERATED_TARGET: y})
    except (TypeError, ValueError) as error:
        raise InputError(f"{spec.generator} cannot make a table with these parameters ({one_line(error)}).") from error
