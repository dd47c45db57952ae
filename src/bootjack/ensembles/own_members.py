"""Members that bootjack fitted itself, as they predict rows that it had not seen then."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from bootjack.ensembles.members import each_member, outputs_of
from bootjack.models.preparation import Preparation
from bootjack.models.prepared import PreparedModel
from bootjack.models.trained import Trained


@dataclass(frozen=True)
class OwnMembers:
    """Trees that share a preparation, or whole models with one each."""

    models: list[Any]
    preparation: Preparation | None
    classes: int
    threads: int = 1

    def __len__(self) -> int:
        return len(self.models)

    def checked(self, X: Any) -> Any:
        return X

    def predict(self, X: Any) -> np.ndarray:
        """(members, rows, outputs)."""
        if self.preparation is not None:
            X = np.ascontiguousarray(self.preparation.of_new(X), dtype=np.float32)
        options = {"check_input": False} if self.preparation and hasattr(self.models[0], "tree_") else {}
        result = np.empty((len(self), X.shape[0], self.classes or 1))

        def fill(member: int) -> None:
            result[member] = outputs_of(self.models[member], X, self.classes, **options)

        each_member(fill, len(self), X.shape[0], self.threads if self.preparation else 1)
        return result


def whole_member(trained: Trained) -> PreparedModel:
    """It knows the classes by their position."""
    estimator = DummyClassifier().fit([[0]], [0]) if trained.estimator is None else trained.estimator
    return PreparedModel(estimator, trained.preparation, trained.present.tolist() or None)
