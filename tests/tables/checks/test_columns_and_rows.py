import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store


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
        ("Unnamed: 0", np.arange(100) * 7, False),
        ("c", np.arange(100) * 2, False),
        ("year", np.arange(100) + 1920, True),
        ("platelet_number", np.arange(100) * 7, True),
        ("income", np.arange(100) * 7, True),
        ("age", np.arange(100) // 2, True),
    ],
)
def test_numbers_are_identifiers_only_when_they_number_the_rows(cli, sorted_by_outcome, name, values, is_feature):
    assert (name in evaluate(cli, sorted_by_outcome.assign(**{name: values})).json["features"]) == is_feature


def test_a_snapshot_keeps_the_types_of_a_loaders_table():
    table = pd.DataFrame(
        {
            "grade": pd.Categorical([10, 2, None, 2], categories=[10, 2, 7], ordered=True),
            "count": pd.array([1, None, 3, 4], dtype="Int64"),
            "self": ["a", None, "b", "a"],
        }
    )
    pd.testing.assert_frame_equal(keep_snapshot(Store("store"), table)[1], table)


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


def test_totals_and_units_are_refused(cli, sorted_by_outcome):
    table = sorted_by_outcome
    assert "'Total'" in evaluate(cli, table.replace("p99x", "Total")).stderr
    assert "mm' is not plainly" in evaluate(cli, table.assign(x=table.x.astype(str) + " mm")).stderr


@pytest.mark.slow
def test_labels_that_differ_in_case_or_spaces_are_one(cli, sorted_by_outcome):
    clean = sorted_by_outcome.assign(y=["not sick", *["not sick", "sick", "sick"] * 33], kind=["a b", "c"] * 50)
    typed = clean.copy()
    typed.loc[0, ["y", "kind"]] = ["Not  Sick", "A B"]
    output = evaluate(cli, typed)
    assert (output.json["metrics"], output.codes.count("respelt")) == (evaluate(cli, clean).json["metrics"], 2)
    assert evaluate(cli, typed, "--keep", "y").json["task"] == "multiclass"
    assert evaluate(cli, clean.assign(y=np.resize(["AA", "Aa", "aa"], 100))).json["classes"] == ["AA", "Aa", "aa"]


def test_a_scale_with_a_word_in_it_is_categories_with_a_note(cli, sorted_by_outcome):
    assert "numbers-as-categories" in evaluate(cli, sorted_by_outcome.assign(rooms=["1", "2", "3", "4+"] * 25)).codes
    assert evaluate(cli, sorted_by_outcome.assign(rooms=["1", "2", "3"] * 33 + ["two"])).status == 2


def test_constants_restarting_counters_and_free_text_are_left_out(cli, sorted_by_outcome):
    extra = {"site": "A", "Sample Number": np.arange(100) % 40, "hour": np.arange(100) % 24}
    extra["Comments"] = ["Nest never seen again", "Not enough blood", None, None] * 25
    output = evaluate(cli, sorted_by_outcome.assign(**extra))
    assert (output.json["features"], "constant-column" in output.codes) == (["x", "hour"], True)


def test_columns_are_found_whatever_their_case_or_by_position(cli, penguins):
    plans = [
        cli("evaluate", "penguins.csv", "--target", name, "--drop", "YEAR", "--dry-run", "--json")
        for name in ("SEX", 7, -2)
    ]
    assert {(plan.json["target"], len(plan.json["features"])) for plan in plans} == {("sex", 6)}
    assert "from 1 to 8" in cli("evaluate", "penguins.csv", "--target", 0).stderr


def test_a_row_of_units_with_no_target_leaves_the_numbers_numbers(cli, sorted_by_outcome):
    table = sorted_by_outcome[["x", "y"]]
    with_units = evaluate(cli, pd.concat([pd.DataFrame({"x": ["mm"]}), table]))
    assert with_units.json["metrics"] == evaluate(cli, table).json["metrics"]
