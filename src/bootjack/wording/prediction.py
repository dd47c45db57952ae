"""Prediction runs in words."""

from collections.abc import Sequence

from bootjack.errors import counted
from bootjack.records import (
    PredictionSummary,
)
from bootjack.wording.evaluation import interval_text
from bootjack.wording.setup import ROUTES, setup_lines
from bootjack.wording.text import Block, number, paragraphs, printable, rounded_up, table


def negative_variance_sentence(negative: int, total: int, trees_needed: int | None) -> str:
    return (
        f"{negative:,} of {counted(total, 'variance')} came out negative, which is noise from too few trees, so "
        f"they have no standard error; use the method auto, or about {rounded_up(trees_needed or 0):,} trees."
    )


def prediction_blocks(summary: PredictionSummary) -> list[Block]:
    if summary.table is None:
        return []
    figures = _prediction_figures(summary)
    level = f"{summary.level * 100:g}%"
    for name, metric in summary.metrics.items():
        figures[name] += "" if metric.lower is None else f" ({level} interval {interval_text(metric)})"
    subject = "mean" if summary.task == "regression" else "probability"
    lines = [f"lower and upper ({level}) are for the fitted {subject}: how it would vary over fresh training sets."]
    if summary.task == "regression":
        lines.append(f"outcome_lower and outcome_upper ({level}) are for the outcome itself.")
    if summary.variance.noise is not None:
        lines.append(f"Each variance ({summary.method}) is itself uncertain by about {summary.variance.noise:.0%}.")
    if (summary.variance.trees_needed or 0) > summary.resamples:
        needed = rounded_up(summary.variance.trees_needed or 0)
        lines.append(f"About {needed:,} {summary.members} would bring its Monte Carlo error under 20%.")
    return [[["on the new rows", "value"], *figures.items()], " ".join(lines)]


def _prediction_figures(summary: PredictionSummary) -> dict[str, str]:
    figures = {name: number(metric.estimate) for name, metric in summary.metrics.items()}
    if summary.outcome_coverage is not None:
        figures["outcomes in their interval"] = f"{summary.outcome_coverage:.1%}"
    return figures | {"mean variance": number(summary.variance.mean), "median se": number(summary.variance.median_se)}


def plain_sweep(name: str, summaries: Sequence[PredictionSummary]) -> str:
    """The runs of a sweep over the parameter `name`, side by side."""
    figures = [_prediction_figures(summary) for summary in summaries]
    columns = list(dict.fromkeys(column for row in figures for column in row))
    rows = [[name, *columns, "run"]]
    notes, written = [], []
    for summary, row in zip(summaries, figures, strict=True):
        value = str(summary.params[name])
        status = "" if summary.status == "complete" else " (incomplete)"
        rows.append([value, *(row.get(column, "-") for column in columns), summary.run + status])
        for note in summary.notes:
            notes.append(
                f"Note: {note.message}"
                if all(note in s.notes for s in summaries)
                else f"Note ({value}): {note.message}"
            )
        notes += [f"Failed ({value}): {group.message}" for group in summary.errors[:1]]
        written += [printable(f"Predictions: {summary.out}")] if summary.out and summary.table else []
    ending = f"The runs were made {ROUTES[str(summaries[0].route)]}; `bootjack show RUN` gives the details of each."
    blocks = [paragraphs(setup_lines(summaries[0])), table(rows), paragraphs(list(dict.fromkeys(notes)), hang="  ")]
    return "\n\n".join(block for block in [*blocks, "\n".join(written), ending] if block)
