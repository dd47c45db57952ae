import compileall
import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from hypothesis import settings

from bootjack import telemetry
from bootjack.cli.app import main

telemetry.opt_out()
for name in [name for name in os.environ if name.startswith("PREFECT_API") or name == "BOOTJACK_STORE"]:
    del os.environ[name]

# So that no test finds the developer's own `bootjack serve`, profile or database.
_HOME = tempfile.TemporaryDirectory()
os.environ |= {"PREFECT_HOME": _HOME.name, "MPLBACKEND": "agg"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
# Tests write no bytecode, so without this every process that they start would compile bootjack again.
for folder in ("src", "flows", "tasks"):
    compileall.compile_dir(ROOT / folder, quiet=2)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left alone with one."""
    items.sort(key=lambda item: item.path.parent.name not in ("launch", "flows", "workers"))


@dataclass
class Output:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout, parse_constant=pytest.fail)

    @property
    def codes(self):
        return [note["code"] for note in self.json["notes"]]

    @property
    def counts(self):
        fits = self.json["fits"]
        return fits["fitted"], fits["cached"], fits["failed"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and leaves none of its modules imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    # Otherwise every test has another environment, and no worker process is reused.
    monkeypatch.delenv("PYTEST_CURRENT_TEST", raising=False)
    yield
    forget_modules(tmp_path)


def forget_modules(folder):
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") or "").startswith(str(folder)):
            del sys.modules[name]


@pytest.fixture
def penguins(tmp_path):
    return pd.read_csv(shutil.copy(ROOT / "data" / "penguins.csv", tmp_path))


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Runs a command in this process, importing the user's modules afresh as a new process would."""

    def run(*arguments):
        forget_modules(tmp_path)
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["bootjack", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Output(stop.value.code, *capfd.readouterr())

    return run


def command(*arguments):
    return [str(Path(sys.executable).with_name("bootjack")), *map(str, arguments)]


def run_command(*arguments, **environment):
    done = subprocess.run(
        command(*arguments), env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    return Output(done.returncode, done.stdout, done.stderr)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stored_fits(store=".bootjack"):
    return len(list(Path(store).glob("fits/*/*/*.parquet")))


@pytest.fixture
def page():
    """A page in Chromium. It is not shared, as Playwright keeps an event loop running in this thread."""
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page()
        browser.close()


class Inbox(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.bodies.append(notice["message"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def inbox():
    """A service that takes notices."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Inbox) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        server.bodies, server.status, server.token = [], 200, "t0ps3cret"
        server.address = f"json://127.0.0.1:{server.server_port}/{server.token}"
        yield server
        server.shutdown()


class Server:
    def __init__(self, url, home, password=None):
        self.url, self.auth = url, password and tuple(password.split(":"))
        self.environment = {"PREFECT_API_URL": url, "PREFECT_HOME": str(home)}

    def post(self, path, **body):
        for _ in range(5):  # 503 means that SQLite is busy; Prefect's own client tries again too
            answer = httpx.post(f"{self.url}/{path}", json=body, auth=self.auth, timeout=30)
            if answer.status_code != 503:
                break
            time.sleep(1)
        return answer.raise_for_status().json()

    def is_up(self):
        try:
            return httpx.get(f"{self.url}/health").is_success
        except httpx.TransportError:
            return False

    def latest_flow_run(self):
        due = {"expected_start_time": {"before_": datetime.now(UTC).isoformat()}}
        return self.post("flow_runs/filter", flow_runs=due, sort="EXPECTED_START_TIME_DESC", limit=1)[0]

    def task_states(self, flow_run):
        """Task name, less its model -> state name, once the server has recorded the last task."""

        def recorded():
            tasks = self.post("task_runs/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})
            states = {task["name"].rpartition(": ")[2]: task["state_name"] for task in tasks}
            return (
                states.get("aggregate") == "Completed" and not {"Pending", "Running"} & set(states.values()) and states
            )

        return wait_until(recorded)


@pytest.fixture(scope="module")  # an idle one still takes a share of a core
def server(tmp_path_factory):
    """A real Prefect server."""
    home = tmp_path_factory.mktemp("prefect")
    port = free_port()
    start = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port), "--no-ui"]
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(
            start, env=os.environ | {"PREFECT_HOME": str(home)}, stdout=log, stderr=log, cwd=home
        )
    try:
        running = Server(f"http://127.0.0.1:{port}/api", home)
        wait_until(running.is_up, 180)
        yield running
    finally:
        process.terminate()
        process.wait(60)


# A model that files beside it can steer: `broken`, `crash` and `hang` list the seeds (mod 4) that do so,
# `slow` delays each fit, and `gate` holds back all but the first six.
STEERED_MODEL = """
import ctypes
import os
import time
from pathlib import Path

from sklearn.tree import DecisionTreeClassifier

HERE = Path(__file__).parent


class Steered(DecisionTreeClassifier):
    def fit(self, X, y):
        print("fitting")
        with (HERE / "calls").open("a") as calls:
            calls.write(f"{os.getpid()}\\n")
        if (HERE / "slow").exists():
            time.sleep(0.2)
        kind = str(self.random_state % 4)
        if (HERE / "crash").exists() and kind in (HERE / "crash").read_text():
            os._exit(1)
        if (HERE / "hang").exists() and kind in (HERE / "hang").read_text():
            ctypes.PyDLL(None).sleep(600)  # native code that holds the GIL
        while (HERE / "gate").exists() and len((HERE / "calls").read_text().split()) > 6:
            time.sleep(0.05)
        if (HERE / "broken").exists() and kind in (HERE / "broken").read_text():
            raise RuntimeError("out of luck" if kind != "1" else "out of time")
        return super().fit(X, y)
"""


@pytest.fixture
def steered(penguins):
    """The arguments that evaluate the steered model."""
    Path("steered.py").write_text(STEERED_MODEL)
    options = "--target sex --drop species --drop island --model steered:Steered --method bootstrap"
    return ["evaluate", "penguins.csv", *options.split()]


def calls():
    """The process id of each fit of the steered model so far."""
    return Path("calls").read_text().split() if Path("calls").exists() else []


@pytest.fixture
def study(steered):
    """30 fits, with the one on all the rows."""
    return [*steered, "--resamples", 29, "--json"]


@pytest.fixture
def undisturbed(cli, study):
    metrics = cli(*study, "--store", "clean", "--jobs", 1).json["metrics"]
    Path("calls").unlink()
    return metrics
