"""Where a command's work runs: in this process, or as a Prefect flow."""

import os

from bootjack.records import DryRun, Summary
from bootjack.stages.chain import run_here
from bootjack.stages.dry_run import dry_runs
from bootjack.stages.load import load_rerun, load_study
from bootjack.store.runs import find_run
from bootjack.store.store import Store
from bootjack.study import AnyStudy, is_import_path, store_location


def dry_run(study: AnyStudy) -> list[DryRun]:
    jobs = [load_study(single, Store(study.store), write=False) for single in study.expanded()]
    return [plan for job in jobs for plan in dry_runs(job)]


def run_study(study: AnyStudy, prefect: bool) -> list[Summary]:
    if not _as_flow(prefect):
        return [run_here(load_study(single, Store(study.store))) for single in study.expanded()]
    from bootjack import launch

    # A typo should not wait for a server to start. A loader may be costly, so it is called only once.
    sources = [study.data, getattr(study, "new", None)]
    if launch.needs_own_server() and not any(isinstance(source, str) and is_import_path(source) for source in sources):
        load_study(study.expanded()[0], Store(study.store))
    with launch.connected() as flows:
        return flows.study(study)


def rerun(run: str, location: str | None, jobs: int | None, batch_size: int | None, prefect: bool) -> list[Summary]:
    store = Store(store_location(location))
    if not _as_flow(prefect):
        return [run_here(load_rerun(store, run, jobs=jobs, batch_size=batch_size))]
    from bootjack import launch

    found = find_run(store, run).summary.run
    with launch.connected() as flows:
        return flows.rerun(found, store.location, jobs, batch_size)


def demo(studies: list[AnyStudy]) -> list[Summary]:
    from bootjack import launch

    with launch.connected() as flows:
        return [summary for study in studies for summary in flows.study(study)]


def _as_flow(prefect: bool) -> bool:
    return prefect or bool(os.environ.get("PREFECT_API_URL"))
