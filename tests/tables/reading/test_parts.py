"""New rows read a part at a time, against the same file read whole."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bootjack import InputError
from bootjack.studies.study import BaseStudy
from bootjack.tables import new_rows
from bootjack.tables.reading import parts
from bootjack.tables.reading.sources import read_table

STUDY = BaseStudy(data="train.csv", target="y")
TABLE = pd.DataFrame(
    {
        "note": ['a "long"\nline', "é, too", "plain", None] * 50,
        "day": pd.date_range("2024-01-01", periods=200).strftime("%d/%m/%Y"),
        "y": np.arange(200) / 8,
    }
)
TEXT = TABLE.to_csv(index=False)
FORMS = {
    "plain.csv": TEXT.encode(),
    "titled.csv": b"\xef\xbb\xbfExport of today\r\n\r\n" + TEXT.replace("\n", "\r\n").encode() + b"\r\n" * 600,
    "german.csv": TABLE.to_csv(index=False, sep=";", decimal=",", float_format="%.4f").encode("cp1252"),
    "wide.csv": TEXT.encode("utf-16"),
    "zipped.csv.gz": gzip.compress(TEXT.encode()),
    "typed.parquet": TABLE.to_parquet(),
}


@pytest.fixture
def pinned(monkeypatch):
    monkeypatch.setattr(parts, "_BYTES", 500)
    monkeypatch.setattr(parts, "_CELLS", 100)
    Path("train.csv").write_text(TEXT)
    table = read_table("train.csv", STUDY)
    return table.format.pinned(table.frame)


def in_parts(name, pinned):
    return [new_rows.matched(table, pinned, set()) for table, _ in parts.read_in_parts(name, STUDY, pinned)]


@pytest.mark.parametrize("name", FORMS)
def test_the_parts_make_up_the_whole(pinned, name):
    Path(name).write_bytes(FORMS[name])
    found = in_parts(name, pinned)
    assert len(found) > 5 or name == "wide.csv"
    whole = new_rows.matched(read_table(name, STUDY, pinned).frame, pinned, set())
    pd.testing.assert_frame_equal(pd.concat(found, ignore_index=True), whole)


def test_dates_cannot_be_read_one_way_in_one_part_and_another_in_the_next(pinned):
    Path("new").mkdir()
    for name, day in [("a", "03/04/2024"), ("b", "03/25/2024")]:
        TABLE.assign(day=day).to_csv(f"new/{name}.csv", index=False)
    with pytest.raises(InputError, match="can be read both ways"):
        in_parts("new", pinned)


def test_a_file_with_only_a_header_has_no_rows(pinned):
    Path("new.csv").write_text("note,day,y\n")
    with pytest.raises(InputError, match="no rows"):
        in_parts("new.csv", pinned)
