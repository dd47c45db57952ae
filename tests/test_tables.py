import datetime
import decimal
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bootjack.errors import InputError
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.tables.delimited import read_delimited

CLEAN = "dose [mg],kind,n\n1.5,None,1\n,a b,2\n-2.25,#3,3\n"


def read(content, name="table [1].csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_delimited(Path(name))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n,", "\n?,"),
        CLEAN.replace("\n,", "\nNone,"),
        "Trial results\n\n" + CLEAN,
        "Trial results,,\n,,\n" + CLEAN,
        CLEAN.replace("1\n", "1\n\n,,\n") + "\n",
        CLEAN.replace("\n", ",\n"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    expected = pd.DataFrame({"dose [mg]": [1.5, np.nan, -2.25], "kind": ["None", "a b", "#3"], "n": [1, 2, 3]})
    pd.testing.assert_frame_equal(read(content), expected)


def test_gzip_is_read():
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "t.csv.gz"), read(CLEAN))


@pytest.mark.parametrize(
    ("content", "cause"), [("a,b,c\n1,2,3\n4,5\n6,7,8\n", "same number of fields"), (b"a,b\n\xe9,1\n", "UTF-8")]
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.fixture
def sorted_by_outcome():
    generator = np.random.default_rng(0)
    return pd.DataFrame(
        {"n": np.arange(100), "name": [f"p{n}x" for n in range(100)], "x": generator.normal(size=100)}
    ).assign(y=lambda table: table.n >= 50)


def evaluate(cli, table, *flags):
    table.to_csv("t.csv", index=False)
    return cli("evaluate", "t.csv", "--target", "y", "--model", "linear", "--json", *flags)


def test_identifiers_are_left_out_unless_kept(cli, sorted_by_outcome):
    screened = evaluate(cli, sorted_by_outcome)
    assert (screened.json["features"], screened.codes.count("id-column")) == (["x"], 2)
    assert screened.json["metrics"]["roc_auc"]["estimate"] < 0.7
    assert evaluate(cli, sorted_by_outcome, "--keep", "n").json["metrics"]["roc_auc"]["estimate"] > 0.99


def test_the_group_is_not_a_feature(cli, sorted_by_outcome):
    output = evaluate(cli, sorted_by_outcome.assign(ward=np.arange(100) % 10), "--group", "ward")
    assert (output.json["features"], output.json["groups"]) == (["x"], 10)


@pytest.mark.parametrize("cell", ["1.2.3", "unknown", "1,234", "inf"])
def test_a_number_column_with_a_stray_cell_is_refused_not_taken_as_categories(cli, sorted_by_outcome, cell):
    table = sorted_by_outcome.astype({"x": object})
    table.loc[7, "x"] = cell
    output = evaluate(cli, table)
    assert (output.status, "'x'" in output.stderr) == (2, True)


@pytest.mark.parametrize(
    ("values", "flags", "task"),
    [
        ([1, 2], [], "binary"),
        ([3, 4, 5], [], "multiclass"),
        ([3, 4, 5], ["--metric", "rmse"], "regression"),
        ([3, 4, 5], ["--task", "regression"], "regression"),
        ([0.5, 1.5, 2.5], [], "regression"),
        (range(30), [], "regression"),
    ],
)
def test_the_task_follows_the_target(cli, sorted_by_outcome, values, flags, task):
    assert evaluate(cli, sorted_by_outcome.assign(y=np.resize(values, 100)), *flags).json["task"] == task


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        ("id", np.r_[np.nan, np.arange(99) * 7], False),
        ("id", np.r_[0, np.arange(99) * 7], False),
        ("c", np.arange(100)[::-1], False),
        ("c", np.random.default_rng(0).permutation(100), False),
        ("patient_no", np.arange(100) * 7, False),
        ("income", np.arange(100) * 7, True),
        ("age", np.arange(100) // 2, True),
    ],
)
def test_numbers_are_identifiers_only_when_they_number_the_rows(cli, sorted_by_outcome, name, values, is_feature):
    assert (name in evaluate(cli, sorted_by_outcome.assign(**{name: values})).json["features"]) == is_feature


def test_a_folders_name_adds_no_column():
    Path("day=2024-01-01").mkdir()
    pd.testing.assert_frame_equal(read(CLEAN, "day=2024-01-01/t.csv"), read(CLEAN))


def test_a_snapshot_keeps_the_types_of_a_loaders_table():
    table = pd.DataFrame(
        {
            "grade": pd.Categorical([10, 2, None, 2], categories=[10, 2, 7], ordered=True),
            "count": pd.array([1, None, 3, 4], dtype="Int64"),
            "self": ["a", None, "b", "a"],
        }
    )
    pd.testing.assert_frame_equal(keep_snapshot(Store("store"), "name", table)[1], table)


def test_warehouse_types_are_read_as_numbers(cli):
    days = np.random.default_rng(0).integers(300, size=60)
    table = pd.DataFrame(
        {
            "day": [datetime.date(2020, 1, 1) + datetime.timedelta(int(day)) for day in days],
            "until": [datetime.date(9999, 12, 31)] * 60,
            "y": [decimal.Decimal(int(day)) / 8 for day in days],
        }
    )
    table.to_parquet("t.parquet")
    study = ["evaluate", "t.parquet", "--target", "y", "--model", "linear", "--json"]
    assert cli(*study).json["metrics"]["r2"]["estimate"] > 0.99
    table.assign(tags=[[1, 2]] * 60).to_parquet("t.parquet")
    assert "'tags' holds lists" in cli(*study).stderr


def test_beside_decimal_commas_a_point_marks_thousands():
    assert read("a;b;c\n1,5;3.750;1,250\n2;950;2\n").to_dict("list") == {
        "a": [1.5, 2],
        "b": [3750, 950],
        "c": [1.25, 2],
    }
    assert read("a;b\n1;3.750\n2;950\n").b.tolist() == [3.75, 950]


def test_totals_units_and_respelt_labels_are_refused(cli, sorted_by_outcome):
    table = sorted_by_outcome.assign(y=["Yes", *["yes", "no", "no"] * 33])
    assert "both 'Yes' and 'yes'" in evaluate(cli, table).stderr
    assert evaluate(cli, table, "--keep", "y").json["task"] == "multiclass"
    assert "'Total'" in evaluate(cli, sorted_by_outcome.replace("p99x", "Total")).stderr
    assert "mm' is not plainly" in evaluate(cli, sorted_by_outcome.assign(x=table.x.astype(str) + " mm")).stderr
