"""The flows, against real Prefect servers."""

import base64
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, command, run_command, wait_until
from pages import opened
from sklearn.datasets import make_regression
from xgboost import XGBRegressor

pytestmark = pytest.mark.slow


def test_the_demo_runs_its_worked_examples_on_an_embedded_server(tmp_path):
    output = run_command("demo", "--json", PREFECT_HOME=str(tmp_path / "home"))
    bootstrap, jackknife, forest = output.json["runs"]
    assert (output.status, bootstrap["route"], jackknife["route"]) == (0, "prefect", "prefect")
    accuracy = bootstrap["metrics"]["accuracy"]
    assert f"{accuracy['resample_mean']:.2f} {accuracy['resample_sd']:.2f}" == "0.90 0.01"

    X, y = make_regression(n_samples=100, n_features=5, noise=0.1, random_state=42)
    model = XGBRegressor(n_estimators=100, learning_rate=0.1, random_state=42, n_jobs=1)
    loop = [model.fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] for i in range(100)]
    assert jackknife["metrics"]["rmse"]["estimate"] == pytest.approx(np.sqrt(np.mean((y - loop) ** 2)), abs=1e-9)

    assert (forest["command"], forest["route"], forest["status"]) == ("predict", "prefect", "complete")

    with closing(sqlite3.connect(tmp_path / "home" / "prefect.db")) as database:
        assert database.execute("select state_name from flow_run").fetchall() == [("Completed",)] * 3
        tasks = database.execute("select name, state_name from task_run").fetchall()
    assert {state for _, state in tasks} == {"Completed"}
    assert sum(name.endswith(": aggregate") for name, _ in tasks) == 3


def artefacts(store):
    paths = [path for folder in ("snapshots", "resamples", "fits") for path in Path(store, folder).rglob("*.parquet")]
    return {path.relative_to(store): path.read_bytes() for path in paths}


@pytest.mark.parametrize("flags", [[], ["--batch-size", 7, "--jobs", 3]])
def test_a_flow_writes_what_a_local_run_writes(cli, server, penguins, flags):
    study = ["evaluate", "penguins.csv", "--target", "species", "--param", "subsample=0.5", "--resamples", 12, "--json"]
    local = cli(*study, "--store", "local")
    flow = run_command(*study, "--store", "flow", *flags, **server.environment)
    assert (local.json["route"], flow.json["route"], flow.stderr) == ("in-process", "prefect", "")
    assert flow.json["metrics"] == local.json["metrics"]
    assert artefacts("flow") == artefacts("local")


def test_failed_resamples_fail_the_flow_and_its_rerun_fits_only_them(cli, server, steered):
    study = [*steered, "--resamples", 10, "--batch-size", 1, "--json"]
    undisturbed = cli(*study, "--store", "clean", "--jobs", 1).json["metrics"]
    Path("broken").write_text("0")
    first = run_command(*study, **server.environment)
    failed = first.json["errors"][0]["resamples"]
    flow_run = server.latest_flow_run()
    assert (first.status, flow_run["state_name"]) == (4, "Failed")
    assert flow_run["name"] == "penguins.csv: sex by steered:Steered"
    assert flow_run["state"]["message"].startswith("Incomplete (")
    assert 'steered.py", line' in flow_run["state"]["message"] and "fitting.py" not in flow_run["state"]["message"]
    assert "Traceback" not in first.stderr
    chain = dict.fromkeys(["load data", "draw resamples", "aggregate"], "Completed")
    fits = {f"fit {k}": "Failed" if k in failed else "Completed" for k in range(11)}
    assert server.task_states(flow_run) == chain | fits

    Path("broken").unlink()
    again = run_command("rerun", first.json["run"], "--json", **server.environment)
    flow_run = server.latest_flow_run()
    assert (again.status, again.json["metrics"], flow_run["state_name"]) == (0, undisturbed, "Completed")
    fits = {f"fit {k}": "Completed" if k in failed else "Cached" for k in range(11)}
    assert fits.items() <= server.task_states(flow_run).items()


def upstream_of_each(server, last):
    """Task name -> the names of the tasks that Prefect draws an edge from, in the latest flow run."""
    in_run = {"id": {"any_": [server.latest_flow_run()["id"]]}}

    def recorded():
        tasks = server.post("task_runs/filter", flow_runs=in_run)
        return any(task["name"] == last for task in tasks) and all(task["end_time"] for task in tasks) and tasks

    tasks = wait_until(recorded)
    names = {task["id"]: task["name"].removeprefix("steered:Steered: ") for task in tasks}
    return {
        names[task["id"]]: {names[edge["id"]] for edges in task["task_inputs"].values() for edge in edges}
        for task in tasks
    }


