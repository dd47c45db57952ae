"""A checksum of what Parquet's page checksums leave out: column names, the number of rows, and metadata."""

import pyarrow as pa

from bootjack.digest import digest

_KEY = b"seal"  # as format 1 names it


def with_checksum(table: pa.Table, metadata: dict[str, str]) -> pa.Table:
    """The table, with `metadata` and the checksum added to its own."""
    table = table.replace_schema_metadata((table.schema.metadata or {}) | metadata)
    return table.replace_schema_metadata(table.schema.metadata | {_KEY: _checksum(table)})


def has_checksum(schema: pa.Schema) -> bool:
    return _KEY in (schema.metadata or {})


def verify_checksum(table: pa.Table) -> None:
    if (table.schema.metadata or {}).get(_KEY) != _checksum(table):
        raise ValueError("the file's footer does not match its checksum")


def _checksum(table: pa.Table) -> bytes:
    metadata = sorted(item for item in (table.schema.metadata or {}).items() if item[0] != _KEY)
    return digest(table.column_names, table.num_rows, metadata).encode()
