"""The examples in the manual run, and its tables name what exists."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

from bootjack.jobs import compare, evaluate, predict, score, tune


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/reports.md", "docs/score.md", "docs/tune.md"])
def test_python_examples_run(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["result"].status == "complete"


@pytest.mark.slow
def test_the_prediction_examples_run():
    names = {}
    exec("\n".join(blocks("docs/predictions.md", "python")), names)
    assert (names["table"].se > 0).all()
    assert names["raw"].shape == (len(names["table"]),)


def test_each_call_of_scikit_learns_equals_ours_beside_it():
    names = {}
    exec(blocks("docs/scikit-learn.md", "python")[0], names)
    rows = re.findall(r"(?m)^\| `(.*\(.*)` \| `(.*)` \|$", (ROOT / "docs/scikit-learn.md").read_text())
    assert len(rows) > 10
    for theirs, ours in rows:
        expected = np.ravel(eval(theirs, names))
        assert np.ravel(eval(ours, names)) == pytest.approx(expected, abs=1e-9), ours


def words(lines):
    return [re.sub(r"\d{8}-\d{6}-[\da-f]{6}", "RUN", line).split() for line in lines]


def test_the_readme_shows_real_output(cli, penguins, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    command, *shown = blocks("README.md", "console")[0].splitlines()
    printed = cli(*command.replace("data/", "").split()[2:]).stdout.splitlines()
    assert words(printed) == words(shown)


@pytest.mark.slow
def test_study_examples_run_and_the_store_can_be_read_as_shown(cli, penguins):
    for study in blocks("docs/cli.md", "yaml") + blocks("docs/tables.md", "yaml"):
        Path("study.yaml").write_text(study)
        assert cli("compare" if "models:" in study else "evaluate", "study.yaml").status == 0
    names = {}
    exec(blocks("docs/store.md", "python")[0], names)
    assert {"resample", "row", "prediction"} <= set(names["predictions"])


@pytest.mark.slow
def test_the_nightly_example_runs(cli, penguins):
    Path("study.yaml").write_text(blocks("docs/nightly.md", "yaml")[0])
    assert [cli(name, "study.yaml").status for name in ("nightly", "evaluate")] == [0, 0]


@pytest.mark.slow
def test_the_example_of_a_users_model_runs(cli, penguins):
    [source] = blocks("docs/models.md", "python")
    Path("my_models.py").write_text(source)
    output = cli(*source.splitlines()[0].partition("bootjack ")[2].split(), "--json")
    assert output.json["metrics"]["accuracy"]["estimate"] > 0.8


def test_every_study_key_and_note_code_is_documented():
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("cli", "predictions", "score", "tune"))
    source = "".join(path.read_text() for path in (ROOT / "src/bootjack").rglob("*.py"))
    codes = re.findall(r'(?:code=|Withheld\(|_concerns?[(\[])"([a-z-]+)"', source)
    assert len(codes) > 10
    assert [
        name
        for name in [
            *evaluate.Study.model_fields,
            *predict.Study.model_fields,
            *compare.Study.model_fields,
            *score.Study.model_fields,
            *tune.Study.model_fields,
            *codes,
        ]
        if f"`{name}`" not in manual
    ] == []


def test_ci_runs_the_readmes_test_command():
    assert blocks("README.md", "sh")[1] in (ROOT / ".ci/run").read_text()
