"""What `bootjack serve` keeps on disk: its password, where it is listening, and the reports that it may show."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from bootjack.errors import InputError
from bootjack.store.process_mark import ProcessMark
from bootjack.store.runs import RUN_ID

HOST, REPORTS = "127.0.0.1", "/reports/"


class _Served(BaseModel):
    address: str
    process: ProcessMark


def serve_folder() -> Path:
    return Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser().absolute() / "bootjack"


def password_file() -> Path:
    return serve_folder() / "password"


def served_password() -> str:
    """Made on first use. Prefect takes it as user:password."""
    file = password_file()
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        file.chmod(0o600)
        if not file.read_text().strip():
            file.write_text(f"bootjack:{secrets.token_urlsafe(24)}\n")
        return file.read_text().strip()
    except OSError as error:
        raise InputError(f"Cannot keep the server's password in {file} ({error.strerror}).") from error


def announce_served(address: str) -> None:
    (serve_folder() / "server.json").write_text(_Served(address=address, process=ProcessMark.own()).model_dump_json())


def find_served() -> str | None:
    """The address of a running `bootjack serve`. Once that has ended, its port may be anyone's."""
    try:
        served = _Served.model_validate_json((serve_folder() / "server.json").read_text())
    except OSError, ValueError:
        return None
    return served.address if served.process.is_alive() else None


def offer_report(run: str, store: str, api_url: str | None) -> str | None:
    """The address of the run's report, if the Prefect server at `api_url` is that of `bootjack serve`."""
    if (address := find_served()) is None or (api_url or "").replace("localhost", HOST).rstrip("/") != f"{address}/api":
        return None
    with suppress(OSError):
        (serve_folder() / "reports").mkdir(exist_ok=True)
        (serve_folder() / "reports" / run).write_text(store)
        return f"{address}{REPORTS}{run}"
    return None


def store_of_report(run: str) -> str | None:
    with suppress(OSError):
        return (serve_folder() / "reports" / run).read_text() if re.fullmatch(RUN_ID, run) else None
    return None
