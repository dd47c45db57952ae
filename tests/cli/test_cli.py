import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import ROOT, calls, command, run_command

import bootjack

SEX = ["evaluate", "penguins.csv", "--target", "sex"]


def test_json_has_the_promised_shape_and_the_numbers_of_the_python_api(cli, penguins):
    output = cli(*SEX, "--model", "linear", "--json")
    table = penguins.dropna(subset="sex")
    result = bootjack.evaluate("linear", table.drop(columns="sex"), table.sex)
    assert output.status == 0
    assert output.json["metrics"] == result.to_dict()["metrics"]
    assert output.json["fits"] == {"planned": 30, "fitted": 30, "cached": 0, "failed": 0}
    assert output.json["features"] == [name for name in penguins if name != "sex"]
    expected = {"status": "complete", "task": "binary", "rows": 333, "method": "extrapolated", "positive": "male"}
    assert expected.items() <= output.json.items()
    assert list(result.metrics) == list(output.json["metrics"]["accuracy"])


def test_the_table_says_what_the_interval_means_and_show_repeats_it(cli, penguins):
    printed = cli(*SEX, "--model", "linear", "--level", 0.9).stdout
    assert "90% interval" in printed
    assert "fitted on all the rows" in " ".join(printed.split())
    assert "positive is male" in printed
    [run] = cli("runs", "--json").json["runs"]
    assert f"{run['metrics']['accuracy']['lower']:.2f} to" in printed
    assert cli("show", run["run"]).stdout == printed
    assert run["run"] in cli("runs").stdout


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_what_a_model_prints_stays_out_of_the_json(steered, jobs):
    output = run_command(*steered, "--resamples", 3, "--jobs", jobs, "--json")
    assert output.json["status"] == "complete"
    assert output.stderr.count("fitting") >= 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv", "--target", "sex"], "no file"),
        (["absent.yaml"], "no file"),
        (["penguins.csv"], "--target"),
        (["penguins.csv", "--target", "sexx"], "did you mean 'sex'"),
        ([*SEX[1:], "--drop", "iland"], "did you mean 'island'"),
        ([*SEX[1:], "--group", "bill_depth_m"], "did you mean 'bill_depth_mm'"),
        ([*SEX[1:], "--metric", "acuracy"], "did you mean 'accuracy'"),
        ([*SEX[1:], "--metric", "rmse"], "is for regression"),
        ([*SEX[1:], "--param", "max_dept=3"], "did you mean 'max_depth'"),
        ([*SEX[1:], "--param", "max_depth"], "KEY=VALUE"),
        ([*SEX[1:], "--model", "sklearn.svm:SVC", "--param", "c=1"], "did you mean 'C'"),
        ([*SEX[1:], "--model", "randomforest"], "did you mean 'random-forest'"),
        ([*SEX[1:], "--model", "nowhere:Model"], "No module named 'nowhere'"),
        ([*SEX[1:], "--method", "bootsrap"], "did you mean 'bootstrap'"),
        ([*SEX[1:], "--method", "kfold", "--folds", 400], "400 folds"),
        ([*SEX[1:], "--resamples", 0], "resamples"),
        ([*SEX[1:], "--resamples", 10**9], "100000"),
        ([*SEX[1:], "--resamples", "many"], "many"),
        ([*SEX[1:], "--level", 95], "less than 1"),
        ([*SEX[1:], "--jobs", 0], "every core"),
        ([*SEX[1:], "--positive", "unknown"], "female, male"),
        ([*SEX[1:], "--task", "regression"], "numeric target"),
        ([*SEX[1:], "--store", "penguins.csv"], "Not a directory"),
        ([*SEX[1:], "--store", "ftp://user:secret@host"], "address, not ftp://."),
        (["one-class.csv", "--target", "y"], "is a in every row"),
        (["header.csv", "--target", "y"], "no rows"),
        (["empty.csv", "--target", "y"], "no rows"),
        (["typo.yaml"], "did you mean 'resamples'"),
        (["broken.yaml"], "line 2"),
        (["generator.yaml"], "did you mean 'n_samples'"),
        (["os:getcwd", "--target", "y"], "must return a pandas DataFrame"),
    ],
)
def test_bad_input_exits_2_with_one_sentence_before_any_fit(cli, penguins, arguments, cause):
    for name, text in {
        "one-class.csv": "x,y\n" + "1,a\n2,a\n" * 5,
        "header.csv": "x,y\n",
        "empty.csv": "",
        "typo.yaml": "data: penguins.csv\nresample: 5\n",
        "broken.yaml": "target: sex\ntarget: year\n",
        "generator.yaml": "data: {generator: make_regression, params: {n_sample: 9}}",
    }.items():
        Path(name).write_text(text)
    output = cli("evaluate", *arguments, "--json")
    assert (output.status, output.stdout, output.stderr.count("\n")) == (2, "", 1)
    assert cause in output.stderr
    assert not Path(".bootjack/fits").exists()
    assert not Path(".bootjack/runs").exists()


