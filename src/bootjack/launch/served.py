"""What `bootjack serve` keeps on disk: its password, and where it is listening."""

import os
import secrets
from pathlib import Path

from pydantic import BaseModel

from bootjack.errors import InputError
from bootjack.store.process_mark import ProcessMark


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
