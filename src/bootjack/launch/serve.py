"""`bootjack serve`: a server, the deployments and their schedules, and the runner that starts their runs."""

import asyncio
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

import psutil
from prefect.client.orchestration import get_client
from prefect.client.schemas import StateType, filters
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from bootjack.errors import InputError, counted, redacted
from bootjack.flows.nightly import nightly
from bootjack.flows.recovery import retry_if_crashed
from bootjack.jobs.nightly.study import NightlyStudy
from bootjack.launch import connection
from bootjack.launch.flows import flow_named
from bootjack.launch.schedules import schedule_of
from bootjack.launch.server import Server
from bootjack.reports.markdown import markdown_text
from bootjack.served import announce_served, find_served, password_file, serve_folder, served_password
from bootjack.studies.commands import command_names

_POLL_SECONDS = 3
_Deployment = tuple[Any, dict[str, Any]]  # a flow and its options


def serve(studies: Sequence[NightlyStudy], store: str, port: int, limit: int, say: Callable[[str], None]) -> None:
    """Returns on Ctrl-C or SIGTERM."""
    deployments = list(_deployments(studies))
    with suppress(KeyboardInterrupt, asyncio.CancelledError), ExitStack() as stack:
        server = _connect(stack, port, say)
        stack.callback(_end_runs)
        for study in studies:
            zone = schedule_of(study).timezone
            say(f"nightly/{study.name}: {study.rules.cron} ({zone}), stored in {study.study.store}")
        say(f"Other runs are stored in {store}")
        say(f"At most {counted(limit, 'run')} at once; others wait their turn. --limit changes that.")
        while True:
            try:
                asyncio.run(_run(deployments, server, limit, say))
                return
            except Exception:
                # The runner gives up on a server that stays away; the schedules must not.
                if connection.connection_problem() is None:
                    raise
            say("The Prefect server does not answer; waiting for it.")
            while connection.connection_problem() is not None:
                if server is not None and not server.is_running:
                    server.start()
                time.sleep(_POLL_SECONDS)


def _connect(stack: ExitStack, port: int, say: Callable[[str], None]) -> Server | None:
    if connection.has_configured_server():
        connection.check_connection()
        with get_client(sync_client=True) as client:
            say(f"Using the Prefect server at {redacted(str(client.api_url))}")
        return None
    if (address := find_served()) is not None:
        raise InputError(f"bootjack serve is already running at {address}; stop it, and name every study in one.")
    password = served_password()
    server = Server(port, password, serve_folder() / "ui")
    server.start()
    stack.enter_context(connection.client_of(server.address, password))
    announce_served(server.address)
    say(f"Prefect UI: {server.address}")
    say(f"Log in with the line in {password_file()}")
    return server


async def _run(deployments: list[_Deployment], server: Server | None, limit: int, say: Callable[[str], None]) -> None:
    # Schedules stay on when this stops, so that a night missed meanwhile is made up for.
    runner = Runner("bootjack", query_seconds=_POLL_SECONDS, pause_on_shutdown=False, limit=limit)
    paused = [] if server is None else await asyncio.to_thread(lambda: [own.id for own in _nights() if own.paused])
    ids = [
        await runner.aadd_deployment(await flow.ato_deployment(entrypoint_type=EntrypointType.MODULE_PATH, **options))
        for flow, options in deployments
    ]
    if server is not None:
        await asyncio.to_thread(_recover, ids)
        await asyncio.to_thread(_set_schedules, ids, paused)
    say("Ready. Ctrl-C stops it.")
    # Once the runner has set its own handler, which would cancel the runs for good, SIGTERM is made like Ctrl-C.
    loop, this = asyncio.get_running_loop(), asyncio.current_task()
    assert this is not None
    loop.call_soon(lambda: loop.add_signal_handler(signal.SIGTERM, this.cancel))
    keeper = asyncio.create_task(_keep_up(server, say))
    try:
        await runner.start(webserver=False)  # its health server would listen on every interface
    finally:
        keeper.cancel()


def _deployments(studies: Sequence[NightlyStudy]) -> Iterator[_Deployment]:
    where = f"Relative paths are taken from {markdown_text(str(Path.cwd()))}, where `bootjack serve` was started."
    for name in [*command_names(), "rerun"]:
        if name != nightly.name:
            flow = flow_named(name)
            yield flow, {"name": name, "description": f"{flow.description.splitlines()[0]}\n\n{where}"}
    # There is no concurrency limit: its lease would crash a run when the server restarts. The store has its own.
    for study in studies:
        options = {"schedule": schedule_of(study), "parameters": {"study": str(study.file)}, "paused": False}
        yield nightly, {"name": study.name, **options}


def _recover(deployments: list[UUID]) -> None:
    """No other runner uses our own server, so a run that it shows as going died with the last `serve`."""
    going = filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=[StateType.PENDING, StateType.RUNNING]))
    ours = filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=deployments))
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(deployment_filter=ours, flow_run_filter=filters.FlowRunFilter(state=going)):
            crashed: Any = Crashed(message="bootjack serve ended while this was running.")
            client.set_flow_run_state(run.id, crashed, force=True)
            retry_if_crashed(None, run, crashed)


def _nights() -> list[Any]:
    with get_client(sync_client=True) as client:
        nights = filters.FlowFilter(name=filters.FlowFilterName(any_=[nightly.name]))
        return [own for own in client.read_deployments(flow_filter=nights) if own.work_pool_name is None]


def _set_schedules(served: list[UUID], were_paused: list[UUID]) -> None:
    """A study that is no longer served is paused. The UI goes by its schedules, so those follow."""
    nights = _nights()
    with get_client(sync_client=True) as client:
        for deployment in nights:
            if not (is_served := deployment.id in served):
                client.pause_deployment(deployment.id)
            for schedule in deployment.schedules if deployment.id in were_paused or not is_served else []:
                client.update_deployment_schedule(deployment.id, schedule.id, active=is_served)


async def _keep_up(server: Server | None, say: Callable[[str], None]) -> None:
    while server is not None:
        if not server.is_running:
            say("The Prefect server has ended; starting it again.")
            await asyncio.to_thread(server.start)
        await asyncio.sleep(0.5)


def _end_runs() -> None:
    """Leaves none behind."""
    runs = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if os.getsid(child.pid) == os.getsid(0):  # the server has a session of its own, and stops last
                runs += [child, *child.children(recursive=True)]
    for process in psutil.wait_procs(runs, timeout=10)[1]:
        with suppress(psutil.Error):
            process.kill()
