"""The report: one page that needs no other file, no script and no network. Every value in it is escaped."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bootjack.reports.account import answer_sentence, failure_lines, result_blocks, run_sentence
from bootjack.store.local import output_file
from bootjack.store.records import Manifest, Summary
from bootjack.store.runs import run_path
from bootjack.store.store import Store
from bootjack.wording import printable
lazy from bootjack.reports.drawing import Plot, Table, as_data_uri, exhibits_of
lazy from bootjack.reports.methods import methods_paragraph

# These change how far the answer can be trusted, so they come straight after it.
_URGENT = {
    "target-leak",
    "incomplete",
    "stopped-early",
    "id-column-kept",
    "class-numbers",
    "columns-by-position",
    "splits-leak",
    "tuned-on-this-table",
    "validation-leak",
}
TEMPLATES = Environment(
    loader=PackageLoader("bootjack.reports", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str and not value.isprintable() else value,
)


def write_report(store: Store, manifest: Manifest, file: str | None) -> str:
    """To `file`, or else into the store. Returns the place."""
    return write_page(store, report_page(store, manifest, file), run_path(manifest.summary.run, "report.html"), file)


def write_page(store: Store, page: str, path: str, file: str | None) -> str:
    if file is None:
        store.write_text(path, page)
        return f"{store.location}/{path}"
    with output_file(Path(file)) as stream:
        stream.write(page.encode())
    return file


def report_page(store: Store, manifest: Manifest, file: str | None = None) -> str:
    summary, exhibits = manifest.summary, exhibits_of(store, manifest)
    return render(
        "report.html",
        summary,
        created=f"{manifest.created:%Y-%m-%d %H:%M} UTC",
        is_alarming=not summary.is_sound,
        urgent=[note for note in summary.notes if note.code in _URGENT],
        plots=[(plot, as_data_uri(plot)) for plot in exhibits if isinstance(plot, Plot)],
        tables=[table for table in exhibits if isinstance(table, Table)],
        files=summary.sources() | summary.files() | {"Report": file, "Store": store.location},
        methods=methods_paragraph(store, manifest),
    )


def render(template: str, summary: Summary, **more: Any) -> str:
    answer = answer_sentence(summary)
    return TEMPLATES.get_template(template).render(
        summary=summary,
        answer=answer,
        setup=" ".join(summary.setup_lines()),
        data=summary.data and Path(summary.data).name,
        blocks=[block for block in result_blocks(summary) if block != answer],
        failures=failure_lines(summary),
        ending=run_sentence(summary),
        **more,
    )
