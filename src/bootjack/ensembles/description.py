"""What an ensemble was fitted on, and what it expects of new rows. It is plain data."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from bootjack.tables import new_rows
from bootjack.tables.formats import TableFormat
from bootjack.targets.target import Task


class Description(BaseModel, frozen=True):
    model: str
    estimator: str  # its class, and the parameters that are not its defaults
    members: int
    of_trees: bool
    method: str  # of the variance
    seed: int
    task: Task
    target: str | None
    classes: list[Any] | None
    positive: int | None  # a position in `classes`
    rows: int
    groups: int | None
    is_grouped: bool  # by the user, and not just by its duplicate rows
    weight: str | None = None
    width: int | None  # how many features
    features: list[Any] | None  # their names, if they had any
    written: TableFormat | None = None  # of the features, the target and the weight, if they had names
    categories: dict[str, tuple[list[Any], bool]] = {}  # of pandas' category columns, and whether they are ordered

    @property
    def labels(self) -> np.ndarray:
        """Empty for regression."""
        return np.array(self.classes or [], dtype=object if isinstance((self.classes or [0])[0], str) else None)

    def matched(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table as a file gave it: its features typed as in training, and its target and weight if it has them."""
        assert self.written is not None
        return new_rows.matched(table.rename(columns=str), self.written, {self.target, self.weight}, may_drop=False)

    def features_of(self, matched: pd.DataFrame) -> pd.DataFrame:
        return new_rows.with_categories(matched[self.features], self.categories)
