"""YAML 1.2, in which `no` is text and 1e-3 is a number."""

import io
from typing import Any

from ruamel.yaml import YAML, YAMLError

# What reading can raise: a date such as 2020-13-45 gives a ValueError.
UNREADABLE = (YAMLError, ValueError)


def from_yaml(text: str | bytes) -> Any:
    return YAML(typ="safe", pure=True).load(text)


def to_yaml(value: Any) -> str | None:
    """None for a value that is not plain data."""
    text, writer = io.StringIO(), YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    try:
        writer.dump(value, text)
    except YAMLError:
        return None
    return text.getvalue()
