"""The outcome of every row. All that differs between a number, two classes and more is asked of these types."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from bootjack.targets.predictions import Predictions

type Task = Literal["binary", "multiclass", "regression"]
type Kind = Literal["classification", "regression"]


@dataclass(frozen=True)
class Target:
    """A number. The kinds of class override what does not hold for them."""

    values: np.ndarray  # as the user gave them
    truth: np.ndarray  # floats, or positions in `classes`
    classes: np.ndarray  # sorted; empty for a number
    positive: int | None = None  # a position in `classes`, for two classes only
    weights: np.ndarray | None = None
    quantile: float | None = None  # of a number, if that is predicted in place of its mean
    costs: tuple[float, float] | None = None  # of a false positive and of a false negative

    task: ClassVar[Task] = "regression"
    kind: ClassVar[Kind] = "regression"
    usual_metrics: ClassVar[tuple[str, ...]] = ("rmse", "mae", "r2")
    losses: ClassVar[tuple[str, ...]] = ("rmse",)  # the metrics that new rows are scored by
    fitted_value: ClassVar[str] = "mean"
    # Templates of {target}, {classes} and {positive}.
    description: ClassVar[str] = "a number"
    prediction: ClassVar[str] = "predicted {target}"

    def weights_of(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    @property
    def ranked_classes(self) -> list[int]:
        """Those that a metric by class is of, or averages over."""
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    @property
    def strata(self) -> np.ndarray:
        """Each row's class; all numbers are of one."""
        return np.zeros(len(self.truth), dtype=int)

    def class_sizes(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(0, dtype=int)

    def outputs(self, methods: set[str]) -> set[str]:
        """Which of predictions, scores, probabilities and decisions a model with these methods gives."""
        return {"predictions", "scores"}

    def arguments(self, held: Predictions, output: str) -> tuple[Any, Any]:
        """The truth and that output, as scikit-learn's metrics take them."""
        return self.values[held.rows], held.predicted

    def perfect(self, rows: np.ndarray) -> Predictions:
        return Predictions(rows, self.truth[rows])

    def no_skill(self) -> Predictions:
        """The best that can be said of every row alike."""
        if self.quantile is None:
            best = np.average(self.truth, None, self.weights)
        else:
            best = np.quantile(self.truth, self.quantile, weights=self.weights, method="inverted_cdf")
        return Predictions(np.arange(len(self.truth)), np.full(len(self.truth), best))

    @property
    def commonest_share(self) -> float:
        """Of the rows, in one class."""
        return 0.0

    def fitted_values(self, held: Predictions) -> np.ndarray:
        """(rows, outputs): what an ensemble averages."""
        return held.predicted[:, None]

    def completed(self, values: np.ndarray) -> np.ndarray:
        """Fitted values from their last columns, one for each ranked class."""
        return values


class Multiclass(Target):
    task: ClassVar[Task] = "multiclass"
    kind = "classification"
    usual_metrics: ClassVar[tuple[str, ...]] = ("accuracy", "log_loss")
    losses, fitted_value = ("error", "log_loss"), "probability"
    description, prediction = "{classes} classes", "probability of the likeliest class"

    @property
    def strata(self) -> np.ndarray:
        return self.truth

    def class_sizes(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.truth[rows], minlength=len(self.classes))

    def outputs(self, methods: set[str]) -> set[str]:
        found = {"predictions", "scores", "probabilities"} if "predict_proba" in methods else {"predictions"}
        return found | ({"decisions"} if "decision_function" in methods else set())

    @property
    def commonest_share(self) -> float:
        return float((sizes := np.bincount(self.truth, self.weights)).max() / sizes.sum())

    def arguments(self, held: Predictions, output: str) -> tuple[Any, Any]:
        return self.values[held.rows], self.classes[held.predicted] if output == "predictions" else held.probabilities

    def perfect(self, rows: np.ndarray) -> Predictions:
        certain = np.eye(len(self.classes))[self.truth[rows]]
        return Predictions(rows, self.truth[rows], certain, certain if self.positive is None else certain @ [-1.0, 1.0])

    def no_skill(self) -> Predictions:
        rows, sizes = len(self.truth), np.bincount(self.truth, self.weights, len(self.classes))
        return Predictions(np.arange(rows), np.full(rows, sizes.argmax()), np.tile(sizes / sizes.sum(), (rows, 1)))

    def fitted_values(self, held: Predictions) -> np.ndarray:
        return np.eye(len(self.classes))[held.predicted] if held.probabilities is None else held.probabilities


class Binary(Multiclass):
    task, usual_metrics = "binary", ("accuracy", "roc_auc", "log_loss")
    description, prediction = "2 classes; positive is {positive}", "probability of {positive}"

    def outputs(self, methods: set[str]) -> set[str]:
        return super().outputs(methods) | ({"scores"} if "decision_function" in methods else set())

    def no_skill(self) -> Predictions:
        held = super().no_skill()
        if self.costs is None or held.probabilities is None:
            return held
        [positive], (of_alarm, of_miss) = self.ranked_classes, self.costs
        share = held.probabilities[0, positive]
        cheaper = positive if share * of_miss > (1 - share) * of_alarm else 1 - positive
        return replace(held, predicted=np.full(len(held.rows), cheaper))

    def arguments(self, held: Predictions, output: str) -> tuple[Any, Any]:
        if output == "predictions":
            return super().arguments(held, output)
        # As 0 and 1, the function need not be told which class the scores are for.
        [positive] = self.ranked_classes
        return (self.truth[held.rows] == positive).astype(int), held.scores(positive)

    def completed(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([1 - values, values], axis=-1)


TARGETS = frozendict({kind.task: kind for kind in (Target, Multiclass, Binary)})
