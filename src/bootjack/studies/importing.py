"""Finding a user's model, loader or metric by its import path."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import invalidate_caches
from typing import Any

from bootjack.errors import InputError, one_line, safe_cause


def look_in(folders: Sequence[str]) -> None:
    """The folders stay on the path: a module may import its neighbours later, inside a fit."""
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    invalidate_caches()


def import_object(path: str, folders: Sequence[str]) -> Any:
    """The object at package.module:name, looked for in `folders` first."""
    look_in(folders)
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {path!r} ({one_line(error)}).") from safe_cause(error)


def is_import_path(text: str) -> bool:
    """Whether `text` has the form package.module:name."""
    module, colon, name = text.partition(":")
    return bool(colon) and all(part.isidentifier() for part in [*module.split("."), *name.split(".")])
