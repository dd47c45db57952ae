"""Running whole commands for the benchmarks, with or without a Prefect server."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from timing import BOOTJACK

from bootjack.launch.server import Server


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def whole_command(arguments, folder, environment=None, watch_memory=False, program=BOOTJACK):
    settings = os.environ | {"PREFECT_HOME": f"{folder}/prefect"} | (environment or {})
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [program, *map(str, arguments)], cwd=folder, env=settings, stdout=log, stderr=subprocess.STDOUT
        )
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                # The proportional size counts a page that processes share only once.
                peak = max(peak, sum(one.memory_full_info().pss for one in [parent, *parent.children(recursive=True)]))
            time.sleep(0.1)
        if process.wait():
            log.seek(0)
            raise RuntimeError(log.read().decode())
    return Cost(time.perf_counter() - started, peak)


def start_server(folder):
    """Returns the environment that sends a command to it. It ends with this program."""
    os.environ["PREFECT_HOME"], password = f"{folder}/prefect", f"bench:{os.urandom(12).hex()}"
    (server := Server(0, password, Path(folder, "ui"))).start()
    return {"PREFECT_API_URL": f"{server.address}/api", "PREFECT_API_AUTH_STRING": password}
