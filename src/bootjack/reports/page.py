"""The report: one page that needs no other file, no script and no network."""

from bootjack.models.named import NAMED
from bootjack.records import Manifest
from bootjack.reports.drawing import as_data_uri
from bootjack.reports.exhibits import Exhibits
from bootjack.reports.html import render
from bootjack.store.runs import AnyManifest, manifests_of, run_path
from bootjack.store.store import Store
from bootjack.wording.answer import methods_paragraph

# These change how far the answer can be trusted, so they come straight after it.
_URGENT = {"target-leak", "incomplete", "stopped-early", "id-column-kept"}


def report_page(store: Store, manifest: AnyManifest) -> str:
    summary, members, exhibits = manifest.summary, manifests_of(store, manifest), Exhibits(store, manifest)
    return render(
        "report.html",
        summary,
        created=f"{manifest.created:%Y-%m-%d %H:%M} UTC",
        is_alarming=summary.status != "complete" or bool(summary.night and summary.night.alarm),
        urgent=[note for note in summary.notes if note.code in _URGENT],
        plots=[(plot, as_data_uri(plot)) for plot in exhibits.plots()],
        tables=exhibits.tables(),
        methods=methods_paragraph(summary, members, _averaged(store, members), NAMED),
    )


def _averaged(store: Store, members: dict[str, Manifest]) -> list[str]:
    """The metrics that could not be pooled over rows, and so have no influence."""
    names = []
    for member in (member for member in members.values() if member.summary.is_scored):
        pooled = store.read_table(run_path(member.summary.run, "influence.parquet")).column_names
        names += [name for name in member.summary.metrics if name not in pooled + member.resampled_metrics]
    return list(dict.fromkeys(names))
