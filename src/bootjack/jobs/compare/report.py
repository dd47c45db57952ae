"""A comparison's sections of the report."""

from collections.abc import Iterator, Mapping

from bootjack.jobs.compare.summary import ComparisonManifest
from bootjack.jobs.evaluate import report
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.reports.drawing import MOST_INTERVALS, Plot, intervals_plot
from bootjack.store.store import Store

PAIRED = "Differences are paired, with a Bonferroni adjustment over the pairs of models for each metric."


def exhibits(store: Store, manifest: ComparisonManifest) -> Iterator[Plot]:
    summary = manifest.summary
    for name in dict.fromkeys(row.metric for row in summary.differences):
        own = [(model, metrics[name]) for model, metrics in summary.models.items() if name in metrics]
        caption = f"{summary.percent} intervals. They can overlap though one model is clearly ahead."
        yield intervals_plot("models", f"{name} of each model", caption, name, own)
        gaps = [(f"{row.a} - {row.b}", row) for row in summary.differences if row.metric == name][:MOST_INTERVALS]
        caption = "Paired on the same rows. An interval that crosses 0 means that we cannot tell."
        yield intervals_plot("gaps", f"Differences in {name}", caption, f"difference in {name}", gaps, 0)
    yield from report.time_plots(store, summary)
    yield from report.subgroup_plots(summary)
    yield from report.importance_plots(summary)


def methods_sentences(
    store: Store, manifest: ComparisonManifest, members: Mapping[str, EvaluationManifest]
) -> Iterator[str]:
    yield from report.methods_sentences(store, manifest, members, "compared")
    yield PAIRED
