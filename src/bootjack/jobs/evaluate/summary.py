"""An evaluation's record, and its result in words."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.methods.given import given_method
from bootjack.methods.layout import Layout
from bootjack.methods.method import Method
from bootjack.methods.registry import METHODS
from bootjack.store.records import MetricSummary, RunManifest, Summary
from bootjack.targets.target import Target
from bootjack.targets.threshold import Threshold
from bootjack.wording import Block, decimals, estimate_text, figure, interval_text, number

_FEATURES = 15


class CurvePoint(BaseModel, frozen=True):
    metric: str
    rows: int  # trained on
    estimate: float


class EvaluationSummary(Summary, frozen=True):
    command: str = "evaluate"
    folds: int | None = None  # in a repeat, where the method chooses them
    stratified: bool = False
    time_checked: bool = False  # a table that looks like a time series would have been refused
    splits: Layout | None = None  # if the user gave them
    threshold: float | None = None  # the one to use on new rows
    threshold_rule: str | None = None
    quantile: float | None = None  # of the metric pinball
    shuffles: tuple[int, int, int] | None = (
        None  # for importance: the repeats, the most rows of a test set, the columns
    )
    optimism: dict[str, float] = {}  # by metric: what being chosen added to a tuned model's cross-validated score
    learning_curve: list[CurvePoint] = []
    more_rows: str | None = None  # whether they would help

    @property
    def design(self) -> Method:
        if self.splits is not None:
            return given_method(self.splits, self.groups or self.rows, self.resamples)
        return METHODS[self.method](self.groups or self.rows, self.resamples, folds=self.folds, gap=self.gap)

    def laid_out(self, target: Target, groups: np.ndarray | None, dates: np.ndarray | None) -> Method:
        moments, times = (None, None) if dates is None else np.unique_inverse(dates)
        strata = target.strata if self.stratified else None
        return replace(self.design, groups=groups, strata=strata, times=times, moments=moments)

    @property
    def switches(self) -> dict[str, bool]:
        """As they were in effect. The study of a run from before they existed would not say."""
        return {"no_stratify": not self.stratified, "no_time": not self.time_checked}

    @property
    def has_labels(self) -> bool:
        """Whether the predictions include each row's class or number."""
        return True

    @property
    def keeps_groups_whole(self) -> bool:
        return self.splits is None or not (self.splits.parted or self.splits.kind == "periods")

    @property
    def is_scored(self) -> bool:
        """Whether some resample has been."""
        return any(metric.undefined is not None for metric in self.metrics.values())

    def scheme(self) -> str:
        return self.design.worded(self.design.scheme, self.unit)

    def pins(self, study: Any) -> dict[str, Any]:
        pins = self.switches | {"no_time": study.no_time or not self.time_checked, "folds": study.folds or self.folds}
        if self.folds and not (study.resamples or getattr(study, "precision", None)):
            pins["resamples"] = self.resamples
        return pins | ({"method": self.method} if study.method == "auto" and not (self.splits or study.cv) else {})

    def setup_lines(self) -> list[str]:
        return super().setup_lines() + self.aim_lines()

    def fits_beyond(self) -> str:
        design, models = self.design, len(self.member_runs())
        each = f", for each of {models} models" * (models > 1)
        if design.halved:
            return f" ({self.resamples:,} folds and {len(design.halved):,} halves{each})"
        return f" ({self.resamples:,} resamples and all the rows{each})" if design.has_apparent_fit else ""

    def aim_lines(self) -> list[str]:
        lines = [f"The pinball loss is for the quantile {self.quantile:g}."] if self.quantile else []
        if self.threshold_rule is not None:
            chosen = "" if self.threshold is None else f"; on all the rows it is {number(self.threshold)}"
            aim = Threshold.of(self.threshold_rule).aim
            lines.append(f"The threshold is chosen for {aim}, on other rows than those that score it{chosen}.")
        elif self.threshold is not None:
            lines.append(f"A row is called {self.positive} from a probability of {self.threshold:g}.")
        return lines

    @property
    def subject(self) -> str:
        return self.model

    def answer(self) -> str:
        for name, metric in self.metrics.items():
            if metric.estimate is not None:
                ends = (
                    "no interval can be given"
                    if metric.lower is None
                    else f"{self.percent} interval {interval_text(metric)}"
                )
                beside = "" if metric.baseline is None else f", where no skill gets {figure(metric.baseline, metric)}"
                score = f"{name} {estimate_text(metric)} ({ends})"
                return f"On new data, {self.subject} predicts {self.target} with {score}{beside}."
        return f"No metric has a value for {self.model} on this table."

    def blocks(self) -> list[Block]:
        if not self.has_figures:
            return []
        metrics, design = self.metrics.values(), self.design
        columns = {
            "metric": list(self.metrics),
            "estimate": list(map(estimate_text, metrics)),
            f"{self.percent} interval": list(map(interval_text, metrics)),
            "no skill": [figure(metric.baseline, metric) for metric in metrics],
            "cross-validated": [figure(metric.cross_validated, metric) for metric in metrics],
            "scores: mean (+/- sd)": list(map(_spread, metrics)) if design.count > 1 else ["-"],
            "MC error": [
                "-" if m.monte_carlo_error is None else f"{round(m.monte_carlo_error, 14):.2g}" for m in metrics
            ],
            "apparent": [figure(metric.apparent, metric) for metric in metrics],
            ".632": [figure(metric.point632, metric) for metric in metrics],
            ".632+": [figure(metric.point632_plus, metric) for metric in metrics],
        }
        shown = {title: cells for title, cells in columns.items() if title == "estimate" or set(cells) != {"-"}}
        lines = [f"The interval is for {self.interval_for}."] if any(m.lower is not None for m in metrics) else []
        lines += ["The cross-validated figure is that of the folds' smaller fits."] * ("cross-validated" in shown)
        lines += ["MC error is how far the estimate would move with other resamples."] * ("MC error" in shown)
        lines += ["The last three columns flatter a model that memorises its rows."] * (".632" in shown)
        lines += [design.remark] * bool(design.remark)
        rows = self.influential_rows if design.is_one_pass and design.tests_every_row else []
        if rows and abs(rows[0].effect) > 1.001 * abs(rows[-1].effect):  # otherwise many rows merely tie
            effects = ", ".join(f"{row.place or f'position {row.row}'} ({row.effect:+.2g})" for row in rows)
            lines.append(f"The rows that move {rows[0].metric} most: {effects}.")
        return [
            [list(shown), *zip(*shown.values(), strict=True)],
            " ".join(lines),
            self.more_rows or "",
            *self.subgroup_blocks(),
            *self.importance_blocks(),
        ]

    def importance_blocks(self) -> list[Block]:
        if not self.importance:
            return []
        rows, blocks = [], list[Block]()
        for model in (models := dict.fromkeys(row.model for row in self.importance)):
            own = [row for row in self.importance if row.model == model]
            rows += [
                [r.feature, estimate_text(r), interval_text(r), *[model] * (len(models) > 1)] for r in own[:_FEATURES]
            ]
        blocks.append([["feature", "importance", f"{self.percent} interval", *["model"] * (len(models) > 1)], *rows])
        meaning = f"Importance is how much worse {own[0].metric} gets on held-out rows when the column is shuffled. "
        meaning += "It is what this model leans on, and not what causes the outcome."
        return [*blocks, meaning + f" The first {_FEATURES} of {len(own):,} are shown." * (len(own) > _FEATURES)]

    def subgroup_blocks(self) -> list[Block]:
        if not (rows := self.subgroups):
            return []
        header = ["metric", rows[0].column, "model", "estimate", f"{self.percent} interval", "rows tested"]
        cells = [[r.metric, r.value, r.model, estimate_text(r), interval_text(r), f"{r.rows:,}"] for r in rows]
        shown = [at for at in range(len(header)) if at != 2 or len({row.model for row in rows}) > 1]
        meaning = "Subgroups use the predictions above. Each interval holds by itself, so among many, one may miss."
        if any(row.lower is None for row in rows):
            meaning += " A dash marks too few rows, or too few of a class."
        return [[[row[at] for at in shown] for row in [header, *cells]], meaning]


class EvaluationManifest(RunManifest, frozen=True):
    study: EvaluationStudy
    summary: EvaluationSummary
    resampled_metrics: list[str] = []  # the user's own whose error comes from resampling the stored predictions


def _spread(metric: MetricSummary) -> str:
    mean, sd = metric.resample_mean, metric.resample_sd
    if mean is None or not sd or sd < 1e-8:
        return number(mean) + ("" if sd is None else f" (+/- {number(sd)})")
    places = max(decimals(sd, 1), decimals(mean, 2))
    return f"{mean:,.{places}f} (+/- {sd:,.{places}f})"
