"""Choosing a Prefect server: the user's, that of a running `bootjack serve`, or an embedded one."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
lazy from urllib.request import getproxies

lazy import httpx
lazy from prefect.client.orchestration import get_client
lazy from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    PREFECT_CLIENT_MAX_RETRIES,
    get_current_settings,
    temporary_settings,
)

from bootjack.errors import InputError
from bootjack.launch.server import Server
from bootjack.served import find_served, served_password


def has_configured_server() -> bool:
    return bool(get_current_settings().api.url)


def needs_embedded_server() -> bool:
    return not has_configured_server() and find_served() is None


@contextmanager
def any_server() -> Iterator[bool]:
    """Points Prefect's client at a server. Yields whether that is an embedded one."""
    if has_configured_server():
        check_connection()
        yield False
    elif (address := find_served()) is not None:
        with client_of(address, served_password()):
            yield False
    else:
        print("Starting a temporary Prefect server...", file=sys.stderr, flush=True)
        password = f"bootjack:{secrets.token_urlsafe(24)}"
        server = Server(0, password, ui_folder=None)
        server.start()
        with client_of(server.address, password):
            yield True


def client_of(address: str, password: str) -> AbstractContextManager[Any]:
    _skip_proxy(address)
    return temporary_settings({PREFECT_API_URL: f"{address}/api", PREFECT_API_AUTH_STRING: password})


def _skip_proxy(address: str) -> None:
    """Exempts one port of ours, for HTTP and websockets, here and in child processes.

    It is never undone, since Prefect goes on sending events until the program ends.
    """
    proxies, named = getproxies(), {name.lower() for name in os.environ}
    # Any such variable hides the system's own settings on macOS, so those become variables too.
    os.environ.update({f"{kind}_proxy": url for kind, url in proxies.items() if f"{kind}_proxy" not in named})
    if (exempt := proxies.get("no")) != "*":
        host = address.removeprefix("http://")
        os.environ["no_proxy"] = ",".join(filter(None, [exempt, host, host.replace("127.0.0.1", "localhost")]))


def check_connection() -> None:
    if (address := find_served()) is not None:  # it may be the one that the user has named
        _skip_proxy(address)
    if (problem := connection_problem()) is not None:
        raise InputError(f"Cannot use the Prefect server in PREFECT_API_URL ({problem}); start it, or unset that.")


def connection_problem() -> str | None:
    try:
        with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}), get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except httpx.HTTPStatusError as error:
        return f"it answers {error.response.status_code} {error.response.reason_phrase}"
    except httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError:
        return "it does not answer"  # the error would quote the address, which may hold a password
    return None
