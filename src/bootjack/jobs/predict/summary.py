"""A prediction run's record, and its result in words."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from bootjack.errors import counted
from bootjack.jobs.predict.study import PredictionStudy
from bootjack.reports.account import ROUTES
from bootjack.store.records import RunManifest, Summary
from bootjack.tables.formats import TableFormat
from bootjack.targets.target import TARGETS
from bootjack.wording import Block, estimate_text, interval_text, number, paragraphs, printable, rounded_up, table

TABLE = "predictions.parquet"  # in the run's folder


class VarianceSummary(BaseModel, frozen=True):
    mean: float | None = None
    median_se: float | None = None
    ratio: float | None = None  # for auto: the variance over the variance between members
    noise: float | None = None  # the error of a typical row's variance, as a share of it
    trees_needed: int | None = None
    negative: int = 0


class Band(BaseModel, frozen=True):
    of: str  # a fifth of the rows by their interval's width, or a class
    rows: int
    coverage: float
    size: float | None  # the mean width, or the mean number of plausible classes


class PredictionSummary(Summary, frozen=True):
    """`method` is the variance method, `resamples` the ensemble's size, and `metrics` are on the new rows."""

    command: str = "predict"
    members: Literal["trees", "models"]
    params: dict[str, Any]
    new_rows: int
    labelled_rows: int = 0
    new: str | None = None
    out: str | None
    table: str | None = None  # the predictions in the store
    variance: VarianceSummary = VarianceSummary()
    outcome_coverage: float | None = None
    coverage: list[Band] = []
    coverage_of: Literal["new rows", "training rows"] | None = None
    saved: str | None = None
    loaded: str | None = None
    time: str | None = None  # the column whose stretches are the groups
    time_checked: bool = False  # a time series would have been noticed

    @property
    def ensemble(self) -> str:
        drawn = f"{self.unit}s" + f", which are stretches of {self.time}" * bool(self.time)
        return f"{counted(self.resamples, self.members[:-1])}, each on a bootstrap resample of the {drawn}"

    @property
    def keeps_groups_whole(self) -> bool:
        return self.time is None

    @property
    def has_outcome_intervals(self) -> bool:
        return self.classes is None

    def pins(self, study: Any) -> dict[str, Any]:
        return {"no_time": study.no_time or not self.time_checked}

    def scheme(self) -> str:
        return self.ensemble + f"; {counted(self.new_rows, 'new row')}" * bool(self.new_rows)

    def answer(self) -> str:
        if not self.new_rows:
            return f"{self.model} was fitted to predict {self.target}" + ", and saved for new rows." * bool(self.saved)
        error = f"{number(self.variance.median_se)} in the fitted {TARGETS[self.task].fitted_value}"
        rows = counted(self.new_rows, "new row")
        return f"{self.model} predicted {self.target} for {rows}, with a typical standard error of {error}."

    def fits_beyond(self) -> str:
        extra = self.fits.planned - self.resamples
        return f" ({self.resamples:,} {self.members}, and {extra:,} to calibrate them)" if extra > 0 else ""

    def sources(self) -> dict[str, str | None]:
        return super().sources() | {"Ensemble": self.loaded, "New rows": self.new}

    def files(self) -> dict[str, str | None]:
        return {"Predictions": self.table and (self.out or self.table), "Saved ensemble": self.saved} | super().files()

    def figures(self) -> dict[str, str]:
        figures = {name: estimate_text(metric) for name, metric in self.metrics.items()}
        figures |= {"mean variance": number(self.variance.mean), "median se": number(self.variance.median_se)}
        if self.outcome_coverage is not None:
            covered = "outcomes in their interval" if self.has_outcome_intervals else "true class plausible"
            figures[covered] = f"{self.outcome_coverage:.1%}"
        return figures

    def blocks(self) -> list[Block]:
        if self.table is None:
            return []
        figures, level, subject = self.figures(), self.percent, TARGETS[self.task].fitted_value
        for name, metric in self.metrics.items():
            figures[name] += "" if metric.lower is None else f" ({level} interval {interval_text(metric)})"
        lines = [f"lower and upper ({level}) are for the fitted {subject}: how it would vary over fresh training sets."]
        if self.has_outcome_intervals:
            lines.append(f"outcome_lower and outcome_upper ({level}) are for the outcome itself.")
        elif self.coverage_of is not None:
            lines.append(f"plausible_classes ({level}) holds the true class, whichever that is.")
        if self.variance.noise is not None:
            lines.append(f"Each variance ({self.method}) is itself uncertain by about {self.variance.noise:.0%}.")
        if (needed := self.variance.trees_needed or 0) > self.resamples:
            lines.append(f"About {rounded_up(needed):,} {self.members} would bring its Monte Carlo error under 20%.")
        return [[["on the new rows", "value"], *figures.items()], " ".join(lines)]


class PredictionManifest(RunManifest, frozen=True):
    study: PredictionStudy
    summary: PredictionSummary
    written: TableFormat | None = None  # of the training table, for an ensemble that is to be saved


def plain_sweep(name: str, summaries: Sequence[PredictionSummary]) -> str:
    """The runs of a sweep over the parameter `name`, side by side."""
    figures = [summary.figures() for summary in summaries]
    columns = list(dict.fromkeys(column for row in figures for column in row))
    rows, notes, written = [[name, *columns, "run"]], [], []
    for summary, row in zip(summaries, figures, strict=True):
        value = str(summary.params[name])
        status = "" if summary.status == "complete" else " (incomplete)"
        rows.append([value, *(row.get(column, "-") for column in columns), summary.run + status])
        for note in summary.notes:
            of_some = "" if all(note in other.notes for other in summaries) else f" ({value})"
            notes.append(f"Note{of_some}: {note.message}")
        notes += [f"Failed ({value}): {group.message}" for group in summary.errors[:1]]
        written += [printable(f"Predictions: {summary.out}")] if summary.out and summary.table else []
        written += [printable(f"Saved ensemble: {summary.saved}")] if summary.saved else []
    ending = f"The runs were made {ROUTES[str(summaries[0].route)]}; `bootjack show RUN` gives the details of each."
    blocks = [paragraphs(summaries[0].setup_lines()), table(rows), paragraphs(list(dict.fromkeys(notes)), hang="  ")]
    return "\n\n".join(block for block in [*blocks, "\n".join(written), ending] if block)
