"""A run in words and a short table, for a terminal or a Python prompt."""

import math
import shutil
import textwrap
from collections.abc import Sequence

from bootjack.errors import counted, listing
from bootjack.records import DryRun, MetricSummary, Note, PredictionSummary, Setup, Summary

_MEANINGS = {
    "subsample": "The interval (corrected t) is for how well this model, fitted on all the rows, does on new "
    "data from the same source.",
    "bootstrap": "Each fit saw about 63% of the {units}, so the estimate is a little pessimistic. The sd is the "
    "spread of single resamples, not an interval; the method auto gives one.",
    "kfold": "The sd is the spread of single folds, not an interval; the method auto gives one.",
    "jackknife": "The held-out predictions are pooled and scored once. The method auto gives an interval.",
}
_ROUTES = {"in-process": "in this process", "prefect": "as a Prefect flow"}


def plain_report(summary: Summary) -> str:
    blocks = [_paragraphs(_setup_lines(summary))]
    if isinstance(summary, PredictionSummary):
        blocks += _prediction_blocks(summary)
    elif summary.fits.finished:
        meaning = _MEANINGS[summary.method].format(units="groups" if summary.groups else "rows")
        blocks += [table(_metric_rows(summary)), _paragraphs([meaning])]
    failures = [
        f"Failed in {counted(group.count, 'resample')} ({listing(group.resamples, 5)}): {group.message}"
        for group in summary.errors[:5]
    ]
    if len(summary.errors) > 5:
        failures.append(f"{counted(len(summary.errors) - 5, 'other error')} can be seen in the JSON.")
    blocks.append(_paragraphs(_note_lines(summary.notes) + failures, hang="  "))
    fits = summary.fits
    if fits.planned:
        tally = f"{fits.fitted:,} fitted, {fits.cached:,} cached" + (f", {fits.failed:,} failed" if fits.failed else "")
        blocks.append(f"Run {summary.run} {summary.status}, {_ROUTES[str(summary.route)]}: {tally}.")
    else:
        blocks.append(f"Run {summary.run} has not finished: it is still going, or was interrupted.")
    return "\n\n".join(block for block in blocks if block)


def plain_dry_run(plan: DryRun) -> str:
    cost = f"Fits: {plan.fits.planned:,} planned, {plan.fits.cached:,} of them cached."
    if plan.likely_seconds:
        cost += f" Likely time: {_duration(plan.likely_seconds)}, from one trial fit."
    lines = [
        *_setup_lines(plan),
        f"Features: {listing(plan.features, 60)}.",
        f"Metrics: {', '.join(plan.metric_names)}.",
        cost,
        *_note_lines(plan.notes),
        "This was a dry run; nothing was stored.",
    ]
    return _paragraphs(lines, hang="  ")


def negative_variance_sentence(negative: int, total: int, trees_needed: int | None) -> str:
    return (
        f"{negative:,} of {counted(total, 'variance')} came out negative, which is noise from too few trees, so "
        f"they have no standard error; use the method auto, or about {rounded_up(trees_needed or 0):,} trees."
    )


def rounded_up(count: int) -> int:
    step = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / step) * step