@pytest.mark.parametrize("name", ["show", "rerun"])
def test_an_unknown_run_exits_2(cli, name):
    output = cli(name, "nothing")
    assert (output.status, "no run 'nothing'" in output.stderr) == (2, True)


def test_a_study_finds_its_files_beside_itself_and_flags_override_it(cli, penguins):
    Path("project").mkdir()
    penguins.assign(heavy=(penguins.body_mass_g > 4000).map({True: "yes", False: "no"})).to_parquet("project/t.parquet")
    Path("project/mine.py").write_text(
        "from pathlib import Path\nimport pandas as pd\nfrom sklearn.tree import DecisionTreeClassifier\n"
        "def load():\n    return pd.read_parquet(Path(__file__).with_name('t.parquet'))\n"
        "def tree(depth=1):\n    return DecisionTreeClassifier(max_depth=depth)\n"
        "def size(y_true, y_pred):\n    return len(y_true)\n"
    )
    study = "method: repeated-kfold\ntarget: heavy\npositive: no\nmodel: mine:tree\n"
    study += "params: {depth: 2, ccp_alpha: 1e-3}\nmetrics: mine:size\n"
    Path("project/a.yaml").write_text(f"data: t.parquet\nstore: kept\nresamples: 9\nbatch-size: 2\njobs: 1\n{study}")
    Path("project/b.yaml").write_text(f"data: mine:load\nstore: kept\njobs: 1\n{study}")
    first = cli("evaluate", "project/a.yaml", "--resamples", 3, "--json")
    assert (first.counts, first.json["positive"]) == ((3, 0, 0), "no")
    assert first.json["metrics"]["size"]["estimate"] == 105  # three folds, pooled
    assert cli("evaluate", "project/b.yaml", "--resamples", 3, "--json").counts == (0, 3, 0)
    assert cli("evaluate", "project/b.yaml", "--resamples", 3, "--param", "depth=3", "--json").counts == (3, 0, 0)
    assert Path("project/kept/store.json").exists()


def test_the_environment_can_name_the_store(cli, monkeypatch):
    monkeypatch.setenv("BOOTJACK_STORE", "elsewhere")
    run = cli("evaluate", "make_regression", "--model", "linear", "--json").json["run"]
    assert [path.name for path in Path().iterdir()] == ["elsewhere"]
    assert cli("show", run, "--json").json["task"] == "regression"


@pytest.mark.parametrize("name", ["penguin-sex", "penguin-mass"])
def test_the_example_studies_find_skill(cli, name):
    metrics = cli("evaluate", ROOT / f"data/studies/{name}.yaml", "--json").json["metrics"]
    assert 0.75 < metrics.get("accuracy", metrics.get("r2"))["lower"] < 1


@pytest.mark.slow
def test_a_dry_run_counts_the_fits_and_writes_nothing(cli, steered):
    Path("slow").touch()
    plan = cli(*steered, "--jobs", 1, "--dry-run", "--json").json
    assert (plan["fits"]["planned"], plan["fits"]["cached"]) == (101, 0)
    assert plan["likely_seconds"] >= 100 * 0.2
    assert not Path(".bootjack").exists()
    Path("slow").unlink()
    cli(*steered, "--resamples", 5, "--jobs", 1)
    printed = cli(*steered, "--dry-run").stdout
    assert "101 planned, 6 of them cached" in printed
    assert "bill_length_mm" in printed


@pytest.mark.slow
def test_long_work_shows_the_time_left_on_a_terminal(steered):
    Path("slow").touch()
    ours, theirs = pty.openpty()
    shown = b""
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command(*steered, "--resamples", 12), stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"/13" in shown
    assert b"0:00:0" in shown
    assert len(calls()) >= 12


def test_markup_and_control_characters_in_names_stay_text(cli, penguins):
    name = "[bold]sex\x1b[2J"
    penguins.rename(columns={"sex": name}).to_csv("odd.csv", index=False)
    assert "[bold]sex\\x1b[2J" in cli("evaluate", "odd.csv", "--target", name, "--model", "baseline").stdout


@pytest.mark.slow
def test_help_and_local_runs_import_no_more_than_they_need():
    def imported(*arguments):
        start = [sys.executable, "-X", "importtime", "-m", "bootjack", *arguments]
        lines = subprocess.run(start, capture_output=True, text=True, check=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not imported("--help") & {"numpy", "pydantic", "prefect"}
    assert imported("evaluate", "make_regression", "--model", "linear") & {"sklearn", "xgboost", "prefect"} == {
        "sklearn"
    }
