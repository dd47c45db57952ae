"""How a table is written. The training table's format is pinned for new rows, and can be kept as JSON."""

from typing import Literal

import pandas as pd
from pandas.api import types
from pydantic import BaseModel

from bootjack.tables.names import alike_names
from bootjack.tables.schema import column_kind

Role = Literal["decimal", "thousands"]


class ColumnFormat(BaseModel, frozen=True):
    """None is what the table did not show."""

    kind: str | None = None  # numbers, dates, text, boolean ...
    labels: tuple[str, ...] = ()
    float_type: str | None = None
    marks: dict[str, Role] = {}  # what the point of 1.234 and the comma of 1,234 are
    unit: str | None = None  # a currency or a percent sign
    date_order: str | None = None
    last_year: int | None = None  # of the hundred that two digits can stand for
    timezone: str | None = None


class TableFormat(BaseModel, frozen=True):
    columns: dict[str, ColumnFormat] = {}
    has_header: bool = True
    empty_columns: tuple[int, ...] = ()  # positions in the file, which the names column_1, column_2 ... pass over

    def pinned(self, training: pd.DataFrame) -> TableFormat:
        """For the columns of `training` alone, with their types and labels."""
        columns = {name: _typed(self.columns.get(name, ColumnFormat()), cells) for name, cells in training.items()}
        return self.model_copy(update={"columns": columns})

    def under(self, names: list[str]) -> dict[str, ColumnFormat]:
        """The columns' formats, as another table with these `names` calls them."""
        return {theirs: self.columns[name] for name, theirs in alike_names(self.columns, names).items()}


def _typed(written: ColumnFormat, column: pd.Series) -> ColumnFormat:
    values = column.dtype.categories.to_series() if isinstance(column.dtype, pd.CategoricalDtype) else column
    found: dict[str, object] = {"kind": column_kind(values)}
    if found["kind"] == "text":
        found["labels"] = tuple(sorted(values.dropna().unique()))
    elif types.is_float_dtype(values):
        found["float_type"] = str(values.dtype)
    elif found["kind"] == "dates" and len(known := values.dropna()):
        # A two-digit year is the one nearest to the training years. Years such as 1 and 9999 stand for "never".
        years = [year for moment in known.unique() if 1000 < (year := moment.year) < 3000] or [2000]
        found["last_year"] = max(years) + max(0, 99 - (max(years) - min(years))) // 2
        found["timezone"] = str(zone) if (zone := getattr(known.iloc[0], "tzinfo", None)) else None
    return written.model_copy(update=found)
