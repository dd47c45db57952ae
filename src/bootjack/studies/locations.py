"""Where data and stores may be: a local path, or an s3:// address."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

lazy from pyarrow import ArrowException, fs

from bootjack.errors import InputError, one_line, safe_cause

_S3 = re.compile(r"s3://[\w.-]+(/[^?]*)?")


def is_remote(location: str) -> bool:
    return "://" in location


def absolute(location: str, folder: Path) -> str:
    """The same place from any working directory. A refused address is not repeated, as it may hold credentials."""
    if not is_remote(location):
        return str((folder / Path(location).expanduser()).resolve())
    if not location.startswith("s3://"):
        raise InputError(f"Use a local path or an s3:// address, not {location.split('://')[0]}://.")
    if not _S3.fullmatch(location):
        raise InputError(
            "Write an S3 address as s3://bucket/path; credentials and the server go in AWS_ACCESS_KEY_ID, "
            "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return location.rstrip("/")


def store_location(given: str | None) -> str:
    return absolute(given or os.environ.get("BOOTJACK_STORE") or ".bootjack", Path.cwd())


def filesystem_of(location: str) -> tuple[Any, str]:
    """The filesystem, and the location as a path in it."""

    if not is_remote(location):
        return fs.LocalFileSystem(), location
    try:
        return fs.FileSystem.from_uri(f"s3://{urlsplit(location).netloc}")[0], location.removeprefix("s3://")
    except (OSError, ArrowException) as error:
        raise InputError(f"Cannot reach {location} ({one_line(error)}).") from safe_cause(error)
