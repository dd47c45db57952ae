"""Making a study mean the same in any working directory, and checking the places that it names."""

from pathlib import Path
from typing import Any

from bootjack.errors import InputError
from bootjack.locations import absolute, is_remote
from bootjack.study import S, is_import_path


def check_report_file(file: str) -> None:
    if Path(file).suffix.lower() not in (".html", ".htm") or is_remote(file):
        raise InputError(f"The report must be a local file that ends in .html, not {Path(file).name!r}.")


def anchored(study: S, folder: Path) -> S:
    """The study with every path made absolute, so that it means the same in any working directory."""
    for key in ("out", "report"):
        if is_remote(getattr(study, key, None) or ""):
            raise InputError(f"{key} must be a local file, not an address.")
    if study.report is not None:
        check_report_file(study.report)
    if study.group is not None and study.no_group:
        raise InputError("Give either a group or no_group, not both.")
    if "@" in (study.dask or ""):
        raise InputError("Write the Dask address as tcp://host:port; credentials go in Dask's own configuration.")
    folders = [absolute(path, folder) for path in [*study.python_path, "."]]
    changes: dict[str, Any] = {"python_path": list(dict.fromkeys(folders))}
    for key in ("data", "new", "out", "report", "store"):
        if isinstance(path := getattr(study, key, None), str) and not (key in ("data", "new") and is_import_path(path)):
            changes[key] = absolute(path, folder)
    return study.model_copy(update=changes)
