"""A whole run, or a dry run, in words."""

from bootjack.errors import counted, listing
from bootjack.records import (
    ComparisonSummary,
    DryRun,
    PredictionSummary,
    Summary,
)
from bootjack.wording.evaluation import comparison_blocks, evaluation_blocks, subgroup_blocks
from bootjack.wording.nightly import night_blocks
from bootjack.wording.prediction import prediction_blocks
from bootjack.wording.setup import ROUTES, note_lines, setup_lines
from bootjack.wording.text import Block, as_text, duration, paragraphs, printable


def result_blocks(summary: Summary) -> list[Block]:
    """The figures, with what they mean: the same in a terminal and on a page."""
    blocks: list[Block] = []
    if isinstance(summary, PredictionSummary):
        blocks += prediction_blocks(summary)
    elif isinstance(summary, ComparisonSummary):
        blocks += comparison_blocks(summary) if summary.models else []
    elif summary.fits.finished:
        blocks += evaluation_blocks(summary)
    blocks += subgroup_blocks(summary) + (night_blocks(summary.night) if summary.night else [])
    return [block for block in blocks if block]


def failure_lines(summary: Summary) -> list[str]:
    failures = [
        f"Failed in {counted(group.count, 'resample')} ({listing(group.resamples, 5)}): {group.message}"
        for group in summary.errors[:5]
    ]
    if len(summary.errors) > 5:
        failures.append(f"{counted(len(summary.errors) - 5, 'other error')} can be seen in the JSON.")
    return failures


def run_sentence(summary: Summary) -> str:
    if not (fits := summary.fits).planned:
        return f"Run {summary.run} has not finished: it is still going, or was interrupted."
    tally = f"{fits.fitted:,} fitted, {fits.cached:,} cached" + (f", {fits.failed:,} failed" if fits.failed else "")
    return f"Run {summary.run} {summary.status}, {ROUTES[str(summary.route)]}: {tally}."


def plain_report(summary: Summary) -> str:
    table = getattr(summary, "table", None)
    files = {"Predictions": table and (getattr(summary, "out", None) or table), "Report": summary.report}
    blocks = [
        paragraphs(setup_lines(summary)),
        *map(as_text, result_blocks(summary)),
        paragraphs(note_lines(summary.notes) + failure_lines(summary), hang="  "),
        "\n".join(printable(f"{what}: {file}") for what, file in files.items() if file),
        run_sentence(summary),
    ]
    return "\n\n".join(block for block in blocks if block)


def plain_dry_run(plan: DryRun) -> str:
    cost = f"Fits: {plan.fits.planned:,} planned, {plan.fits.cached:,} of them cached."
    if plan.likely_seconds:
        cost += f" Likely time: {duration(plan.likely_seconds)}, from one trial fit."
    lines = [
        *setup_lines(plan),
        f"Features: {listing(plan.features, 60)}.",
        f"Metrics: {', '.join(plan.metric_names)}.",
        cost,
        *note_lines(plan.notes),
        "This was a dry run; nothing was stored.",
    ]
    return paragraphs(lines, hang="  ")
