"""What our own server runs: Prefect's application, behind a page for each report and a retry of busy answers.

Run as a module, this serves on the port given, for as long as its parent lives.
"""

import asyncio
import base64
import gc
import os
import secrets
import signal
import sys
import threading
import time
from itertools import count

import uvicorn
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
lazy from prefect.server.api.server import create_app
lazy from prefect.settings import get_current_settings

from bootjack.errors import InputError
from bootjack.served import HOST, REPORTS, store_of_report
lazy from bootjack.reports.page import report_page
lazy from bootjack.store.runs import read_manifest
lazy from bootjack.store.store import Store

_BUSY, _TRIES, _PAUSE_SECONDS = 503, 6, 0.3


class WebApp:
    def __init__(self, prefect: ASGIApp, password: str) -> None:
        self._prefect, self._credentials = prefect, b"Basic " + base64.b64encode(password.encode())
        self._drawing = asyncio.Lock()  # matplotlib's settings are global

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._prefect(scope, receive, send)
        elif scope["path"].startswith(REPORTS):
            await (await self._report(Request(scope)))(scope, receive, send)
        else:
            await self._with_retries(scope, receive, send)

    async def _report(self, request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), self._credentials):
            advice = (
                "Log in with the line of bootjack's password file: the user name before its colon, the password after."
            )
            return PlainTextResponse(advice, 401, {"WWW-Authenticate": 'Basic realm="bootjack"'})
        run = request.scope["path"].removeprefix(REPORTS)
        if (location := store_of_report(run)) is None:
            return PlainTextResponse("No such run was made on this server.", 404)
        try:
            async with self._drawing:
                return HTMLResponse(
                    await asyncio.to_thread(_page, location, run), headers={"Cache-Control": "no-store"}
                )
        except InputError as error:
            return PlainTextResponse(str(error), 404)

    async def _with_retries(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Prefect answers 503 when SQLite is locked. Its client then tries again, but its UI does not."""
        heard: list[Message] = []
        for tried in count(1):
            if not await self._is_busy(scope, heard, receive, send, may_retry=tried < _TRIES):
                return
            await asyncio.sleep(_PAUSE_SECONDS * tried)

    async def _is_busy(self, scope: Scope, heard: list[Message], receive: Receive, send: Send, may_retry: bool) -> bool:
        again, is_busy = list(heard), False

        async def replay() -> Message:
            if again:
                return again.pop(0)
            heard.append(message := await receive())
            return message

        async def unless_busy(message: Message) -> None:
            nonlocal is_busy
            is_busy |= may_retry and message.get("status") == _BUSY
            if not is_busy:
                await send(message)

        try:
            await self._prefect(dict(scope), replay, unless_busy)
        except Exception:  # Starlette raises the error again once it has answered
            if not is_busy:
                raise
        return is_busy


def _page(location: str, run: str) -> str:
    manifest = read_manifest(store := Store(location), run)
    return report_page(store, manifest, manifest.summary.report)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent lets go or dies
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(5)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    gc.disable()  # Prefect's imports make no garbage, and searching them for it takes a second
    api = get_current_settings().server.api
    assert api.auth_string is not None
    app = WebApp(create_app(final=True), api.auth_string.get_secret_value())
    gc.freeze()
    gc.enable()
    uvicorn.run(app, host=HOST, port=int(sys.argv[1]), log_level="error", timeout_keep_alive=api.keepalive_timeout)
