"""Making a study mean the same in any working directory, and checking the places that it names."""

from pathlib import Path
from typing import Any

from bootjack.errors import InputError
from bootjack.studies.importing import is_import_path
from bootjack.studies.locations import absolute, is_remote
from bootjack.studies.study import BaseStudy


def check_report_file(file: str) -> None:
    if Path(file).suffix.lower() not in (".html", ".htm") or is_remote(file):
        raise InputError(f"The report must be a local file that ends in .html, not {Path(file).name!r}.")


def anchored[S: BaseStudy](study: S, folder: Path) -> S:
    """The study with every path made absolute, so that it means the same in any working directory."""
    for key in study.output_keys:
        if is_remote(getattr(study, key) or ""):
            raise InputError(f"{key} must be a local file, not an address.")
    if study.report is not None:
        check_report_file(study.report)
    if study.group is not None and study.no_group:
        raise InputError("Give either a group or no_group, not both.")
    if "@" in (study.dask or ""):
        raise InputError("Write the Dask address as tcp://host:port; credentials go in Dask's own configuration.")
    folders = [absolute(path, folder) for path in [*study.python_path, "."]]
    changes: dict[str, Any] = {"python_path": list(dict.fromkeys(folders))}
    for key in (*study.source_keys, *study.output_keys, "store"):
        if isinstance(path := getattr(study, key), str) and not (key in study.source_keys and is_import_path(path)):
            changes[key] = absolute(path, folder)
    return study.model_copy(update=changes).with_paths(lambda path: path if is_remote(path) else absolute(path, folder))
