"""The report: one page that needs no other file, no script and no network."""

from bootjack.reports.drawing import as_data_uri
from bootjack.reports.exhibits import Exhibits
from bootjack.reports.html import render
from bootjack.statistics.metrics import METRICS, RowMetric
from bootjack.store.runs import AnyManifest, manifests_of
from bootjack.store.store import Store
from bootjack.wording.answer import methods_paragraph

# These change how far the answer can be trusted, so they come straight after it.
_URGENT = {"target-leak", "incomplete", "stopped-early", "id-column-kept"}


def report_page(store: Store, manifest: AnyManifest) -> str:
    summary, members, exhibits = manifest.summary, manifests_of(store, manifest), Exhibits(store, manifest)
    pooled = {name for name, metric in METRICS.items() if isinstance(metric, RowMetric)}
    pooled |= {"roc_auc"} if summary.method != "bootstrap" else set()
    names = dict.fromkeys(name for member in members.values() for name in member.summary.metrics)
    return render(
        "report.html",
        summary,
        created=f"{manifest.created:%Y-%m-%d %H:%M} UTC",
        is_alarming=summary.status != "complete" or bool(summary.night and summary.night.alarm),
        urgent=[note for note in summary.notes if note.code in _URGENT],
        plots=[(plot, as_data_uri(plot)) for plot in exhibits.plots()],
        tables=exhibits.tables(),
        methods=methods_paragraph(summary, members, [name for name in names if name not in pooled]),
    )
