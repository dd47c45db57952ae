"""Worker processes: a crash or a timeout costs one fit, whatever kind of program has started them."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import calls, command, is_alive, run_command, wait_until

pytestmark = pytest.mark.slow


def test_a_crashed_worker_costs_one_resample(cli, study, undisturbed):
    Path("crash").write_text("0")
    crashed = cli(*study, "--resamples", 8, "--jobs", 2)
    Path("crash").rename("broken")
    assert 0 < crashed.counts[2] == cli(*study, "--resamples", 8).counts[2]
    assert "worker process died" in crashed.json["errors"][0]["message"]
    Path("broken").unlink()
    assert cli(*study).json["metrics"] == undisturbed


def test_a_lone_resample_that_crashes_again_does_not_take_the_rerun_with_it(cli, study):
    cli(*study, "--resamples", 2, "--jobs", 2)
    min(Path(".bootjack/fits").rglob("*.parquet")).unlink()
    Path("crash").write_text("0123")
    assert run_command("rerun", "latest", "--json").counts == (0, 2, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forked")
def test_a_commands_workers_are_forks_that_see_what_the_users_module_has_since_set_up(study, undisturbed):
    setup = "import psutil\nos.environ['SET_AT_IMPORT'] = 'yes'\nHERE ="
    check = "assert os.environ['SET_AT_IMPORT'] and psutil.Process().cmdline() == psutil.Process().parent().cmdline()"
    source = Path("steered.py").read_text().replace("HERE =", setup).replace('print("fitting")', check)
    Path("steered.py").write_text(source)
    assert run_command(*study, "--jobs", 2).json["metrics"] == undisturbed
    assert len(set(calls())) == 2 and not any(map(is_alive, calls()))


def test_a_fit_stuck_in_native_code_is_stopped_at_the_timeout(cli, study):
    study = [*study, "--resamples", 5]
    Path("broken").write_text("0")
    doomed = cli(*study, "--store", "other").json["errors"][0]["resamples"]
    Path("broken").rename("hang")
    stopped = cli(*study, "--timeout", 2, "--jobs", 1)
    [group] = stopped.json["errors"]
    assert (stopped.status, group["resamples"], "timeout of 2 s" in group["message"]) == (4, doomed, True)
    Path("hang").unlink()
    assert cli("rerun", "latest", "--json").json["metrics"] == cli(*study, "--store", "other").json["metrics"]


def test_a_killed_worker_is_replaced_and_its_fit_made_again(study, undisturbed):
    Path("gate").touch()
    with subprocess.Popen(command(*study, "--jobs", 2), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        wait_until(lambda: len(calls()) > 6)
        os.kill(int(calls()[-1]), signal.SIGKILL)
        Path("gate").unlink()
        assert json.load(run.stdout)["metrics"] == undisturbed
    assert run.returncode == 0


SCRIPT = """
import multiprocessing, os, subprocess, sys, time
from concurrent.futures import ProcessPoolExecutor
import numpy as np
from sklearn.dummy import DummyRegressor
import bootjack

class Noisy(DummyRegressor):
    def fit(self, X, y):
        with open("calls", "a") as calls:
            print(os.getpid(), file=calls)
        if os.path.exists("hang"):
            with open("children", "a") as children:
                print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid, file=children)
            time.sleep(60)
        return super().fit(X, y + np.random.random())

def error(timeout):
    y = np.arange(20.0)
    result = bootjack.evaluate(Noisy(), y[:, None], y, method="kfold", folds=2, n_jobs=1, timeout=timeout)
    return float(result.metrics.estimate.iloc[0])
"""


def run_script(ending, start="script.py"):
    Path("script.py").write_text(SCRIPT + ending)
    # The time limit is below that for which idle workers wait.
    done = subprocess.run([sys.executable, start], input=SCRIPT + ending, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize("start", ["script.py", "-"], ids=["unguarded script", "no file, as in a notebook"])
def test_a_program_runs_once_and_its_calls_share_a_worker_that_ends_with_it(start):
    program, first, second = run_script("print(os.getpid(), error(60), error(60))", start)
    [worker] = set(calls())
    assert (first, worker != program, is_alive(worker)) == (second, True, False)


@pytest.mark.parametrize(
    "pool",
    [
        "multiprocessing.get_context('fork').Pool(1)",
        "multiprocessing.get_context('spawn').Pool(1)",
        "ProcessPoolExecutor(1)",
    ],
)
def test_a_call_inside_another_pool_has_workers_of_its_own(pool):
    ending = f"""
if __name__ == "__main__":
    print(error(60))  # this leaves an idle worker for a fork to inherit
    with {pool} as pool:
        print(*pool.map(error, [None, 60]))
"""
    outside, *inside = run_script("import warnings; warnings.simplefilter('ignore', DeprecationWarning)" + ending)
    assert (inside, len(set(calls()))) == ([outside] * 2, 3)
    wait_until(lambda: not any(map(is_alive, calls())), 20)


def test_a_timeout_ends_the_processes_that_the_fit_has_started():
    Path("hang").touch()
    assert run_script("try: error(1)\nexcept bootjack.FitError: print('stopped')") == ["stopped"]
    children = Path("children").read_text().split()
    assert (len(children) > 0, any(map(is_alive, children))) == (True, False)


def test_the_programs_own_joblib_is_undisturbed():
    ending = "import joblib; error(60); print(*joblib.Parallel(2)(map(joblib.delayed(len), [np.ones(10**6)] * 2)))"
    assert run_script(ending) == ["1000000"] * 2
