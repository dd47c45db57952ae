"""How a message names an option: as it is written wherever the user is."""

import shlex
from contextvars import ContextVar
from typing import Literal

# A flag of the command, a keyword in Python, a field of Prefect's form, or a key of a study file.
spelling: ContextVar[Literal["flag", "keyword", "field", "key"]] = ContextVar("spelling", default="flag")

_KEYWORDS = frozendict(group="groups", weight="weights", time="times")


def option(key: str, value: object = None) -> str:
    """`key` is a study's. It reads as a noun, as in "name it with ..." or "give ..."."""
    match spelling.get():
        case "flag":
            return f"--{key.replace('_', '-')}" + ("" if value is None else f" {shlex.quote(str(value))}")
        case "field":
            field = f"the field {key.replace('_', ' ').title()}"
            return field if value is None else f"{value!r} in {field}"
        case "key":
            return f"the key {key}" if value is None else f"`{key}: {value}`"
    if (negated := key.removeprefix("no_")) != key:
        return f"{_KEYWORDS.get(negated, negated)}=False"
    keyword = _KEYWORDS.get(key, key)
    return f"the keyword {keyword}" if value is None else f"{keyword}={value!r}"


def set_reference() -> str:
    """A night's one option that is not in its study file."""
    return "the field Set Reference" if spelling.get() in ("field", "key") else "--set-reference"
