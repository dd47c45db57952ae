"""Stage 4: count what became of a run's fits, and have it score them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bootjack.errors import counted
from bootjack.notes import Note
from bootjack.pipeline.job import Job, Ledger
from bootjack.store.records import ErrorGroup, FitCounts

_PREPARATIONS = frozendict(
    encode="text was one-hot encoded",
    categorise="text was taken as categories",
    impute="missing numbers took the median",
)


def aggregate(job: Job, model: str, ledger: Ledger) -> Job:
    run, statuses = job.runs[model].with_ledger(ledger), Counter[str]()
    for entry in (ledger := run.ledger):
        statuses[entry.status] += entry.fits
    skipped, _ = statuses.pop("skipped", 0), statuses.pop("refused", 0)
    counts = FitCounts(planned=statuses.total(), **{name: statuses[name] for name in ("fitted", "cached", "failed")})
    run, remarks, findings = run.with_summary(status=counts.status, fits=counts, errors=_error_groups(ledger)).score()
    notes = [*run.manifest.notes, *_fit_notes(counts, skipped), *_remark_notes(remarks), *findings]
    return job.with_runs(job.runs | {model: run.with_summary(notes=notes).extended().saved()})


def _error_groups(ledger: Ledger) -> list[ErrorGroup]:
    by_message = defaultdict(list)
    for entry in ledger:
        if entry.status == "failed":
            by_message[str(entry.error)].append(entry)
    groups = [
        ErrorGroup(
            message=text,
            count=sum(e.fits for e in failed),
            resamples=[e.resample for e in failed],
            traceback=failed[0].traceback,
        )
        for text, failed in by_message.items()
    ]
    return sorted(groups, key=lambda group: -group.count)


def _fit_notes(counts: FitCounts, skipped: int) -> Iterator[Note]:
    if untried := counts.planned - counts.finished - counts.failed:
        message = f"The first fits all failed alike, so the other {untried:,} were not tried."
        yield Note(code="stopped-early", message=message)
    if 0 < counts.finished < counts.planned:
        yield Note(code="incomplete", message=f"The numbers rest on {counts.share}.")
    if skipped:
        yield Note(code="nothing-held-out", message=f"Skipped {counted(skipped, 'resample')} that held nothing out.")


def _remark_notes(of_each_fit: list[dict[str, list[str]]]) -> Iterator[Note]:
    remarks = Counter((code, text) for own in of_each_fit for code, texts in own.items() for text in texts or [""])
    if steps := [words for step, words in _PREPARATIONS.items() if remarks["prepared", step]]:
        message = f"The model refused the table as it is, so within each resample {' and '.join(steps)}."
        yield Note(code="prepared", message=message)
    if count := remarks["one-class", ""]:
        message = f"In {counted(count, 'resample')} the training rows had one class, which was predicted for all."
        yield Note(code="one-class", message=message)
    warnings = [(text, count) for (code, text), count in remarks.most_common() if code == "fit-warning"]
    for text, count in warnings[:3]:
        yield Note(code="fit-warning", message=f"{counted(count, 'fit')} warned: {text}")
