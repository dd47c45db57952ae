"""What a table's columns hold, coarsely enough that a gap in a column of whole numbers changes nothing."""

from collections.abc import Mapping

import pandas as pd
from pandas.api import types

_NOTHING = "nothing"
_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "numbers"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "dates"),
    **dict.fromkeys(["string", "categorical"], "text"),
}


def column_kinds(table: pd.DataFrame) -> dict[str, str]:
    return {name: column_kind(column) if column.count() else _NOTHING for name, column in table.items()}


def column_kind(column: pd.Series) -> str:
    found = types.infer_dtype(column)
    return _KINDS.get(found, found)


def schema_changes(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    changes = [f"the column {name!r} is gone" for name in then if name not in now]
    changes += [f"the column {name!r} is new" for name in now if name not in then]
    return changes + [
        f"the column {name!r} held {kind} and now holds {now[name]}"
        for name, kind in then.items()
        if now.get(name, kind) != kind and _NOTHING not in (kind, now[name])
    ]
