"""Getting the table that a study names."""

import inspect
import tempfile
from pathlib import Path

import pandas as pd
from pyarrow import fs
lazy from sklearn import datasets

from bootjack.errors import InputError, one_line, safe_cause, unknown
from bootjack.limits import check_size
from bootjack.options import option
from bootjack.studies.importing import import_object, is_import_path
from bootjack.studies.locations import filesystem_of, is_remote
from bootjack.studies.study import GENERATED_TARGET, BaseStudy, Generator, Query
from bootjack.tables.formats import TableFormat
from bootjack.tables.reading.files import Table, read_file, typed_table
lazy from bootjack.tables.reading.database import queried


def read_table(data: str | Generator | Query, study: BaseStudy, pinned: TableFormat | None = None) -> Table:
    """New rows are read with the `pinned` format of the training table."""
    if isinstance(data, Generator):
        found = Table(_generate(data, study.seed), [], TableFormat())
    elif isinstance(data, Query):
        found = typed_table(queried(data), study, pinned)
    elif is_import_path(data):
        found = Table(_call_loader(data, study.python_path), [], TableFormat())
    else:
        found = _read_remote(data, study, pinned) if is_remote(data) else read_file(Path(data), study, pinned)
    return found._replace(frame=checked_table(found.frame, str(data)))


def checked_table(table: pd.DataFrame, source: str) -> pd.DataFrame:
    if table.empty:
        raise InputError(f"The table from {source} has no rows.")
    check_size(*table.shape)
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns of {source} are both named {name!r}; rename one, or use {option('header')}.")
    return table


def _read_remote(address: str, study: BaseStudy, pinned: TableFormat | None) -> Table:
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
            return read_file(copy, study, pinned)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), address)) from None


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
    function = getattr(datasets, spec.generator)
    known = [name for name in inspect.signature(function).parameters if name not in {"coef", "return_X_y"}]
    for name in spec.params:
        if name not in known:
            raise unknown(f"{spec.generator} parameter", name, known)
    sizes = [spec.params.get("n_samples", 100), spec.params.get("n_features", 20)]
    if all(isinstance(size, int) for size in sizes):
        check_size(*sizes)
    try:
        X, y = function(**{"random_state": seed, **spec.params})
        return pd.DataFrame(X).add_prefix("x").assign(**{GENERATED_TARGET: y})
    except (TypeError, ValueError) as error:
        raise InputError(f"{spec.generator} cannot make a table with these parameters ({one_line(error)}).") from error
