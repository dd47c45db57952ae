"""Where a command's work runs: in this process, or as a Prefect flow. Each route imports only what it needs."""

import os
from typing import Any

from bootjack.launch.served import find_served
from bootjack.locations import store_location
from bootjack.records import DryRun, Summary
from bootjack.store.answers import question_of, recall, remember
from bootjack.store.runs import find_run, read_manifest
from bootjack.store.store import Store
from bootjack.study import AnyStudy, is_import_path
from bootjack.study_file import read_nightly_study
lazy from bootjack.launch import connection, flows, schedules
lazy from bootjack.stages.chain import run_here
lazy from bootjack.stages.dry_run import dry_runs
lazy from bootjack.stages.load import load_study
lazy from bootjack.stages.nightly import load_night
lazy from bootjack.stages.reopen import load_rerun


def dry_run(study: AnyStudy) -> list[DryRun]:

    jobs = [load_study(single, Store(study.store), write=False) for single in study.expanded()]
    return [plan for job in jobs for plan in dry_runs(job)]


def run_study(study: AnyStudy, prefect: bool) -> list[Summary]:
    if not _as_flow(prefect):
        return [_run_single(single) for single in study.expanded()]

    # A typo should not wait for a server to start. A loader may be costly, so it is called only once.
    sources = [study.data, getattr(study, "new", None)]
    has_loader = any(isinstance(source, str) and is_import_path(source) for source in sources)
    if connection.needs_embedded_server() and not has_loader:
        load_study(study.expanded()[0], Store(study.store), write=False)
    with flows.connected() as launcher:
        return launcher.study(study)


def rerun(run: str, location: str | None, prefect: bool, **overrides: Any) -> list[Summary]:

    with Store(store_location(location)) as store:
        if not _as_flow(prefect):
            return [run_here(load_rerun(store, run, **overrides))]
        found = find_run(store, run).summary.run

    with flows.connected() as launcher:
        return launcher.rerun(found, store.location, **overrides)


def nightly(file: str, set_reference: bool, prefect: bool, **overrides: Any) -> list[Summary]:
    study = read_nightly_study(file, **overrides)
    schedules.check_cron(study)
    if _as_flow(prefect):
        with flows.connected() as launcher:
            return launcher.nightly(str(study.file), set_reference, **overrides)

    with Store(study.study.store) as store:
        job = load_night(study, store, set_reference)
        return [] if job is None else [run_here(job)]


def demo(studies: list[AnyStudy]) -> list[Summary]:

    with flows.connected() as launcher:
        return [summary for study in studies for summary in launcher.study(study)]


def _run_single(study: AnyStudy) -> Summary:
    with Store(study.store) as store:
        if (question := question_of(study)) and not study.refresh and (answer := recall(store, question)):
            return answer

        summary = run_here(job := load_study(study, store))
        if question and question == question_of(study):  # the file may have changed while it was read
            remember(store, question, read_manifest(store, job.id))
        return summary


def _as_flow(prefect: bool) -> bool:
    return prefect or bool(os.environ.get("PREFECT_API_URL")) or find_served() is not None
