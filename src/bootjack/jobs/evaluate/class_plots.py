"""Curves of how well held-out predictions tell classes apart, and of whether probabilities mean what they say."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bootjack.reports.drawing import GREY, INK, Plot, label
from bootjack.statistics.calibration import calibration_curve
from bootjack.statistics.intervals import StandardError, shaped
from bootjack.statistics.ranking import precision_recall_curve, roc_band, roc_curve
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

_MOST_CURVES, _MOST_POINTS = 8, 2000


class Band(NamedTuple):
    units: np.ndarray  # for each row of the table, what it is drawn with
    level: float

    @property
    def meaning(self) -> str:
        return f" The band is the luck of the rows tested: {self.level * 100:g}%, at each point by itself."


def roc_plot(held: Predictions, target: Target, band: Band | None) -> Plot:
    truth, weights, classes = target.truth[held.rows], target.weights_of(held.rows), _classes(held, target)
    band = band if len(classes) == 1 else None

    def draw(axes: Axes) -> None:
        _diagonal(axes)
        for k in classes[:_MOST_CURVES]:
            _curve(axes, roc_curve(truth == k, held.scores(k), weights), target, k, len(classes))
            if band is not None:
                at = np.linspace(0, 1, 101) ** 2
                ends = roc_band(truth == k, held.scores(k), weights, band.units[held.rows], at, band.level)
                axes.fill_between(at, *ends, color=INK, alpha=0.18, linewidth=0)
        axes.set(xlabel="false positive rate", ylabel="true positive rate")

    caption = f"{_which(target, classes)}, pooling held-out predictions. The diagonal is guessing."
    return Plot("roc", "ROC curve", caption + (band.meaning if band else ""), draw, is_key=True)


def precision_recall_plot(held: Predictions, target: Target) -> Plot:
    truth, weights, classes = target.truth[held.rows], target.weights_of(held.rows), _classes(held, target)

    def draw(axes: Axes) -> None:
        for k in classes[:_MOST_CURVES]:
            curve = precision_recall_curve(truth == k, held.scores(k), weights)
            from_start = np.append(0, curve[0]), np.append(curve[1][0], curve[1])
            _curve(axes, from_start, target, k, len(classes), drawstyle="steps-pre")
            if len(classes) == 1:
                axes.axhline(curve[1][-1], color=GREY, linestyle="--", linewidth=1)
        axes.set(xlabel="recall", ylabel="precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))

    caption = f"{_which(target, classes)}: the share of its rows found, against the share of calls that are right."
    caption += " The dashed line is guessing." * (len(classes) == 1)
    return Plot("precision-recall", "Precision and recall", caption, draw, is_key=True)


def calibration_plot(held: Predictions, target: Target, band: Band | None) -> Plot:
    assert held.probabilities is not None
    judged = held.probabilities.argmax(axis=1) if target.positive is None else target.positive
    said, came_true = held.probabilities[np.arange(len(held.rows)), judged], target.truth[held.rows] == judged
    units = held.rows if band is None else band.units[held.rows]
    means, shares, errors, counts, sizes = calibration_curve(came_true, said, target.weights_of(held.rows), units)

    def draw(axes: Axes) -> None:
        _diagonal(axes)
        if band is not None:
            ends = [
                shaped(share, StandardError(error, np.inf), band.level, (0, 1), count, overconfident=False)
                for share, error, count in zip(shares, errors * (counts > 1.5), counts, strict=True)
            ]
            axes.fill_between(means, *np.transpose(ends), color=INK, alpha=0.18, linewidth=0)
        axes.plot(means, shares, color=INK, linewidth=1)
        axes.scatter(means, shares, s=12 + 150 * sizes / sizes.max(), color=INK, clip_on=False)
        axes.set(xlabel="predicted probability", ylabel="share that came true")

    which = "the likeliest class" if target.positive is None else f"the class {target.classes[target.positive]}"
    caption = f"For {which}. On the diagonal, probabilities mean what they say. Larger points have more rows."
    return Plot("calibration", "Calibration", caption + (band.meaning if band else ""), draw, is_key=True)


def _classes(held: Predictions, target: Target) -> list[int]:
    """Those that have a curve, commonest first."""
    sizes = np.bincount(target.truth[held.rows], target.weights_of(held.rows), len(target.classes))
    return sorted((k for k in target.ranked_classes if 0 < sizes[k] < sizes.sum()), key=lambda k: -sizes[k])


def _which(target: Target, classes: list[int]) -> str:
    if target.positive is not None:
        return f"For the class {target.classes[target.positive]}"
    return "Each class against the rest" if len(classes) <= _MOST_CURVES else f"The {_MOST_CURVES} commonest classes"


def _curve(
    axes: Axes, points: tuple[np.ndarray, np.ndarray], target: Target, k: int, curves: int, drawstyle: str = "default"
) -> None:
    some = np.unique(np.linspace(0, len(points[0]) - 1, _MOST_POINTS).round().astype(int))
    colour = INK if curves == 1 else None
    axes.plot(points[0][some], points[1][some], label=label(target.classes[k], 20), color=colour, drawstyle=drawstyle)
    if curves > 1:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, -0.2), ncols=4, fontsize=8, columnspacing=1)


def _diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
