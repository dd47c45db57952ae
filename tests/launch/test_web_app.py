"""The retry in front of Prefect's application."""

import asyncio
import sqlite3
from contextlib import closing

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from bootjack.launch import web_app


@pytest.mark.parametrize(("locked_for", "status", "stored"), [(2, 200, [(b"a run",)]), (9, 503, [])])
def test_a_request_that_meets_a_locked_database_is_tried_again(locked_for, status, stored, monkeypatch):
    monkeypatch.setattr(web_app, "_PAUSE_SECONDS", 0)

    async def submit(request):
        tries.append(body := await request.body())
        if len(tries) > locked_for:
            other.rollback()
        own.execute("insert into runs values (?)", [body])
        return Response()

    async def post():
        inner = Starlette(
            routes=[Route("/", submit, methods=["POST"])], exception_handlers={Exception: lambda *_: Response("", 503)}
        )
        transport = httpx.ASGITransport(web_app.WebApp(inner, "a:b"), raise_app_exceptions=False)
        return await httpx.AsyncClient(transport=transport).post("http://127.0.0.1/", content=b"a run")

    with closing(sqlite3.connect("db", timeout=0)) as own, closing(sqlite3.connect("db")) as other:
        tries = []
        other.executescript("create table runs (name); begin immediate")
        assert (asyncio.run(post()).status_code, own.execute("select * from runs").fetchall()) == (status, stored)
