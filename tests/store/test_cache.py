"""What is reused, and that nothing stale is."""

import importlib
import io
import json
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import sklearn
from conftest import calls, run_command
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bootjack
from bootjack.models import dependencies
from bootjack.tables.dataset import fingerprint

X, Y = make_regression(40, 3, noise=5, random_state=0)
LINEAR = ["evaluate", "penguins.csv", "--target", "sex", "--model", "linear", "--resamples", "4", "--json"]
LINEAR += ["--method", "subsample"]


def stored(model, x=X, **options):
    return bootjack.evaluate(model, x, Y, resamples=3, store="store", **options)


def test_only_what_is_new_is_fitted(cli, steered):
    first = cli(*steered, "--json", "--jobs", 1)
    assert (first.counts, len(calls())) == ((101, 0, 0), 101)
    again = cli(*steered, "--json")
    assert (again.counts, again.json["metrics"]) == ((0, 101, 0), first.json["metrics"])
    assert cli(*steered, "--json", "--metric", "brier", "--level", 0.9, "--positive", "female").counts == (0, 101, 0)
    more = cli(*steered, "--json", "--resamples", 200)
    assert (more.counts, len(calls())) == ((100, 101, 0), 201)
    assert more.json["metrics"] == cli(*steered, "--json", "--resamples", 200, "--store", "other").json["metrics"]


def test_data_are_known_by_content_not_by_path_or_format(cli, penguins):
    cli(*LINEAR)
    penguins.to_parquet("moved.parquet")
    assert cli("evaluate", "moved.parquet", *LINEAR[2:]).counts == (0, 4, 0)


@pytest.mark.parametrize(("column", "value"), [("bill_depth_mm", 18.71), ("island", "Dream"), ("sex", "female")])
def test_one_changed_cell_is_no_hit(cli, penguins, column, value):
    cli(*LINEAR)
    penguins.loc[0, column] = value
    penguins.to_csv("penguins.csv", index=False)
    assert cli(*LINEAR).counts == (4, 0, 0)


@pytest.mark.parametrize("change", [["--param", "C=2"], ["--seed", 1], ["--drop", "year"], ["--refresh"]])
def test_a_changed_option_is_no_hit(cli, penguins, change):
    cli(*LINEAR)
    assert cli(*LINEAR, *change).counts == (4, 0, 0)
    assert cli(*LINEAR).counts == (0, 4, 0)


def test_after_a_refresh_no_older_fit_is_used(cli, penguins):
    cli(*LINEAR, "--resamples", 8)
    cli(*LINEAR, "--refresh")
    assert cli(*LINEAR, "--resamples", 8).counts == (4, 4, 0)


cells = st.one_of(st.none(), st.integers(-1, 1), st.sampled_from(["1", "", "a", "ab", "None", 1.0, 0.5, True]))


@given(st.lists(cells, min_size=2, max_size=2), st.lists(cells, min_size=2, max_size=2))
def test_fingerprints_agree_exactly_when_cells_and_types_do(a, b):
    same = fingerprint(pd.DataFrame({"x": a}, dtype=object)) == fingerprint(pd.DataFrame({"x": b}, dtype=object))
    assert same == (repr(a) == repr(b))


MODEL = """
from sklearn.base import BaseEstimator, RegressorMixin
import numpy as np
from pkg import early

SHIFT = 1

class Mine(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        from . import late
        self.value_ = SHIFT + early.amount() + late.AMOUNT + 1000
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)
"""


@pytest.fixture
def package():
    Path("pkg").mkdir()
    files = {"__init__": "", "model": MODEL, "early": "def amount():\n    return 10\n", "late": "AMOUNT = 100\n"}
    for name, text in files.items():
        Path(f"pkg/{name}.py").write_text(text)
    sys.path.insert(0, str(Path.cwd()))
    importlib.invalidate_caches()


def edit(name, old, new):
    path = Path(f"pkg/{name}.py")
    path.write_text(path.read_text().replace(old, new))


def forget_package():
    for name in [name for name in sys.modules if name.partition(".")[0] == "pkg"]:
        del sys.modules[name]


