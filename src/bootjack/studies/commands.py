"""Finding a command's own code by its name, so that nothing else need list the commands."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from bootjack.errors import unknown

_HOME = "bootjack.jobs"


@cache
def command_names() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(import_module(_HOME).__path__)]


def command_named(name: str) -> Any:
    """Its package. `bootjack.jobs` says what that has."""
    if name not in command_names():
        raise unknown("command", name, command_names())
    return import_module(f"{_HOME}.{name}")