def test_prefects_graph_has_an_edge_from_each_stage_to_the_next_though_some_fits_fail(server, steered):
    Path("broken").write_text("0")
    study = [*steered, "--resamples", 10, "--batch-size", 1, "--jobs", 1, "--by", "island", "--report", "report.html"]
    assert run_command(*study, **server.environment).status == 4
    fits = [f"fit {k}" for k in range(11)]
    assert upstream_of_each(server, "report") == {
        "load data": set(),
        "draw resamples": {"load data"},
        **{fit: {"draw resamples"} for fit in fits},
        "aggregate": {"load data", *fits},
        "subgroups": {"aggregate"},
        "report": {"subgroups"},
    }


def test_the_predict_flow_writes_what_a_local_run_writes(cli, server, penguins):
    study = ["predict", "penguins.csv", "--target", "sex", "--holdout", 0.2, "--resamples", 60, "--json"]
    study += ["--sweep", "max_features=1,3"]
    cli(*study, "--store", "local", "--out", "local.csv", "--jobs", 1)
    flow = run_command(*study, "--store", "flow", "--out", "flow.csv", **server.environment)
    assert [run["route"] for run in flow.json["runs"]] == ["prefect"] * 2
    assert artefacts("flow") == artefacts("local")
    assert Path("flow-max_features=3.csv").read_text() == Path("local-max_features=3.csv").read_text()
    cli(*study[:-2], "--save", "kept", "--variance", "ij")
    loading = ["predict", "--load", "kept", "--new", "penguins.csv", "--json"]
    flow = run_command(*loading, **server.environment).json
    assert (flow["route"], flow["metrics"]) == ("prefect", cli(*loading).json["metrics"])


@pytest.mark.parametrize(
    "study",
    [
        ["compare", "--model", "linear", "--model", "xgboost"],
        ["evaluate", "--precision", 0.004],
        ["tune", "--draws", 8],
    ],
)
def test_comparisons_added_resamples_and_tunings_are_the_same_as_flows(cli, server, penguins, study):
    study = [*study, "penguins.csv", "--target", "sex", "--json"]
    local, flow = cli(*study, "--store", "local").json, run_command(*study, **server.environment).json
    assert (flow["route"], flow["fits"]["fitted"] > 30) == ("prefect", True)
    assert [flow.get(key) for key in ("fits", "metrics", "differences")] == [
        local.get(key) for key in ("fits", "metrics", "differences")
    ]


