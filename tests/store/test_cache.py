"""What is reused, and that nothing stale is."""

import io
import json
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import calls
from hypothesis import given
from hypothesis import strategies as st

from bootjack.tables.dataset import fingerprint

LINEAR = ["evaluate", "penguins.csv", "--target", "sex", "--model", "linear", "--resamples", "4", "--json"]
LINEAR += ["--method", "subsample"]


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "study",
    [
        ["evaluate"],
        ["compare", "--model", "b=linear"],
        ["predict", "--holdout", 0.2, "--variance", "j", "--out", "p.csv"],
    ],
)
def test_a_repeated_command_gives_the_same_answer_without_a_fit(cli, penguins, study):
    def told(answer):
        return {key: value for key, value in answer.items() if key not in ("run", "runs", "table")}

    study = [*study, "penguins.csv", "--target", "sex", "--model", "linear", "--resamples", 10, "--json"]
    cli(*study)
    assert cli(*study, "--refresh").json["fits"]["cached"] == 0
    Path("p.csv").unlink(missing_ok=True)
    copied = cli(*study)
    assert (copied.counts[0], Path("p.csv").exists()) == (0, "predict" in study)
    assert (
        told(copied.json)
        == told(cli(*study, "--jobs", 1).json)
        == told(cli("rerun", copied.json["run"], "--json").json)
    )
    assert cli("report", copied.json["run"]).status == 0
