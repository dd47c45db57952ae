"""Members that bootjack fitted itself, as they predict rows that it had not seen then."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from bootjack.ensembles.members import outputs_of, predictions_of_trees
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
            if hasattr(self.models[0], "tree_"):
                return predictions_of_trees(self.models, X, self.classes, self.threads)
        return np.array([outputs_of(model, X, self.classes) for model in self.models], dtype=float)


def whole_member(trained: Trained) -> PreparedModel:
    """It knows the classes by their position."""
    estimator = DummyClassifier().fit([[0]], [0]) if trained.estimator is None else trained.estimator
    return PreparedModel(estimator, trained.preparation, trained.present.tolist() or None)