def value_and_fits(**options):
    result = stored("pkg.model:Mine", **options)
    return result.predictions.prediction.unique().tolist(), result.fits.fitted


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("name", "old", "new", "value"),
    [("model", "1000", "2000", 2111), ("early", "10", "20", 1121), ("late", "100", "200", 1211)],
)
def test_an_edited_line_counts_from_when_it_is_loaded(package, name, old, new, value, jobs):
    assert value_and_fits(n_jobs=jobs) == ([1111], 3)
    assert value_and_fits(n_jobs=jobs) == ([1111], 0)
    edit(name, old, new)
    assert value_and_fits(n_jobs=jobs) == ([1111], 3)
    forget_package()
    assert value_and_fits(n_jobs=jobs) == ([value], 3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_constant_set_from_outside_is_no_hit(package, jobs):
    value_and_fits(n_jobs=jobs)
    sys.modules["pkg.model"].SHIFT = 2
    assert value_and_fits(n_jobs=jobs) == ([1112], 3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_constant_set_on_a_module_that_the_fit_imports_counts(package, jobs):
    value_and_fits(n_jobs=jobs)
    sys.modules["pkg.late"].AMOUNT = 300
    assert value_and_fits(n_jobs=jobs) == ([1311], 3)


def test_settings_read_at_import_count_and_a_lock_does_no_harm(package):
    edit("early", "def amount():\n    return 10", "\n".join([
        "import configparser, multiprocessing",
        "LOCK, SETTINGS = multiprocessing.Lock(), configparser.ConfigParser()",
        "SETTINGS.read('settings.ini')",
        "def amount():\n    with LOCK:\n        return SETTINGS.getint('a', 'amount')",
    ]))  # fmt: skip
    for amount, fitted in [(10, 3), (10, 0), (20, 3)]:
        Path("settings.ini").write_text(f"[a]\namount = {amount}\n")
        forget_package()
        assert value_and_fits(n_jobs=2) == ([1101 + amount], fitted)


def test_a_hook_set_from_a_script_is_no_hit(package):
    value_and_fits(n_jobs=1)
    for amount in (20, 30):
        sys.modules["pkg.early"].amount = eval(f"lambda: {amount}", {"__name__": "__main__"})
        assert value_and_fits(n_jobs=1) == ([1101 + amount], 3)


def test_a_factory_is_called_on_every_run(monkeypatch):
    Path("made.py").write_text(
        "import os\nfrom sklearn.linear_model import Ridge\ndef make():\n    return Ridge(float(os.environ['ALPHA']))\n"
    )
    fitted = []
    for alpha in ["1", "1", "2"]:
        monkeypatch.setenv("ALPHA", alpha)
        fitted.append(stored("made:make", n_jobs=1).fits.fitted)
    assert fitted == [3, 0, 3]


def test_an_installed_package_rebuilt_under_the_same_version_is_no_hit(package, monkeypatch):
    monkeypatch.setattr(dependencies, "_is_installed", lambda place: True)
    value_and_fits(n_jobs=1)
    assert value_and_fits(n_jobs=1) == ([1111], 0)
    edit("late", "100", "200")
    forget_package()
    assert value_and_fits(n_jobs=1) == ([1211], 3)


def test_a_new_library_version_or_setting_is_no_hit(monkeypatch):
    stored(Ridge())
    with sklearn.config_context(transform_output="pandas"):
        assert stored(Ridge()).fits.fitted == 3
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert stored(Ridge()).fits.fitted == 3


def test_lambdas_and_notebook_classes_are_fitted_again_and_say_so():
    notebook = {"__name__": "__main__", "Ridge": Ridge}
    exec("class Cell(Ridge): pass", notebook)

    class Local(Ridge, BaseEstimator):
        pass

    for model in [make_pipeline(FunctionTransformer(lambda x: x * 2), Ridge()), notebook["Cell"](), Local()]:
        stored(model, n_jobs=1)
        again = stored(model, n_jobs=1)
        assert again.fits.fitted == 3
        assert "not-cached" in [note.code for note in again.notes]
    for fitted in (3, 0):
        assert stored(make_pipeline(FunctionTransformer(np.tanh), Ridge())).fits.fitted == fitted


def cut_short(data):
    return data[: len(data) // 2]


def one_bit_flipped(data):
    """In the last byte of a page: a flip in a page's header may change nothing that is read."""
    column = pq.read_metadata(io.BytesIO(data)).row_group(0).column(2)
    at = (column.dictionary_page_offset or column.data_page_offset) + column.total_compressed_size - 1
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def column_renamed(data):
    return data.replace(b"island", b"islane").replace(b"prediction", b"predictiom").replace(b"held_out", b"held_ouu")


@pytest.mark.parametrize("damage", [cut_short, one_bit_flipped, column_renamed, lambda data: b""])
@pytest.mark.parametrize(("folder", "fitted"), [("fits", 1), ("resamples", 0), ("snapshots", 0)])
def test_a_damaged_artefact_is_noticed_and_made_again(cli, penguins, damage, folder, fitted):
    first = cli(*LINEAR)
    path = min(Path(".bootjack", folder).rglob("*.parquet"))
    intact = path.read_bytes()
    path.write_bytes(damage(intact))
    again = cli(*LINEAR)
    assert (again.counts[0], again.json["metrics"]) == (fitted, first.json["metrics"])
    assert path.read_bytes() == intact


def test_the_store_is_plain_parquet_and_json(cli, penguins):
    summary = cli(*LINEAR).json
    manifest = json.loads(Path(f".bootjack/runs/{summary['run']}/run.json").read_text())
    kinds = {path.suffix for path in Path(".bootjack").rglob("*") if path.is_file()}
    assert kinds == {".parquet", ".json", ""}
    [(accuracy,)] = duckdb.sql(
        f"""select avg((prediction = sex)::int) from '.bootjack/{manifest["fits"]}/*.parquet'
        join read_parquet('.bootjack/{manifest["snapshot"]}', file_row_number = true) s on row = s.file_row_number"""
    ).fetchall()
    assert accuracy == pytest.approx(summary["metrics"]["accuracy"]["estimate"])


def test_a_store_of_a_later_format_is_refused(cli, penguins):
    cli(*LINEAR)
    Path(".bootjack/store.json").write_text('{"format": 99}')
    refused = cli(*LINEAR)
    assert (refused.status, "format 99" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "study",
    [
        ["evaluate"],
        ["compare", "--model", "b=linear"],
        ["predict", "--holdout", 0.2, "--variance", "j", "--out", "p.csv"],
    ],
)
def test_a_repeated_question_is_answered_without_the_libraries_and_as_they_would(cli, penguins, study):
    def told(answer):
        return {key: value for key, value in answer.items() if key not in ("run", "runs", "table")}

    study = [*study, "penguins.csv", "--target", "sex", "--model", "linear", "--resamples", 10, "--json"]
    cli(*study)
    assert cli(*study, "--refresh").json["fits"]["cached"] == 0
    Path("p.csv").unlink(missing_ok=True)
    copied = run_command(*study, PYTHONPROFILEIMPORTTIME="1")
    assert ("sklearn" in copied.stderr, Path("p.csv").exists()) == (False, "predict" in study)
    assert (
        told(copied.json)
        == told(cli(*study, "--jobs", 1).json)
        == told(cli("rerun", copied.json["run"], "--json").json)
    )
    assert cli("report", copied.json["run"]).status == 0
