"""`bootjack serve`: its server, schedules, UI and recovery."""

import http.server
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from conftest import Server, calls, command, free_port, is_alive, run_command, wait_until
from nights import write_data, write_study

pytestmark = pytest.mark.slow


class Proxy(http.server.BaseHTTPRequestHandler):
    """Notes each request, and passes none on but a notice."""

    def do_GET(self):
        if self.path.startswith("http://127.0.0.1:") and self.path.endswith("/t0ps3cret"):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(httpx.post(self.path, content=body, trust_env=False).status_code)
            self.end_headers()
        else:
            self.server.seen.append(self.path)
            self.send_error(502)

    do_POST = do_PATCH = do_CONNECT = do_GET


@pytest.fixture(scope="module")
def proxy():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, server.seen = f"http://127.0.0.1:{server.server_port}", []
        server.environment = {"http_proxy": address, "https_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        yield server
        server.shutdown()


class Served(Server):
    def __init__(self, folder, proxy):
        self.variables = proxy.environment | {"PREFECT_HOME": str(folder / "home")}
        self.folder, self.port = folder, free_port()
        self.address, self.password_file = f"http://127.0.0.1:{self.port}", folder / "home/bootjack/password"

    def start(self, *studies):
        log = self.folder / "serve.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command("serve", *studies, "--port", self.port),
                cwd=self.folder,
                env=os.environ | self.variables,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )
        wait_until(lambda: "Ready" in log.read_text() or self.process.poll() is not None, 180)
        assert self.process.poll() is None, log.read_text()
        self.password = self.password_file.read_text().strip()
        super().__init__(f"{self.address}/api", self.folder / "home", self.password)
        self.deployments = {found["name"]: found for found in self.post("deployments/filter")}

    def stop(self, politely=False):
        """As Ctrl-C does, or as a service manager does. Returns the processes that outlived it."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate() if politely else os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait(90)
        return [process.cmdline() for process in psutil.wait_procs(family, 5)[1] if is_alive(process.pid)]

    def trigger(self, name, **parameters):
        return self.post(f"deployments/{self.deployments[name]['id']}/create_flow_run", parameters=parameters)["id"]

    def keep_secret(self, name, value):
        code = f"from prefect.blocks.system import Secret; Secret(value={value!r}).save({name!r})"
        variables = self.environment | {"PREFECT_API_AUTH_STRING": self.password}
        subprocess.run([sys.executable, "-c", code], env=os.environ | variables, check=True)

    def runs(self, **conditions):
        return self.post("flow_runs/filter", flow_runs=conditions)

    def reaches(self, run, state):
        wait_until(lambda: self.runs(id={"any_": [run]})[0]["state_name"] == state, 120)


@pytest.fixture(scope="module")
def served(tmp_path_factory, proxy):
    """It is behind a proxy, so its runner and runs work only if they go round that."""
    running = Served(tmp_path_factory.mktemp("served"), proxy)
    (running.folder / "idle.yaml").write_text("data: none.csv\nnightly: {cron: 0 2 29 2 *}")
    running.start("idle.yaml")
    yield running
    assert (running.stop(), proxy.seen) == ([], [])


@pytest.fixture
def deployed(study, tmp_path):
    """The study of the steered model, as a deployment takes it."""
    keys = {"target": "sex", "drop": ["species", "island"], "model": "steered:Steered", "method": "bootstrap"}
    paths = {"data": str(tmp_path / "penguins.csv"), "store": str(tmp_path / ".bootjack")}
    return keys | paths | {"resamples": 29, "python_path": [str(tmp_path)], "jobs": 2}


def test_the_api_needs_the_password_and_serves_no_other_site(served):
    assert set(served.deployments) == {"evaluate", "compare", "score", "tune", "predict", "rerun", "idle"}
    assert httpx.post(f"{served.url}/deployments/filter").status_code == 401
    assert served.password_file.stat().st_mode & 0o777 == 0o600
    said = (served.folder / "serve.log").read_text()
    assert served.password not in said
    assert "At most 5 runs at once" in said
    asked = {"Origin": "http://elsewhere.example", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in httpx.options(f"{served.url}/flows/filter", headers=asked).headers
    family = psutil.Process(served.process.pid).children(recursive=True)
    sockets = [found for process in family for found in process.net_connections() if found.status == "LISTEN"]
    assert {found.laddr.ip for found in sockets} == {"127.0.0.1"}


def test_a_bad_night_fails_its_flow_and_is_told_of_once_though_it_is_retried(cli, served, inbox, tmp_path):
    write_data(0)
    write_study("model: linear\nstore: .bootjack")
    cli("nightly", "s.yaml")
    write_data(1, flipped=0.2).eval("c = c * 100").to_csv("data.csv", index=False)
    write_study("model: linear\nstore: .bootjack", nightly="notify: {secret: alarms}")
    served.keep_secret("alarms", inbox.address)
    served.reaches(run := served.trigger("idle", study=str(tmp_path / "s.yaml")), "Failed")
    served.post(f"flow_runs/{run}/set_state", state={"type": "SCHEDULED", "name": "AwaitingRetry"})
    wait_until(
        lambda: [(own["run_count"], own["state_name"]) for own in served.runs(id={"any_": [run]})] == [(2, "Failed")]
    )
    assert "WORSE" in served.runs(id={"any_": [run]})[0]["state"]["message"]
    worse, [body] = cli("show", "latest", "--json"), inbox.bodies
    assert "WORSE" in body and "c is 100 times larger" in body
    named = {"event": {"name": ["bootjack.nightly.alarm"]}}
    [event] = wait_until(lambda: served.post("events/filter", filter=named)["events"])
    assert (event["payload"]["run"], event["resource"]["prefect.resource.name"]) == (worse.json["run"], "s")
    [drift] = served.post("artifacts/latest/filter", artifacts={"key": {"any_": ["drift"]}})
    assert event["payload"]["drift"][0] == json.loads(drift["data"])[0] == worse.json["night"]["drift"][0]
    assert inbox.token not in str(served.post("logs/filter"))
    [table] = served.post("artifacts/latest/filter", artifacts={"key": {"any_": ["metrics"]}})
    accuracy = worse.json["metrics"]["accuracy"]["estimate"]
    assert json.loads(table["data"])[0]["estimate"] == pytest.approx(accuracy, abs=1e-4)


@pytest.mark.parametrize("route", ["embedded", "named"])
def test_the_users_own_traffic_keeps_its_proxy_and_ours_skips_it(served, proxy, penguins, route, tmp_path):
    theirs = f"http://127.0.0.1:{proxy.server_port}/table"  # a proxy is sent the whole address
    Path("source.py").write_text(
        f"import httpx, pandas\ndef load():\n    httpx.get({theirs!r})\n    return pandas.read_csv('penguins.csv')\n"
    )
    variables = served.variables | {"PREFECT_API_URL": served.url, "PREFECT_API_AUTH_STRING": served.password}
    if route == "embedded":
        variables = proxy.environment | {"PREFECT_HOME": str(tmp_path / "home")}
    done = run_command("evaluate", "source:load", "--target", "sex", "--model", "baseline", "--prefect", **variables)
    seen, proxy.seen = proxy.seen, []
    assert (done.status, seen) == (0, [theirs])


def opened_form(page, served, name):
    """Returns the function that finds a field by its help."""
    page.goto(served.address)
    page.locator("input[type=password]").fill(served.password)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Deployments").first.click()
    page.get_by_role("link", name=name).first.wait_for()
    page.goto(f"{served.address}/deployments/deployment/{served.deployments[name]['id']}/run")
    return lambda text: page.get_by_text(text).locator("xpath=following::*[self::textarea or self::input][1]")


def state_shown(page, served, run, state):
    served.reaches(run, state)
    page.reload()
    page.get_by_role("tab", name="Details").click()
    return page.get_by_text("State Message").locator("xpath=following::*[1]").inner_text()


def test_in_the_browser_a_study_file_and_a_list_of_models_lead_to_the_report(served, page, penguins, tmp_path):
    penguins.assign(**{"<b>mass</b>": penguins.body_mass_g * 250}).drop(columns="body_mass_g").to_csv(
        "p.csv", index=False
    )
    Path("own.yaml").write_text("{data: p.csv, target: <b>mass</b>, method: kfold, jobs: 1}")
    refused = served.trigger("evaluate", study={"data": str(tmp_path / "p.csv")})
    below = opened_form(page, served, "compare")
    page.get_by_text("Relative paths start from the folder").wait_for()
    below("a file's path").fill(f"{tmp_path / 'own.yaml'}\n")
    below("Names, as in").fill("linear, baseline\n")
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("link", name="View run").click()
    run = served.latest_flow_run()["id"]
    assert state_shown(page, served, run, "Completed").startswith("By rmse, linear is better")
    page.get_by_role("main").get_by_text("own.yaml", exact=True).first.wait_for()
    [table] = served.post("artifacts/filter", artifacts={"key": {"any_": ["metrics"]}, "flow_run_id": {"any_": [run]}})
    assert json.loads(table["data"])[0]["estimate"] % 10

    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_role("tabpanel").get_by_text("report", exact=True).click()
    page.wait_for_url("**/artifacts/artifact/**")  # the list that it came from has the report's start too
    link = page.get_by_role("link", name="Open the report").first.get_attribute("href")
    page.get_by_role("main").get_by_text("predicting <b>mass</b>").first.wait_for()
    page.get_by_role("main").get_by_text(str(served.folder / ".bootjack/runs")).first.wait_for()
    assert [httpx.get(link, auth=auth).status_code for auth in (None, ("bootjack", "guess"))] == [401, 401]
    assert httpx.get(f"{served.address}/reports/..%2Fpassword", auth=served.auth).status_code == 404
    reader = page.context.browser.new_page(
        http_credentials=dict(zip(["username", "password"], served.auth, strict=True))
    )
    reader.goto(link)
    assert reader.inner_text("h1").startswith("By rmse")

    page.goto(f"{served.address}/runs/flow-run/{refused}")
    assert state_shown(page, served, refused, "Failed").startswith("Name the column to predict with the field Target")


def test_in_the_browser_retry_refits_only_the_failed_resample(cli, served, page, steered, tmp_path):
    # Of the seeds of these four resamples, one is 0 modulo 4.
    Path("broken").write_text("0")
    pd.read_csv("penguins.csv").drop(columns=["species", "island"]).to_csv("penguins.csv", index=False)
    below = opened_form(page, served, "evaluate")
    (served.folder / "steered.py").symlink_to(tmp_path / "steered.py")
    (served.folder / "broken").symlink_to(tmp_path / "broken")
    (served.folder / "calls").symlink_to(tmp_path / "calls")
    below("a file's path").fill(str(tmp_path / "penguins.csv"))
    below("The column to predict").fill("sex")
    below("xgboost, random-forest").fill("steered:Steered")
    below("for repeated-kfold").fill("4")
    page.get_by_text("auto", exact=True).first.click()
    page.get_by_role("option", name="repeated-kfold").click()
    below("Resamples per Prefect task").fill("1")
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("link", name="View run").click()
    run = served.latest_flow_run()["id"]

    def tasks(state):
        served.reaches(run, state)
        served.task_states({"id": run})
        page.reload()
        page.get_by_role("tab", name="Task Runs").click()
        return page.get_by_role("tabpanel", name="Task Runs")

    tasks("Failed").get_by_text("1 Failed").wait_for()
    assert len(calls()) == 4
    told = state_shown(page, served, run, "Failed")
    assert (
        told.startswith("Incomplete (3 of 4 fits)") and "Note: Left out 11 rows" in told and 'steered.py", line' in told
    )
    for name in ("broken", "penguins.csv"):
        Path(name).unlink()
    page.get_by_role("main").get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Retry").click()
    page.get_by_role("button", name="Retry").click()
    tasks("Completed").get_by_text("Cached", exact=True).nth(2).wait_for()
    assert len(calls()) == 5
    reports = served.post("artifacts/filter", artifacts={"key": {"any_": ["report"]}, "flow_run_id": {"any_": [run]}})
    assert ["Incomplete" in report["data"] for report in reports] == [False]
    assert cli("show", "latest", "--store", served.folder / ".bootjack", "--json").counts == (1, 3, 0)
    (served.folder / "steered.py").unlink()


def test_a_killed_flow_is_retried_and_outlasts_a_server_restart(cli, served, deployed, undisturbed):
    Path("gate").touch()
    run = served.trigger("evaluate", study=deployed)
    wait_until(lambda: len(calls()) > 7)
    workers = set(calls())
    psutil.Process(int(calls()[-1])).parent().kill()
    Path("penguins.csv").unlink()
    wait_until(lambda: set(calls()) - workers)
    assert not any(map(is_alive, workers))

    [server] = [
        child for child in psutil.Process(served.process.pid).children() if "bootjack.launch.web_app" in child.cmdline()
    ]
    server.kill()
    Path("gate").unlink()
    wait_until(lambda: not is_alive(server.pid) and served.is_up())
    served.reaches(run, "Completed")
    [done] = cli("runs", "--json").json["runs"]
    assert (done["metrics"], done["fits"]["cached"] > 0) == (undisturbed, True)


def test_crashes_are_retried_a_bounded_number_of_times_and_then_told_of(served, inbox, tmp_path):
    Path("fatal.py").write_text("import os\nopen(__file__ + '.log', 'a').write('x')\nos._exit(9)\n")
    Path("s.yaml").write_text("data: fatal:load\ntarget: y\nnightly: {notify: {secret: crashes}}")
    served.keep_secret("crashes", inbox.address)
    run = served.trigger("idle", study=str(tmp_path / "s.yaml"))

    def states():
        return [
            state["type"]
            for state in httpx.get(f"{served.url}/flow_run_states/?flow_run_id={run}", auth=served.auth).json()
        ]

    wait_until(lambda: states().count("CRASHED") == 3, 180)
    served.reaches(served.trigger("rerun", run="none"), "Failed")  # time enough for a fourth to be scheduled
    assert (states()[-1], Path("fatal.py.log").read_text()) == ("CRASHED", "xxx")
    assert inbox.bodies == ["The night failed. Its process died 3 times."]


def test_cancelling_stops_the_workers(served, deployed):
    Path("hang").write_text("0123")
    run = served.trigger("evaluate", study=deployed)
    wait_until(lambda: len(calls()) == 2)
    served.post(f"flow_runs/{run}/set_state", state={"type": "CANCELLING"})
    served.reaches(run, "Cancelled")
    wait_until(lambda: not any(map(is_alive, calls())), 20)


def test_after_downtime_runs_resume_missed_nights_collapse_and_the_schedule_fires(served, page, deployed, tmp_path):
    def runs(kind):
        return served.runs(deployment_id={"any_": [served.deployments["s"]["id"]]}, state={"type": {"any_": [kind]}})

    write_data(0, rows=200)
    write_study("model: linear\nstore: .bootjack", nightly="timezone: Asia/Tokyo, cron: 0 2 1 * *")
    Path("gate").touch()
    cut_short = served.trigger("evaluate", study=deployed)
    wait_until(lambda: len(calls()) > 6)
    assert served.stop(politely=True) == []
    Path("gate").unlink()
    served.start(tmp_path / "s.yaml")
    served.reaches(cut_short, "Completed")
    assert served.deployments["s"]["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
    page.goto(f"{served.address}/deployments/deployment/{served.deployments['idle']['id']}")
    page.locator("input[type=password]").fill(served.password)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Deployments").first.wait_for()
    page.goto(f"{served.address}/deployments/deployment/{served.deployments['idle']['id']}")
    page.get_by_role("switch", checked=False).first.wait_for()
    assert page.get_by_role("switch", checked=True).count() == 0
    page.close()  # it would go on polling
    write_study("model: linear\nstore: .bootjack", nightly="cron: '* * * * *'")
    missed = {run["id"] for run in wait_until(lambda: runs("SCHEDULED"))}
    assert served.stop() == []

    # The downtime: the runs that were scheduled ahead are now long overdue.
    past = "2020-01-01 02:00:00.000000"
    with closing(sqlite3.connect(served.folder / "home/prefect.db")) as database, database:
        scheduled = "state_type = 'SCHEDULED'"
        database.execute(
            f"update flow_run set expected_start_time = ?1, next_scheduled_start_time = ?1 where {scheduled}", [past]
        )
        database.execute(
            "update flow_run_state set state_details = json_set(state_details, '$.scheduled_time', ?) "
            "where type = 'SCHEDULED'",
            [past + "Z"],
        )
    served.start(tmp_path / "s.yaml", "idle.yaml")
    assert (served.deployments["idle"]["paused"], served.deployments["idle"]["schedules"][0]["active"]) == (False, True)
    wait_until(lambda: sum(run["state_name"] == "Completed" for run in runs("COMPLETED")) >= 2, 180)
    wait_until(lambda: missed <= {run["id"] for run in runs("COMPLETED")})
    made_up = sorted(run["state_name"] for run in runs("COMPLETED") if run["id"] in missed)
    assert made_up[1:] == ["Skipped"] * (len(missed) - 1) != []
    assert pd.read_parquet(".bootjack/history/s").drop_duplicates("night").verdict.tolist()[:2] == ["first", "steady"]
