"""A tuning's sections of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from bootjack.errors import counted
from bootjack.jobs.evaluate import report
from bootjack.jobs.tune.summary import TuningManifest, worded
from bootjack.reports.drawing import Plot, Table, intervals_plot
from bootjack.store.store import Store
from bootjack.wording import estimate_text, interval_text, number

_PLOTTED, _LISTED = 10, 60


def exhibits(store: Store, manifest: TuningManifest) -> Iterator[Plot | Table]:
    summary = manifest.summary
    if summary.best_params is None:
        return
    name, rows = next(iter(summary.metrics)), summary.candidates
    numbered = [(f"{place} ({row.status})", row) for place, row in enumerate(rows[:_PLOTTED], start=1)]
    caption = "The leading candidates, by their place in the table below. One that reaches 0 may be as good."
    yield intervals_plot("candidates", "Candidates against the best", caption, f"lead in {name}", numbered, 0)
    yield from report.exhibits(store, manifest)
    cells = [
        [
            str(place),
            row.status,
            estimate_text(row),
            interval_text(row),
            number(row.score),
            str(row.folds),
            worded(row.params),
        ]
        for place, row in enumerate(rows[:_LISTED], start=1)
    ]
    header = ["place", "status", "lead", f"{summary.percent} interval", f"own {name}", "folds", "parameters"]
    caption = "One that was clearly behind, or could gain next to nothing, was dropped before the last fold."
    yield Table(
        "Candidates",
        caption + f" The first {_LISTED} of {len(rows):,} are shown." * (len(rows) > _LISTED),
        [header, *cells],
    )


def methods_sentences(store: Store, manifest: TuningManifest, members: Mapping[str, Any]) -> Iterator[str]:
    summary = manifest.summary
    yield from report.methods_sentences(store, manifest, members, "tuned")
    if summary.best_params is not None:
        yield (
            f"Of {counted(summary.tried, 'candidate')}, dropping after each fold those clearly behind, the best "
            f"by {next(iter(summary.metrics))} had {worded(summary.best_params)}. The estimates allow for that "
            "choice by the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018)."
        )
