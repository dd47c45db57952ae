"""A model that has just been fitted on some of a table's rows, for as long as its predictions are being taken."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bootjack.models.coding import NumericTable
from bootjack.models.outputs import constant_predictions, held_out_predictions
from bootjack.models.preparation import Preparation, take_rows
from bootjack.models.rounds import FirstRounds
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


@dataclass(frozen=True)
class Trained:
    estimator: Any  # None if the rows had a single class
    table: Any  # the user's own, or a NumericTable
    preparation: Preparation | None
    target: Target
    offers: set[str]
    present: np.ndarray  # the positions of the classes that it was shown
    labels: np.ndarray  # and what they were called
    kernel_rows: np.ndarray | None = None  # the training rows, for a table of kernel values
    remarks: dict[str, list[str]] = field(default_factory=dict)

    def features(self, rows: np.ndarray) -> Any:
        """As the estimator takes them."""
        if self.preparation is not None:
            return self.preparation.of_rows(self.table, rows)
        if self.estimator is None:
            return np.zeros((len(rows), 0))
        own = take_rows(self.table, rows)
        return own if self.kernel_rows is None else getattr(own, "iloc", own)[:, self.kernel_rows]

    @property
    def sources(self) -> np.ndarray:
        """For each column of the features, the position of the user's that it came from."""
        if self.preparation is not None and isinstance(self.table, NumericTable):
            return self.preparation.sources(self.table)
        return np.arange(0 if self.estimator is None else self.table.shape[1])

    def predict(self, rows: np.ndarray, features: Any = None, rounds: int | None = None) -> Predictions:
        """`rounds` stops a boosted model short."""
        if self.estimator is None:
            return constant_predictions(self.offers, self.target, rows, int(self.present[0]))
        estimator = self.estimator if rounds is None else FirstRounds(self.estimator, rounds)
        features = self.features(rows) if features is None else features
        held = held_out_predictions(estimator, self.offers, features, rows, self.target, self.present, self.labels)
        return replace(held, remarks=dict(self.remarks))
