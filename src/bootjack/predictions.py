"""What the stages hand each other about outcomes: the target, and one fit's held-out predictions."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Task = Literal["binary", "multiclass", "regression"]


@dataclass(frozen=True)
class Target:
    """The outcome of every row."""

    values: np.ndarray  # as the user gave them
    truth: np.ndarray  # positions in `classes`, or floats
    classes: np.ndarray  # sorted; empty for regression
    positive: int | None = None  # a position in `classes`, for two classes only
    weights: np.ndarray | None = None

    def weights_of(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def classes_among(self, rows: np.ndarray) -> np.ndarray:
        """Positions in `classes`."""
        return np.flatnonzero(np.bincount(self.truth[rows]) if len(self.classes) else [])

    @property
    def task(self) -> Task:
        if len(self.classes) == 0:
            return "regression"
        return "binary" if len(self.classes) == 2 else "multiclass"


@dataclass(frozen=True)
class Predictions:
    """One fitted model's output on the rows it did not see."""

    rows: np.ndarray
    predicted: np.ndarray  # on the scale of Target.truth
    probabilities: np.ndarray | None = None  # a column for every class of the table
    decision: np.ndarray | None = None  # high for the second of two classes, when there are no probabilities
    remarks: dict[str, list[str]] = field(default_factory=dict)  # note code -> details

    def of_rows(self, chosen: np.ndarray) -> Predictions:
        """`chosen` is a mask over `rows`, or positions in it."""
        outputs = (None if output is None else output[chosen] for output in (self.probabilities, self.decision))
        return Predictions(self.rows[chosen], self.predicted[chosen], next(outputs), next(outputs))


def joined(fits: list[Predictions]) -> Predictions:
    """In the order of the rows."""
    order = np.argsort(np.concatenate([held.rows for held in fits]), kind="stable")
    fields = [name for name in ("rows", "predicted", "probabilities", "decision") if getattr(fits[0], name) is not None]
    return Predictions(**{name: np.concatenate([getattr(held, name) for held in fits])[order] for name in fields})