def table(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in cells)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def printable(text: str) -> str:
    """Control characters in a user's text are shown, not obeyed."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def number(value: float | None, resolution: float = math.inf) -> str:
    """Four significant digits, or more if that is too coarse to show a difference of `resolution`."""
    if value is None:
        return "-"
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.3e}"
    return f"{value:,.{max(_decimals(value, 4), _decimals(resolution, 2))}f}"


def _decimals(value: float, significant: int) -> int:
    if value == 0 or math.isinf(value):
        return 0
    return min(12, max(0, significant - 1 - math.floor(math.log10(abs(value)))))


def _setup_lines(setup: Setup) -> list[str]:
    if setup.classes is None:
        outcome = "a number"
    elif setup.task == "binary":
        outcome = f"2 classes; positive is {setup.positive}"
    else:
        outcome = f"{len(setup.classes)} classes"
    unit = "group" if setup.groups else "row"
    scheme = {
        "subsample": f"{setup.resamples:,} random 90/10 splits of the {unit}s",
        "bootstrap": f"{setup.resamples:,} bootstrap resamples of the {unit}s, scored out of bag",
        "kfold": f"{setup.resamples:,}-fold cross-validation over the {unit}s",
        "jackknife": f"the jackknife, leaving out each {unit} in turn",
    }.get(setup.method)
    if new_rows := getattr(setup, "new_rows", None):
        members = counted(setup.resamples, getattr(setup, "members", "members").removesuffix("s"))
        scheme = f"{members}, each on a bootstrap resample of the {unit}s; {counted(new_rows, 'new row')}"
    rows = counted(setup.rows, "row") + (f" in {setup.groups:,} groups" if setup.groups else "")
    return [
        f"{setup.model} predicting {setup.target} ({outcome}) from {counted(len(setup.features), 'feature')}.",
        f"{rows}; {scheme}.",
    ]


def _prediction_blocks(summary: PredictionSummary) -> list[str]:
    if summary.table is None:
        return []
    figures = _prediction_figures(summary)
    level = f"{summary.level * 100:g}%"
    subject = "mean" if summary.task == "regression" else "probability"
    lines = [f"lower and upper ({level}) are for the fitted {subject}: how it would vary over fresh training sets."]
    if summary.task == "regression":
        lines.append(f"outcome_lower and outcome_upper ({level}) are for the outcome itself.")
    if summary.variance.noise is not None:
        lines.append(f"Each variance ({summary.method}) is itself uncertain by about {summary.variance.noise:.0%}.")
    if (summary.variance.trees_needed or 0) > summary.resamples:
        needed = rounded_up(summary.variance.trees_needed or 0)
        lines.append(f"About {needed:,} {summary.members} would bring its Monte Carlo error under 20%.")
    written = f"Predictions: {summary.out or summary.table}"
    return [table(list(figures.items())), _paragraphs([" ".join(lines)]), printable(written)]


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
    ending = f"The runs were made {_ROUTES[str(summaries[0].route)]}; `bootjack show RUN` gives the details of each."
    blocks = [_paragraphs(_setup_lines(summaries[0])), table(rows), _paragraphs(list(dict.fromkeys(notes)), hang="  ")]
    return "\n\n".join(block for block in [*blocks, "\n".join(written), ending] if block)


def _metric_rows(summary: Summary) -> list[list[str]]:
    rows = [["metric", "estimate"], *([name, number(m.estimate)] for name, m in summary.metrics.items())]
    if summary.method == "subsample":
        last = [f"{summary.level * 100:g}% interval", *map(_interval, summary.metrics.values())]
    elif summary.method == "jackknife":
        return rows
    else:
        last = ["mean of scores (+/- sd)", *map(_spread, summary.metrics.values())]
    return [[*row, cell] for row, cell in zip(rows, last, strict=True)]


def _interval(metric: MetricSummary) -> str:
    if metric.lower is None or metric.upper is None:
        return "-"
    width = metric.upper - metric.lower
    return f"{number(metric.lower, width)} to {number(metric.upper, width)}"


def _spread(metric: MetricSummary) -> str:
    mean, sd = metric.resample_mean, metric.resample_sd
    if mean is None or not sd or sd < 1e-8:
        return number(mean) + ("" if sd is None else f" (+/- {number(sd)})")
    decimals = max(_decimals(sd, 1), _decimals(mean, 2))
    return f"{mean:,.{decimals}f} (+/- {sd:,.{decimals}f})"


def _note_lines(notes: list[Note]) -> list[str]:
    return [f"Note: {note.message}" for note in notes]


def _paragraphs(lines: list[str], hang: str = "") -> str:
    width = min(100, shutil.get_terminal_size((100, 24)).columns)
    return "\n".join(
        textwrap.fill(printable(line), width, subsequent_indent=hang, break_on_hyphens=False, break_long_words=False)
        for line in lines
    )


def _duration(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    size, unit = next(
        pair for pair in [(3600, "hour"), (60, "minute"), (1, "second")] if seconds >= 2 * pair[0] or pair[0] == 1
    )
    return f"about {counted(round(seconds / size), unit)}"
