"""A new row means what it would have meant in the training table, whatever the other new rows are."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bootjack.errors import InputError
from bootjack.jobs.evaluate import Study
from bootjack.tables.formats import TableFormat
from bootjack.tables.new_rows import matched
from bootjack.tables.reading.sources import read_table


def read_new(training, new, name="new.csv", **keys):
    """The format goes through JSON, so nothing else of the training table reaches the new rows."""
    Path("t.csv").write_text(training)
    study = Study(data="t.csv", **{"target": "y"} | keys)
    table, _, written, _ = read_table("t.csv", study)
    pinned = TableFormat.model_validate_json(written.pinned(table).model_dump_json())
    new.to_parquet(name) if isinstance(new, pd.DataFrame) else Path(name).write_text(new)
    return matched(read_table(name, study, pinned).frame, pinned, study.target)


def column(cells):
    return "x\ty\n" + "".join(f"{cell}\t1\n" for cell in cells)


BORN = ["25/03/30", "25/03/60", "25/03/90"]


@pytest.mark.parametrize(
    ("training", "cell", "value", "others"),
    [
        (BORN, "25/03/35", pd.Timestamp("1935-03-25"), ["25/03/36", "25/03/88", "2001-01-01"]),
        (BORN, "01/02/02", pd.Timestamp("2002-02-01"), ["25/03/36", "NA"]),
        (BORN, "25-Mar-35", pd.Timestamp("1935-03-25"), ["25/03/36"]),
        (["1931-01-01", "1980-01-01"], "25/03/35", pd.Timestamp("1935-03-25"), ["25/03/36", "25/03/88"]),
        (["2031-01-01", "2060-01-01", "9999-12-31"], "25/03/55", pd.Timestamp("2055-03-25"), ["25/03/36"]),
        (["03/25/2024"], "01/02/2024", pd.Timestamp("2024-01-02"), ["12/31/2024", "3 May 2024"]),
        (["1,5", "2,25"], "1,234", 1.234, ["7", "2,5", "1,000"]),
        (["1.500,5", "2,25"], "1.234", 1234, ["7", "2,5"]),
        (["1,500.5", "2.25"], "1,234", 1234, ["7", "2.5", "1,000"]),
        (["1.5", "2.25"], "1.234", 1.234, ["7", "2.5", "1,000.5"]),
        (["1.5", "2.25"], "2,5", 2.5, ["7", "2.5", "?"]),
        (["$5", "$7.50"], "$6", 6, ["7", "$8", "-"]),
        (["5%", "7.5%"], "6%", 6, ["8 %", "?"]),
        (["007", "A1"], "007", "007", ["8", "a1"]),
        (["AA", "Aa", "Yes"], "YES", "Yes", ["aa", "no"]),
        (["yes", "no"], "'yes'", "yes", ["no", "'no'"]),
    ],
)
def test_a_cell_is_read_alike_alone_and_among_others(training, cell, value, others):
    for rest in [[], *([other] * 3 for other in others)]:
        assert read_new(column(training), column([cell, *rest])).x[0] == value


@pytest.mark.parametrize(
    ("training", "new", "cause"),
    [
        (["25/03/2024"], ["01/02/2024", "03/25/2024"], "'01/02/2024' can be read both ways"),
        (["2024-03-25"], ["01/02/2024"], "--dates"),
        (["2024-03-25"], ["soon"], "'soon' is not one"),
        (["1.5"], ["1.234", "2,5"], "'1.234' may mark"),
        (["1,500.5"], ["1,234", "2,5"], "'1,234' may mark"),
        (["1.5"], ["1,234", "2,345"], "--decimal"),
        (["5%"], ["0.05"], "%"),
        (["0.05"], ["5%"], "%"),
        (["$5"], ["€5"], "€5"),
    ],
)
def test_a_cell_that_training_does_not_settle_is_refused(training, new, cause):
    with pytest.raises(InputError, match=cause):
        read_new(column(training), column(new))


def test_each_column_keeps_its_own_marks_and_order():
    training = "a;b;c;d;y\n1,5;1.5;25/03/2024;03/25/2024;1\n"
    new = read_new(training, "a;b;c;d\n1,234;1.234;01/02/2024;01/02/2024\n").iloc[0]
    assert (new.a, new.b, new.c.month, new.d.month) == (1.234, 1.234, 2, 1)


def test_rows_with_no_header_keep_their_columns_though_one_is_empty():
    training = ",1.5,a,3,0\n,2.5,b,4,1\n,3.5,a,5,0\n"
    new = read_new(training, ",,b,7,1\n", target="column_4")
    assert (new.column_1.isna().all(), new.column_2[0], new.column_3[0]) == (True, "b", 7)


@pytest.mark.parametrize(("training", "cell", "value"), [(["1,5"], "2,5", 2.5), (["a b", "c"], "a b", "a b")])
def test_new_rows_of_one_feature_are_not_split(training, cell, value):
    assert read_new(column(training), f"x\n{cell}\n{cell}\n").x.tolist() == [value] * 2


def test_parquet_rows_are_pinned_too():
    new = pd.DataFrame({"X": ["25/03/35"], "code": [1.0]})
    for rows in (new, pd.concat([new, new.assign(code=2.5)])):
        found = read_new("x,code,y\n25/03/30,1,0\n25/03/60,a,0\n25/03/90,b,1\n", rows, "new.parquet")
        assert (found.x.iloc[0].year, found.code.iloc[0]) == (1935, "1")


def test_new_rows_are_prepared_as_the_training_rows_are(cli):
    generator = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(300, size=80), "D")
    table = pd.DataFrame({"Day": days, "Kind": generator.choice(["a", "b"], 80), "x": generator.normal(size=80)})
    table.assign(y=days.day_of_year + table.x).to_csv("t.csv", index=False)
    new = table[:20].assign(Kind=["c", *table.Kind[1:20]])
    new.to_csv("clean.csv", index=False)
    typed = new.assign(Kind=new.Kind.str.upper(), other="01/02/2024").rename(columns=str.lower).iloc[:, ::-1]
    typed.to_csv("typed.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False, encoding="utf-16")
    for name in ("clean", "typed"):
        output = cli(
            "predict",
            "t.csv",
            "--target",
            "y",
            "--new",
            f"{name}.csv",
            "--out",
            f"{name}-out.csv",
            "--resamples",
            30,
            "--json",
        )
        assert "unseen-category" in output.codes
    assert Path("clean-out.csv").read_text() == Path("typed-out.csv").read_text()


def test_new_rows_too_few_to_show_their_marks_take_the_training_files(cli):
    rows = [f"{day}/01/2024;{day}.500,0;{day}" for day in range(1, 29)]
    Path("t.csv").write_text("\n".join(["day;amount;y", *rows]))
    Path("new.csv").write_text("day;amount\n11/01/2024;11.500\n")
    cli("predict", "t.csv", "--target", "y", "--new", "new.csv", "--out", "p.csv", "--resamples", 30, "--keep", "y")
    assert pd.read_csv("p.csv").prediction[0] == pytest.approx(11, abs=1)
