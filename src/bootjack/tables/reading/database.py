"""Reading a table from a database. Its address stays in the environment, and out of every message."""

import os
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import sqlalchemy

from bootjack.errors import InputError, one_line
from bootjack.limits import check_size
from bootjack.studies.study import Query

_CHUNK_ROWS = 100_000


def queried(query: Query) -> pa.Table:
    if not (address := os.environ.get(query.env)):
        raise InputError(f"Set the environment variable {query.env} to the database's address, as SQLAlchemy takes it.")
    try:
        return _fetched(query.sql, address)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"Install the database's driver, {error.name}; the extra postgres has psycopg.") from None
    except Exception as error:
        cause = one_line(getattr(error, "orig", None) or error, 300).replace(address, "***")
        with suppress(sqlalchemy.exc.ArgumentError, ValueError):
            cause = cause.replace(password, "***") if (password := sqlalchemy.make_url(address).password) else cause
        raise InputError(f"The query on the database in {query.env} failed ({cause}).") from None


def _fetched(sql: str, address: str) -> pa.Table:
    """It only reads. The statement goes to the driver as it is, so a colon or a percent sign is only text."""
    chunks, rows = [], 0
    options = {"no_parameters": True, "stream_results": True, "postgresql_readonly": True}
    with sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool, execution_options=options).connect() as link:
        if link.dialect.name == "sqlite":
            link.exec_driver_sql("PRAGMA query_only = ON")  # its driver commits some statements unasked
        result = link.exec_driver_sql(sql)
        names = list(result.keys())
        while chunk := result.fetchmany(_CHUNK_ROWS):
            check_size(rows := rows + len(chunk), len(names))
            chunks.append(pd.DataFrame.from_records(chunk, coerce_float=True))
    table = pd.concat(chunks or [pd.DataFrame(columns=range(len(names)))], ignore_index=True).infer_objects()
    return pa.table([_as_array(column) for _, column in table.items()], names=names)


def _as_array(column: pd.Series) -> pa.Array:
    """A UUID, or one of SQLite's columns of mixed types, becomes text."""
    is_mixed = pd.api.types.infer_dtype(column).startswith("mixed")
    return pa.array(column.astype("str") if is_mixed else column, from_pandas=True)
