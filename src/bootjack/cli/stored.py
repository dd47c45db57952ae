"""The commands that only read a stored run. What fits or draws is imported only if it is needed."""

from copy import replace
from pathlib import Path

from bootjack.jobs.nightly.study import read_rules
from bootjack.store.records import Manifest, Summary
from bootjack.store.runs import find_run
from bootjack.store.store import Store
from bootjack.studies.anchoring import check_report_file
from bootjack.studies.files import is_study_file
from bootjack.studies.locations import absolute, store_location
lazy from bootjack.jobs.evaluate.subgroups import with_subgroups
lazy from bootjack.jobs.nightly.history_page import write_history_page
lazy from bootjack.reports.page import write_report


def opened_run(run: str, location: str | None, by: str | None) -> tuple[Store, Manifest]:
    manifest = find_run(store := Store(store_location(location)), run)
    return store, manifest if by is None else with_subgroups(store, manifest, by)


def reported(run: str, location: str | None, by: str | None = None, file: str | None = None) -> Summary:
    if file is not None:
        check_report_file(file)
    store, manifest = opened_run(run, location, by)
    return replace(manifest.summary, report=write_report(store, manifest, file and absolute(file, Path.cwd())))


def history_page(study: str, location: str | None, file: str | None) -> str:
    if file is not None:
        check_report_file(file)
    name, _, own = read_rules(study) if is_study_file(study) else (study, None, None)
    return write_history_page(Store(store_location(location or own)), name, file and absolute(file, Path.cwd()))
