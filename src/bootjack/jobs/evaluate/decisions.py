"""What acting on a probability would bring, threshold by threshold."""

from functools import cached_property

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from bootjack.jobs.evaluate.scoring import Scoring
from bootjack.reports.drawing import GREY, INK, Plot, Table
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

_SHOWN = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class Decisions:
    """Of two classes. A row that was held out several times counts once, shared out among its predictions."""

    def __init__(self, target: Target, in_use: float | None, times_held_out: np.ndarray) -> None:
        self._target, self._in_use, self._times = target, in_use, times_held_out
        self._thresholds = np.union1d(np.arange(1, 100) / 100, [] if in_use is None else [in_use])
        self._weights = np.zeros((2, len(self._thresholds) + 1))  # of negatives and positives, by thresholds reached

    def add(self, held: Predictions) -> None:
        [positive] = self._target.ranked_classes
        reached = np.searchsorted(self._thresholds, held.scores(positive), side="right")
        is_positive = self._target.truth[held.rows] == positive
        np.add.at(
            self._weights, (1 * is_positive, reached), self._target.weights_of(held.rows) / self._times[held.rows]
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """Net benefit is the true positives for each row, less the false ones at the threshold's odds."""
        shares, at = self._weights / self._weights.sum(), self._thresholds
        (negatives, positives), called = shares.sum(axis=1), shares[:, ::-1].cumsum(axis=1)[:, -2::-1]
        alarms, hits = called
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {
                "called": alarms + hits,
                "recall": hits / positives,
                "precision": hits / (alarms + hits),
                "specificity": 1 - alarms / negatives,
                "npv": (negatives - alarms) / (1 - alarms - hits).round(12),
                "net_benefit": hits - alarms * at / (1 - at),
                "net_benefit_of_all": positives - negatives * at / (1 - at),
            }
        return pd.DataFrame(columns, pd.Index(at, name="threshold")).replace([np.inf, -np.inf], np.nan)

    def shown(self) -> Table:
        rows = [["threshold", "recall", "precision", "specificity", "npv", "rows called"]]
        for at, own in self.table.iterrows():
            if at in _SHOWN or at == self._in_use:
                shares = ("-" if np.isnan(own[name]) else f"{own[name]:.1%}" for name in [*rows[0][1:5], "called"])
                rows.append([f"{at:.3g}" + " (in use)" * (at == self._in_use), *shares])
        caption = (
            f"If rows are called {self._target.classes[self._target.positive]} from each probability. These have no "
            "intervals, and the best of them looks a little better here than it will do; a rule allows for that."
        )
        return Table("Thresholds", caption, rows)

    def plot(self) -> Plot:
        table = self.table.dropna(subset="net_benefit")
        top = max(table.net_benefit.max(), table.net_benefit_of_all.max(), 1e-3)

        def draw(axes: Axes) -> None:
            axes.plot(table.net_benefit, color=INK, label="by the model")
            axes.plot(table.net_benefit_of_all, color=GREY, linestyle="--", linewidth=1, label="on all")
            axes.axhline(0, color=GREY, linestyle=":", linewidth=1, label="on none")
            axes.set(xlabel="threshold", ylabel="net benefit for each row", xlim=(0, 1), ylim=(-0.25 * top, 1.1 * top))
            axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=3, columnspacing=1)

        caption = (
            "The gain from acting. A threshold of 0.2 means that one find is worth four false alarms. "
            "The model is of use where its line is the highest."
        )
        return Plot("decision", "Decision curve", caption, draw)


def decisions_of(scoring: Scoring) -> Decisions | None:
    """None unless there are two classes, and probabilities."""
    if scoring.target.positive is None or next(scoring.held.estimating()).probabilities is None:
        return None
    times = np.zeros(len(scoring.target.truth))
    for held in scoring.held.estimating():
        times[held.rows] += 1
    decisions = Decisions(scoring.target, scoring.held.threshold(), times)
    for held in scoring.held.estimating():
        decisions.add(held)
    return decisions
