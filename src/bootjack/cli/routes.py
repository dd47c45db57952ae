"""Where a command's work runs: in this process, or as a Prefect flow. Each route imports only what it needs."""

import os
from contextlib import ExitStack
from typing import Any

from bootjack.cli.warm_up import warm_up
from bootjack.jobs.nightly.study import read_nightly_study
from bootjack.served import find_served
from bootjack.store.records import DryRun, Summary
from bootjack.store.runs import find_run
from bootjack.store.store import Store
from bootjack.studies.importing import is_import_path
from bootjack.studies.locations import store_location
from bootjack.studies.study import BaseStudy
lazy from bootjack.jobs.nightly.load import load_night
lazy from bootjack.jobs.nightly.notify import failure_told
lazy from bootjack.launch import connection, flows, schedules
lazy from bootjack.pipeline.chain import run_here
lazy from bootjack.pipeline.dry_run import dry_runs
lazy from bootjack.pipeline.load import load_rerun, load_study


def dry_run(study: BaseStudy) -> list[DryRun]:
    jobs = [load_study(single, Store(study.store), write=False) for single in study.expanded()]
    return [plan for job in jobs for plan in dry_runs(job)]


def run_study(study: BaseStudy, prefect: bool) -> list[Summary]:
    warm_up(study)
    if not _as_flow(prefect):
        return [_run_single(single) for single in study.expanded()]
    # A typo should not wait for a server to start. A loader may be costly, so it is called only once.
    if connection.needs_embedded_server() and not any(map(is_import_path, study.sources())):
        load_study(study.expanded()[0], Store(study.store), write=False)
    with flows.connected() as run_flow:
        return run_flow(study.command, study)


def rerun(run: str, location: str | None, prefect: bool, **overrides: Any) -> list[Summary]:
    with Store(store_location(location)) as store:
        found = find_run(store, run).summary
        if not _as_flow(prefect or bool(found.night and found.night.rules.needs_server)):
            return [run_here(load_rerun(store, run, **overrides)).summary]
    with flows.connected() as run_flow:
        return run_flow("rerun", found.run, store.location, **overrides)


def nightly(file: str, set_reference: bool, prefect: bool, **overrides: Any) -> list[Summary]:
    with ExitStack() as stack:
        with failure_told(file, overrides["store"]):  # a flow tells of its own
            study = read_nightly_study(file, **overrides)
            warm_up(study.study, is_night=True)
            schedules.check_cron(study)
            if not _as_flow(prefect or study.rules.needs_server):
                job = load_night(study, stack.enter_context(Store(study.study.store)), set_reference)
                return [] if job is None else [run_here(job).summary]
            run_flow = stack.enter_context(flows.connected())
        return run_flow("nightly", str(study.file), set_reference, **overrides | {"store": study.study.store})


def demo(studies: list[BaseStudy]) -> list[Summary]:
    with flows.connected() as run_flow:
        return [summary for study in studies for summary in run_flow(study.command, study)]


def _run_single(study: BaseStudy) -> Summary:
    with Store(study.store) as store:
        return run_here(load_study(study, store)).summary


def _as_flow(prefect: bool) -> bool:
    return prefect or bool(os.environ.get("PREFECT_API_URL")) or find_served() is not None
