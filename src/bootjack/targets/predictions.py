"""One fit's held-out predictions."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

_BY_ROW = ("rows", "predicted", "probabilities", "decision")


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray
    predicted: np.ndarray  # on the scale of Target.truth
    probabilities: np.ndarray | None = None  # a column for every class of the table
    decision: np.ndarray | None = None  # high for the second of two classes; for more, a column for each
    remarks: dict[str, list[str]] = field(default_factory=dict)  # note code -> details
    is_single: bool = False  # the model gave its numbers or probabilities as float32

    @property
    def outputs(self) -> set[str]:
        """Which of predictions, scores, probabilities and decisions it has."""
        found = {"predictions"} if self.probabilities is None else {"predictions", "scores", "probabilities"}
        if self.decision is None:
            return found
        return found | ({"decisions", "scores"} if self.decision.ndim == 1 else {"decisions"})

    def scores(self, position: int) -> np.ndarray:
        """The probability of the class at `position`, or else its decision."""
        return self.ranking(position) if self.probabilities is None else self.probabilities[:, position]

    def ranking(self, position: int) -> np.ndarray:
        """What the model orders rows by. Probabilities that round to 1 tie, where their decisions do not."""
        if self.decision is not None and self.decision.ndim == 1:
            return self.decision if position == 1 else -self.decision
        assert self.probabilities is not None
        return self.probabilities[:, position]

    def of_rows(self, chosen: np.ndarray | slice) -> Predictions:
        """`chosen` is a mask over `rows`, or positions in it."""
        return replace(self, **{name: own[chosen] for name in _BY_ROW if (own := getattr(self, name)) is not None})


def stacked(fits: list[Predictions]) -> Predictions:
    outputs = {name: [getattr(held, name) for held in fits] for name in _BY_ROW}
    whole: Any = {name: np.concatenate(own) for name, own in outputs.items() if all(part is not None for part in own)}
    return Predictions(**whole, is_single=all(held.is_single for held in fits))


def joined(fits: list[Predictions]) -> Predictions:
    """In the order of the rows."""
    return (whole := stacked(fits)).of_rows(np.argsort(whole.rows, kind="stable"))
