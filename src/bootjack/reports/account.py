"""A whole run, or a dry run, in words."""

from bootjack.errors import counted, listing
from bootjack.store.records import DryRun, ErrorGroup, Summary
from bootjack.wording import Block, as_text, duration, paragraphs, printable

ROUTES = frozendict({"in-process": "in this process", "prefect": "as a Prefect flow"})


def answer_sentence(summary: Summary) -> str:
    if not summary.has_figures:
        return summary.shortfall()
    night = summary.night
    usual = night.sentence() if night and night.verdict not in (None, "first") else summary.answer()
    sentence = " ".join(summary.alarms()) or usual
    return sentence if summary.status == "complete" else f"Incomplete ({summary.fits.share}): {sentence}"


def result_blocks(summary: Summary) -> list[Block]:
    return [block for block in summary.blocks() + (summary.night.blocks() if summary.night else []) if block]


def failure_lines(summary: Summary) -> list[str]:
    failures = [f"Failed in {_which(group)}: {group.message}" for group in summary.errors[:5]]
    if rest := summary.errors[5:]:
        others = f"{counted(len(rest), 'other error')}, in {counted(sum(group.count for group in rest), 'fit')},"
        failures.append(f"{others} can be seen in the JSON.")
    return failures


def _which(group: ErrorGroup) -> str:
    if group.count == len(group.resamples):
        return f"{counted(group.count, 'fit')} ({listing(group.resamples, 5)})"
    return f"{counted(group.count, 'fit')}, in {counted(len(group.resamples), 'block')} ({listing(group.resamples, 5)})"


def run_sentence(summary: Summary) -> str:
    if not (fits := summary.fits).planned and summary.status == "complete":
        return f"Run {summary.run} complete, {ROUTES[str(summary.route)]}."
    if not fits.planned:
        return f"Run {summary.run} has not finished: it is still going, or was interrupted."
    tally = f"{fits.fitted:,} fitted, {fits.cached:,} cached" + (f", {fits.failed:,} failed" if fits.failed else "")
    if untried := fits.planned - fits.finished - fits.failed:
        tally += f", {untried:,} not tried"
    return f"Run {summary.run} {summary.status}, {ROUTES[str(summary.route)]}: {tally}{summary.fits_beyond()}."


def plain_report(summary: Summary) -> str:
    blocks = [
        paragraphs(summary.setup_lines()),
        *map(as_text, result_blocks(summary)),
        paragraphs([f"Note: {note.message}" for note in summary.notes] + failure_lines(summary), hang="  "),
        "\n".join(printable(f"{what}: {file}") for what, file in summary.files().items() if file),
        run_sentence(summary),
    ]
    return "\n\n".join(block for block in blocks if block)


def plain_dry_run(plan: DryRun) -> str:
    cost = f"Fits: {plan.fits.planned:,} planned, {plan.fits.cached:,} of them cached."
    if plan.likely_seconds:
        cost += f" Likely time: {duration(plan.likely_seconds)}, from one trial fit."
    lines = [
        *plan.setup,
        f"Features: {listing(plan.features, 60)}.",
        f"Metrics: {', '.join(plan.metric_names)}.",
        cost,
        *(f"Note: {note.message}" for note in plan.notes),
        "This was a dry run; nothing was stored.",
    ]
    return paragraphs(lines, hang="  ")
