"""Where a model goes wrong, from each row's held-out predictions summed over the fits."""

from collections.abc import Iterator

import numpy as np

from bootjack.jobs.evaluate import plots
from bootjack.jobs.evaluate.class_plots import Band, calibration_plot, precision_recall_plot, roc_plot
from bootjack.jobs.evaluate.summary import EvaluationSummary
from bootjack.reports.drawing import Plot, Table
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target
from bootjack.wording import number

_SHOWN_CLASSES = 20


class Mistakes:
    """In predicting a number."""

    title = "The rows with the largest errors"

    def __init__(self, target: Target) -> None:
        self.target = target
        self.times, self.losses, self.predicted, self.wrong_probability = np.zeros((4, len(target.truth)))

    def add(self, held: Predictions) -> None:
        self.times[held.rows] += 1
        self.losses[held.rows] += np.abs(held.predicted - self.target.truth[held.rows])
        self.predicted[held.rows] += held.predicted

    def worst(self, count: int) -> np.ndarray:
        """The rows with the largest mean loss; among equals, those that the model was surest of."""
        rows = np.flatnonzero(self.losses)
        keys = np.array([self.wrong_probability, self.losses])[:, rows] / self.times[rows]
        return rows[np.lexsort(-keys)[:count]]

    def columns(self, rows: np.ndarray) -> dict[str, list[str]]:
        times = self.times[rows]
        means = [self.target.truth[rows], self.predicted[rows] / times, self.losses[rows] / times]
        return dict(zip(["actual", "predicted", "mean error"], ([*map(number, m)] for m in means), strict=True))

    def exhibits(self, pooled: Predictions, summary: EvaluationSummary, band: Band | None) -> Iterator[Plot | Table]:
        yield plots.actual_plot(pooled, self.target, summary.target)


class ClassMistakes(Mistakes):
    title = "The rows most often wrong"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.confusion = np.zeros((len(target.classes),) * 2)

    def add(self, held: Predictions) -> None:
        truth = self.target.truth[held.rows]
        is_wrong = held.predicted != truth
        self.times[held.rows] += 1
        self.losses[held.rows] += is_wrong
        self.predicted[held.rows[is_wrong]] = held.predicted[is_wrong]
        np.add.at(self.confusion, (truth, held.predicted), self.target.weights_of(held.rows))
        if held.probabilities is not None:
            self.wrong_probability[held.rows] += 1 - held.probabilities[np.arange(len(truth)), truth]

    def columns(self, rows: np.ndarray) -> dict[str, list[str]]:
        classes, is_repeated = self.target.classes, self.times.max() > 1
        columns = {
            "actual": list(map(str, self.target.values[rows])),
            "last " * bool(len(classes) > 2 and is_repeated) + "taken for": list(
                map(str, classes[self.predicted[rows].astype(int)])
            ),
        }
        if is_repeated:
            columns["wrong"] = [f"{self.losses[row]:.0f} of {self.times[row]:.0f}" for row in rows]
        if self.wrong_probability.any():
            columns["probability of the actual"] = [
                f"{1 - p:.1%}" for p in self.wrong_probability[rows] / self.times[rows]
            ]
        return columns

    def exhibits(self, pooled: Predictions, summary: EvaluationSummary, band: Band | None) -> Iterator[Plot | Table]:
        if "scores" in pooled.outputs and summary.design.has_scores:  # pooling single rows would bias it
            curves = [roc_plot(pooled, self.target, band), precision_recall_plot(pooled, self.target)]
            yield from curves[:: -1 if next(iter(summary.metrics)) == "average_precision" else 1]
        if "probabilities" in pooled.outputs:
            yield calibration_plot(pooled, self.target, band)
        if not summary.has_labels:
            return
        classes, sizes = self.target.classes, self.target.class_sizes(np.arange(len(self.times)))
        shown, totals = np.sort(np.argsort(-sizes, kind="stable")[:_SHOWN_CLASSES]), self.confusion.sum(axis=1)
        shares = (self.confusion.T / np.where(totals > 0, totals, np.nan)).T[np.ix_(shown, shown)]
        rows = [
            [f"{classes[k]} ({sizes[k]:,})", *("-" if np.isnan(share) else f"{share:.1%}" for share in row)]
            for k, row in zip(shown, shares, strict=True)
        ]
        caption = "Each row is an actual class, with its size, and shows what it was predicted to be."
        caption += f" The {_SHOWN_CLASSES} commonest are shown." * (len(shown) < len(classes))
        header = ["actual \\ predicted", *map(str, classes[shown])]
        yield Table("Confusion matrix", caption, [header, *rows], np.nan_to_num(shares))


MISTAKES = frozendict(regression=Mistakes, classification=ClassMistakes)
