"""A store that commit 7739287 wrote opens whole. format_1/make.py says what is in it."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

ARCHIVE = Path(__file__).parent / "format_1" / "project.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    PRINTED = json.load(archive.extractfile("./printed.json"))


@pytest.fixture(autouse=True)
def project(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    for path in Path().glob(".bootjack/runs/*/run.json"):  # as if it had been written here
        path.write_text(path.read_text().replace('"/project', f'"{tmp_path.as_posix()}'))


def as_far_as(now, then):
    """`now`, less the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then, strict=True))
    return now


def test_its_runs_are_listed(cli):
    listed = {run["run"]: run["status"] for run in cli("runs", "--json").json["runs"]}
    assert listed.keys() == {path.name for path in Path(".bootjack/runs").iterdir()}
    assert listed.items() >= {(printed["run"], printed["status"]) for printed in PRINTED.values()}
    assert all(printed["run"] in cli("runs").stdout for printed in PRINTED.values())


@pytest.mark.parametrize("name", PRINTED)
def test_a_run_is_shown_as_it_was_printed(cli, name):
    printed = PRINTED[name]
    shown = cli("show", printed["run"], "--json").stdout.replace(str(Path.cwd()), "/project")
    assert as_far_as(json.loads(shown), printed) == printed
    assert printed["run"] in cli("show", printed["run"]).stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", PRINTED)
def test_a_run_is_reported(cli, name):
    printed = PRINTED[name]
    assert cli("report", printed["run"], "--out", "r.html").status == 0
    page = Path("r.html").read_text()
    assert printed["run"] in page
    if name == "own-metric":
        assert "worst_error" in page
        assert f"{printed['metrics']['worst_error']['estimate']:.2f}"[:-1] in page


def test_the_incomplete_run_is_finished_from_its_snapshot(cli):
    earlier = PRINTED["incomplete"]
    options = "--target label --drop amount --drop day --model flaky:Flaky --method subsample --resamples 10"
    whole = cli("evaluate", "table.csv", *options.split(), "--store", "other", "--jobs", 1, "--json").json
    Path("table.csv").unlink()
    rerun = cli("rerun", earlier["run"], "--jobs", 1, "--json")
    assert (earlier["status"], rerun.json["status"], rerun.json["parent"]) == ("incomplete", "complete", earlier["run"])
    assert rerun.json["metrics"] == whole["metrics"]


@pytest.mark.slow
def test_its_nights_go_on_against_the_same_reference(cli):
    reference = PRINTED["first-night"]["run"]
    steady = cli("nightly", "study.yaml", "--json")
    table = pd.read_csv("table.csv")
    table.assign(amount=table.amount.sample(frac=1, random_state=0).to_numpy()).to_csv("table.csv", index=False)
    worse = cli("nightly", "study.yaml", "--json")
    assert (steady.status, worse.status) == (0, 3)
    history = pd.read_parquet(".bootjack/history/study").sort_values("started").drop_duplicates("night")
    assert history.verdict.tolist() == ["first", "steady", "steady", "worse"]
    assert set(history.reference) == {reference}


def test_pruning_knows_all_its_files_and_keeps_the_nights(cli):
    nights = {PRINTED[name]["run"] for name in ("first-night", "second-night")}
    assert cli("prune", "--days", 0).status == 0
    assert {path.name for path in Path(".bootjack/runs").iterdir()} == nights
    left = [len(list(Path(".bootjack").glob(f"{folder}/*"))) for folder in ("fits/*", "resamples", "snapshots")]
    assert left == [1, 1, 1]