def test_ctrl_c_ends_a_flow_and_keeps_its_fits(cli, server, steered):
    Path("slow").touch()
    with subprocess.Popen(
        command(*steered, "--jobs", 2),
        env=os.environ | server.environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            wait_until(lambda: len(list(Path(".bootjack").glob("fits/*/*/*.parquet"))) >= 6)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert server.latest_flow_run()["state_name"] == "Crashed"
    Path("slow").unlink()
    assert 6 <= cli("rerun", "latest", "--json").counts[1] < 100


def test_a_flow_stops_early_too(server, penguins):
    study = ["evaluate", "penguins.csv", "--target", "sex", "--param", "max_depth=-3", "--resamples", 500, "--json"]
    output = run_command(*study, "--jobs", 2, "--batch-size", 1, **server.environment)
    assert (output.status, "stopped-early" in output.codes) == (4, True)
    assert len(server.task_states(server.latest_flow_run())) < 12


def test_bad_input_to_a_flow_is_still_one_sentence(server, penguins):
    output = run_command("evaluate", "penguins.csv", "--target", "sexx", **server.environment)
    assert (output.status, output.stderr) == (2, "Unknown column 'sexx'; did you mean 'sex'?\n")


def test_the_deployments_run_on_a_worker(cli, server, penguins, tmp_path):
    def prefect(*arguments, cwd=None):
        start = [sys.executable, "-m", "prefect", *arguments]
        subprocess.run(start, env=os.environ | server.environment, cwd=cwd, check=True, timeout=200)

    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    server.post("work_pools/", name="bootjack", type="process", base_job_template=template)
    shutil.copy(ROOT / "prefect.yaml", tmp_path)
    shutil.copytree(ROOT / "data", tmp_path / "data")
    own = Path("data/studies/penguin-sex.yaml")
    own.write_text(own.read_text().replace("cron: 0 2 * * *", "cron: 15 3 1 * *\n  timezone: Asia/Tokyo"))
    prefect("--no-prompt", "deploy", "--all")
    [schedule] = [
        found["schedule"] for deployed in server.post("deployments/filter") for found in deployed["schedules"]
    ]
    assert (schedule["cron"], schedule["timezone"]) == ("15 3 1 * *", "Asia/Tokyo")
    deployments = {deployment["name"]: deployment["id"] for deployment in server.post("deployments/filter")}
    assert {"evaluate", "compare", "tune"} < deployments.keys()
    Path("elsewhere").mkdir()
    penguins.assign(guess=2008.5).to_csv("guesses.csv", index=False)
    study = {"data": "penguins.csv", "target": "sex", "model": "linear", "jobs": 1}
    earlier = cli("evaluate", "penguins.csv", "--target", "year", "--resamples", 2, "--json").json["run"]
    parameters = {
        "predict": {"study": study | {"holdout": 0.2, "resamples": 25, "variance": "j", "save": "kept"}},
        "score": {"study": {"data": "guesses.csv", "target": "year", "prediction": ["guess"]}},
        "rerun": {"run": earlier},
        "penguin-sex": {},
    }
    ids = [
        server.post(f"deployments/{deployments[name]}/create_flow_run", parameters=given)["id"]
        for name, given in parameters.items()
    ]
    prefect("worker", "start", "--pool", "bootjack", "--run-once", cwd="elsewhere")
    assert [run["state_name"] for run in server.post("flow_runs/filter", flow_runs={"id": {"any_": ids}})] == [
        "Completed"
    ] * 4
    stored = cli("runs", "--json").json["runs"]
    assert [(run["route"], run["status"]) for run in stored] == [("prefect", "complete")] * 4


def test_the_manuals_flow_example_runs(server, penguins):
    example = (ROOT / "docs/prefect.md").read_text().split("```python")[1].split("```")[0]
    done = subprocess.run([sys.executable, "-c", example], env=os.environ | server.environment, capture_output=True)
    assert float(done.stdout) > 0.8


MARKUP = "<img src=x onerror=alert(1)><b>$\\x$ [a](b) {{7*7}}"


def test_markup_and_formulas_stay_text(cli, page, penguins, server):
    labels = {"male": f"={MARKUP}", "female": "@SUM(1)\x1b[31m"}
    table = penguins.assign(sex=penguins.sex.map(labels), island=MARKUP + penguins.island)
    table.rename(columns={"sex": MARKUP, "species": f"={MARKUP}"}).to_csv("penguins.csv", index=False)
    output = run_command(
        "evaluate",
        "penguins.csv",
        "--model",
        "linear",
        "--report",
        "r.html",
        "--target",
        MARKUP,
        "--by",
        "island",
        **server.environment,
    )
    assert (output.status, "\x1b" in output.stdout, MARKUP in output.stdout) == (0, False, True)
    assert MARKUP in opened(page)[0]
    assert page.locator("b b, td b, h1 b, img:not([src^='data:'])").count() == 0

    shown = server.post("artifacts/filter", flow_runs={"id": {"any_": [server.latest_flow_run()["id"]]}})
    assert {"metrics", "subgroups", "roc-plot", "calibration-plot"} <= {artifact["key"] for artifact in shown}
    assert [artifact for artifact in shown if "<" in artifact["description"]] == []
    [plot] = [artifact["data"] for artifact in shown if artifact["key"] == "subgroups-plot"]
    assert b"&lt;img" in base64.b64decode(plot.partition(",")[2])

    cli("predict", "penguins.csv", "--target", MARKUP, "--holdout", 0.2, "--resamples", 10, "--out", "p.csv")
    assert set(pd.read_csv("p.csv").predicted_class) == {f"'{label}" for label in labels.values()}


def test_a_server_that_refuses_is_named_as_the_cause(server, penguins):
    environment = server.environment | {"PREFECT_API_URL": f"{server.url}/nowhere"}
    output = run_command("evaluate", "penguins.csv", "--target", "sex", **environment)
    assert (output.status, output.stderr.count("\n"), "PREFECT_API_URL" in output.stderr) == (2, 1, True)
