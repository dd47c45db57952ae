"""A scoring's sections of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from bootjack.jobs.compare import report as of_several
from bootjack.jobs.evaluate import report as of_one
from bootjack.jobs.score.summary import ScoreManifest, ScoresManifest
from bootjack.reports.drawing import Plot, Table
from bootjack.reports.methods import opening_sentences
from bootjack.store.store import Store


def exhibits(store: Store, manifest: ScoreManifest | ScoresManifest) -> Iterator[Plot | Table]:
    if isinstance(manifest, ScoresManifest):
        return of_several.exhibits(store, manifest)
    return of_one.exhibits(store, manifest)


def methods_sentences(store: Store, manifest: Any, members: Mapping[str, ScoreManifest]) -> Iterator[str]:
    summary = manifest.summary
    yield from opening_sentences(manifest, members, "scored", "the predictions as they were made, with no refit")
    yield from summary.aim_lines()
    yield summary.design.worded(summary.design.estimation, summary.unit)
    yield from of_one.interval_sentences(summary, members)
    if len(members) > 1:
        yield of_several.PAIRED
