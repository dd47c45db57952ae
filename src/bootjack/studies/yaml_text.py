"""YAML 1.2, in which `no` is text and 1e-3 is a number."""

import io
from itertools import chain
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.nodes import CollectionNode, MappingNode

from bootjack.errors import InputError
from bootjack.limits import MAX_YAML_DEPTH, MAX_YAML_SIZE

# What reading can raise: a date such as 2020-13-45 gives a ValueError.
UNREADABLE = (YAMLError, ValueError)
_TOO_LONG = f"it is past the limit of {MAX_YAML_SIZE:,} characters, with any aliases written out"
_TOO_DEEP = f"it is nested past the limit of {MAX_YAML_DEPTH} levels"


class TooLargeError(ValueError):
    """The message completes a sentence about the text."""


def from_yaml(text: str | bytes) -> Any:
    if len(text) > MAX_YAML_SIZE:
        raise TooLargeError(_TOO_LONG)
    reader = YAML(typ="safe", pure=True)
    reader.max_depth = MAX_YAML_DEPTH
    try:
        root = reader.compose(text)
    except MaxDepthExceededError:
        raise TooLargeError(_TOO_DEEP) from None
    # An alias repeats its value, so a few lines can stand for billions of values, or hold themselves.
    pending, size = [(root, 1)] if root else [], 0
    while pending:
        node, depth = pending.pop()
        if (size := size + len(node.value)) > MAX_YAML_SIZE or depth > MAX_YAML_DEPTH:
            raise TooLargeError(_TOO_LONG if size > MAX_YAML_SIZE else _TOO_DEEP)
        if isinstance(node, CollectionNode):
            children = chain(*node.value) if isinstance(node, MappingNode) else node.value
            pending += [(child, depth + 1) for child in children]
    return reader.constructor.construct_document(root) if root else None


def to_yaml(value: Any) -> str | None:
    """None for a value that is not plain data."""
    text, writer = io.StringIO(), YAML(typ="safe", pure=True)
    writer.width = 1000
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    try:
        writer.dump(value, text)
    except YAMLError:
        return None
    return text.getvalue()


def none_as_null(value: Any) -> Any:
    """YAML takes Python's None for text."""
    return None if isinstance(value, str) and value == "None" else value


def parameter(text: str) -> tuple[str, Any]:
    """From KEY=VALUE."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name:
        raise InputError(f"--param takes KEY=VALUE, not {text!r}.")
    try:
        return name, None if value == "None" else from_yaml(value)
    except TooLargeError as error:
        raise InputError(f"Cannot read the value of --param {name}: {error}.") from None
    except UNREADABLE:
        raise InputError(f"Cannot read the value in --param {text}; quote it if it is text.") from None


def parameter_values(flag: str, text: str) -> tuple[str, Any]:
    """From KEY=A,B,C, where a value may itself be a list or a mapping; or from KEY=LOW..HIGH, which stays text."""
    name, equals, values = (part.strip() for part in text.partition("="))
    if not (name and equals and values):
        raise InputError(f"--{flag} takes KEY=A,B,C, not {text!r}.")
    if ".." in values and "," not in values:
        return name, values
    found = parameter(f"{name}=[{values}]")[1]
    return name, list(map(none_as_null, found))
