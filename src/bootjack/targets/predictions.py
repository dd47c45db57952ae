"""One fit's held-out predictions."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray
    predicted: np.ndarray  # on the scale of Target.truth
    probabilities: np.ndarray | None = None  # a column for every class of the table
    decision: np.ndarray | None = None  # high for the second of two classes, when there are no probabilities
    remarks: dict[str, list[str]] = field(default_factory=dict)  # note code -> details

    @property
    def outputs(self) -> set[str]:
        """Which of predictions, scores and probabilities it has."""
        if self.probabilities is not None:
            return {"predictions", "scores", "probabilities"}
        return {"predictions"} if self.decision is None else {"predictions", "scores"}

    def scores(self, position: int) -> np.ndarray:
        """What the model orders rows by, for the class at `position`."""
        if self.probabilities is not None:
            return self.probabilities[:, position]
        assert self.decision is not None
        return self.decision if position == 1 else -self.decision

    def of_rows(self, chosen: np.ndarray) -> Predictions:
        """`chosen` is a mask over `rows`, or positions in it."""
        outputs = (None if output is None else output[chosen] for output in (self.probabilities, self.decision))
        return Predictions(self.rows[chosen], self.predicted[chosen], next(outputs), next(outputs))


def joined(fits: list[Predictions]) -> Predictions:
    """In the order of the rows."""
    order = np.argsort(np.concatenate([held.rows for held in fits]), kind="stable")
    fields = [name for name in ("rows", "predicted", "probabilities", "decision") if getattr(fits[0], name) is not None]
    return Predictions(**{name: np.concatenate([getattr(held, name) for held in fits])[order] for name in fields})
