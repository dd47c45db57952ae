"""Tables in several files, in databases, and cut to their latest period."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from conftest import free_port

PASSWORD = "pa55-w0rd"
FLAGS = ["--target", "y", "--prediction", "p", "--json"]


@pytest.fixture
def table():
    generator = np.random.default_rng(0)
    made = pd.DataFrame(
        {"day": pd.date_range("2026-03-01", periods=3).repeat(100), "p": generator.random(300).round(4)}
    )
    return made.assign(y=np.where(generator.random(300) < made.p, "yes", "no"), note="100%: fine")


def figures(output):
    assert output.status == 0, output.stderr
    return output.json["rows"], output.json["metrics"]


@pytest.fixture
def whole(cli, table):
    table.to_csv("whole.csv", index=False)
    return figures(cli("score", "whole.csv", *FLAGS))


@pytest.mark.parametrize("data", ["days", "days/*.csv", "d*/2026-03-0?.csv"])
def test_files_saved_in_different_ways_make_one_table(cli, table, whole, data):
    Path("days").mkdir()
    table[:100].to_csv("days/2026-03-01.csv", index=False)
    table[100:200].iloc[:, ::-1].to_csv("days/2026-03-02.csv", index=False, sep=";")
    table[200:].rename(columns=str.upper).to_csv("days/2026-03-03.csv", index=False)
    table[:0].to_csv("days/2026-03-04.csv", index=False)
    Path("days/.draft.csv").write_text("half,a\nfile")
    assert figures(cli("score", data, *FLAGS)) == whole
    table.drop(columns="p").to_csv("days/2026-03-05.csv", index=False)
    assert "2026-03-05.csv and 2026-03-01.csv do not have the same columns" in cli("score", data, *FLAGS).stderr


@pytest.mark.parametrize(("latest", "rows"), [("1", 100), ("2d", 200), ("30d", 300)])
def test_a_study_may_take_the_latest_period(cli, table, whole, latest, rows):
    table.sample(frac=1, random_state=0).to_csv("mixed.csv", index=False)
    found, metrics = figures(cli("score", "mixed.csv", *FLAGS, "--time", "day", "--latest", latest))
    right = ((table.p > 0.5) == (table.y == "yes"))[-rows:].mean()
    assert (found, metrics["accuracy"]["estimate"]) == (rows, pytest.approx(right))


@pytest.fixture(scope="module")
def postgres():
    if not (programs := sorted(Path("/usr/lib/postgresql").glob("*/bin"))) and not shutil.which("initdb"):
        pytest.skip("needs PostgreSQL's initdb")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it will not run as root

    def run(name, *arguments):
        program = programs[-1] / name if programs else name
        subprocess.run([program, "-D", "data", *arguments], cwd=folder, user=user, check=True, timeout=120)

    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or os.geteuid())
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "reader", "--pwfile", "password", "-A", "scram-sha-256", "--no-sync", "-E", "UTF8")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        yield f"postgresql://reader:{PASSWORD}@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def query(request, cli, table, monkeypatch):
    address = "sqlite:///rows.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    table.to_sql("scored", engine, index=False, if_exists="replace", dtype={"p": sqlalchemy.Numeric(6, 4)})
    monkeypatch.setenv("WAREHOUSE", address)

    def run(sql, keys=""):
        Path("s.yaml").write_text(f'data: {{sql: "{sql}", env: WAREHOUSE}}\ntarget: y\nprediction: p\n{keys}')
        return cli("nightly", "s.yaml", "--json", "--set-reference")

    return run


def test_a_query_gives_what_the_file_does(query, whole):
    assert figures(query("select * from scored where note like '%: fine'")) == whole
    assert figures(query("select * from scored", "time: day\nlatest: 1d"))[0] == 100
    assert not any(PASSWORD.encode() in path.read_bytes() for path in Path(".bootjack").rglob("*.*"))


def test_a_query_cannot_write(query):
    assert (query("delete from scored returning *").status, figures(query("select * from scored"))[0]) == (2, 300)


def test_a_failed_query_names_its_cause_and_not_the_password(query, monkeypatch):
    assert "nowhere" in query("select * from nowhere").stderr
    monkeypatch.setenv("WAREHOUSE", os.environ["WAREHOUSE"].replace(PASSWORD, "wr0ng-w0rd"))
    assert "wr0ng" not in query("select * from nowhere").stderr
    monkeypatch.delenv("WAREHOUSE")
    assert "Set the environment variable WAREHOUSE" in query("select 1").stderr
