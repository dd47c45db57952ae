"""The last stage: a job's subgroups and its report, where they are asked for."""

from collections.abc import Mapping
from pathlib import Path

from bootjack.stages.run import Scorable
from bootjack.stages.subgroups import stored_column, subgroups
from bootjack.store.local import output_file
from bootjack.store.runs import AnyManifest, run_path
from bootjack.store.store import Store
lazy from bootjack.reports.page import report_page


def add_subgroups(manifest: AnyManifest, runs: Mapping[str, Scorable], by: str) -> None:
    if scored := {model: run for model, run in runs.items() if run.manifest.summary.is_scored}:
        manifest.summary.subgroups = subgroups(scored, stored_column(next(iter(scored.values())), by))


def write_report(store: Store, manifest: AnyManifest, file: str | None) -> str:
    """To `file`, or else into the store. Returns the place."""

    page, path = report_page(store, manifest), run_path(manifest.summary.run, "report.html")
    if file is None:
        store.write_text(path, page)
        return f"{store.location}/{path}"
    with output_file(Path(file)) as stream:
        stream.write(page.encode())
    return file
