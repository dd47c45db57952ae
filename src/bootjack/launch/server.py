"""A Prefect server of our own. Unlike Prefect's default it has a password, and it never outlives its parent."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from bootjack.errors import InputError
from bootjack.served import HOST

_START_SECONDS = 180


class Server:
    """Port 0 is any free one. Without `ui_folder`, there is no UI and no scheduler."""

    def __init__(self, port: int, password: str, ui_folder: Path | None) -> None:
        try:
            with socket.create_server((HOST, port)) as listener:
                self._port = listener.getsockname()[1]
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}); choose another with --port."
            ) from error
        self.address = f"http://{HOST}:{self._port}"
        self._settings = {
            "PREFECT_SERVER_API_AUTH_STRING": password,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": self.address,
            "PREFECT_SERVER_UI_API_URL": "/api",
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(ui_folder or ""),
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "ERROR",
            "PREFECT_SERVER_LOGGING_LEVEL": "ERROR",
        }
        if ui_folder is None:
            unused = ("UI", "SERVICES_SCHEDULER", "SERVICES_LATE_RUNS")
            self._settings |= {f"PREFECT_SERVER_{part}_ENABLED": "false" for part in unused}

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def start(self) -> None:
        """It runs until the program ends: Prefect sends its last logs and events just before `atexit`."""
        with tempfile.TemporaryFile() as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "bootjack.launch.web_app", str(self._port)],
                env=os.environ | self._settings,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that after Ctrl-C it can still record how the flows ended
            )
            try:
                if not self._comes_up():
                    log.seek(0)
                    last_words = (log.read().decode(errors="replace").strip().splitlines() or ["it timed out"])[-1]
                    raise InputError(f"The Prefect server did not start ({last_words}).")
            except BaseException:
                self._process.kill()
                self._process.communicate()
                raise
        atexit.register(self._process.communicate)  # which closes its stdin, and waits

    def _comes_up(self) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while self.is_running and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((HOST, self._port)):
                return True
            time.sleep(0.05)
        return False
