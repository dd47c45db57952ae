"""A file as people really save it reads like the clean one, or is refused with the cause."""

import datetime
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bootjack.errors import InputError
from bootjack.study import Study
from bootjack.tables.reading.sources import read_table

CLEAN = "dose [mg],kind,n\n1.5,None,1\n,é b,2\n-2.25,#3,3\n"
EXPECTED = pd.DataFrame({"dose [mg]": [1.5, np.nan, -2.25], "kind": ["None", "é b", "#3"], "n": [1, 2, 3]})


def read_path(name, **keys):
    return read_table(str(name), Study(data=str(name), **keys))[0]


def read(content, name="day=1/table [1].csv", **keys):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_path(name, **keys)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2).rstrip(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ", ").replace("#3", '"#3"'),
        *(CLEAN.replace("\n,", f"\n{marker},") for marker in ("?", "NA", "None", "#DIV/0!")),
        CLEAN.replace("-", "\u2212"),
        "Trial results\n\n" + CLEAN,
        "Trial results,,\n,,\n" + CLEAN,
        "Exported by,the lab,\nOn,2024-01-31,\n" + CLEAN,
        "Inputs,,Outcome\n" + CLEAN,
        CLEAN.replace("1\n", "1\n\n,,\n  \n") + "\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("n,\n", "n\n", 1),
    ],
)
def test_a_text_file_reads_like_the_clean_one(content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


def test_gzip_and_a_folder_of_parquet_are_read():
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode("utf-16")), "t.CSV.GZ"), EXPECTED)
    Path("parts").mkdir()
    EXPECTED[:1].drop(columns="kind").to_parquet("parts/0.parquet")
    EXPECTED[1:].to_parquet("parts/1.parquet", index=False)
    assert read_path("parts").kind.tolist()[1:] == ["é b", "#3"]


def test_numbers_that_parquet_holds_as_text_are_numbers_unless_they_are_codes():
    pd.DataFrame({"power": [*map(str, range(20)), "?"], "zip": [f"{n:05}" for n in range(21)]}).to_parquet("t.parquet")
    table = read_path("t.parquet")
    assert (table.power.sum(), table.zip[0]) == (190, "00000")


def test_a_workbook_reads_like_the_clean_file():
    table = EXPECTED.assign(when=pd.to_datetime(["2024-01-02", None, "2024-03-04"]), share=[1.125, "2,5", 3])
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"column": ["n"], "meaning": ["a count"]})[["meaning"]].to_excel(
            book, sheet_name="Notes", index=False
        )
        table.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        book.sheets["Data"]["A1"] = "Trial results"
    expected = table.assign(share=[1.125, 2.5, 3])
    pd.testing.assert_frame_equal(read_path("t.xlsx", target="n"), expected)
    with pd.ExcelWriter("t.xlsx", mode="a") as book:
        EXPECTED.to_excel(book, sheet_name="Other", index=False)
    with pytest.raises(InputError, match="--sheet"):
        read_path("t.xlsx", target="n")
    pd.testing.assert_frame_equal(read_path("t.xlsx", sheet="Other"), EXPECTED)


@pytest.mark.parametrize(
    "rows", ["1,a,x\n2,b,y\n3,a,x\n", "1.5;2;3\n4;5;6\n7;8;9\n", "u,a,x\nv,b,y\nu,a,x\n", "?,a,1\n2,b,2\n3,c,3\n"]
)
def test_a_file_with_no_header_loses_no_row(rows):
    table = read(rows)
    assert (list(table), len(table)) == (["column_1", "column_2", "column_3"], 3)


def test_numbers_as_names_are_told_by_the_target_or_by_the_option():
    assert list(read("2019,2020,kind\n1,2,a\n3,4,b\n5,6,a\n", target="kind")) == ["2019", "2020", "kind"]
    assert list(read("a title\n0,1,2\n5,4,7\n1,1,1\n", header=2)) == ["0", "1", "2"]
    assert list(read(",y\n0,1\n1,0\n2,1\n")) == ["column_1", "y"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "'4,5' has 2 fields"),
        ("a,b,c,d\n1,2,3,4\n" + "1,2,3,4,5\n" * 9, "same number of fields"),
        ('a,b,c\n1,2,"x\n2,3,y\n4,5,z\n6,7,w"\n7,8,v\n', "not closed"),
        ('a,b,c\n1,",x\n2,",y\n4,5,z\n', "not closed"),
        ("a;b\n3.750;1\n950;2\n", "--decimal"),
        ("d,n\n22-03-13,1\n21-04-14,2\n", "--dates year-first"),
        ("400,410,y\n" + "0.5,0.6,a\n0.1,0.2,b\n" * 9, "--header"),
        ("a b c\n1 2 3\n", "single column"),
        (bytes(range(256)), "not text"),
        ("0,1,2\n5,4,7\n1,1,1\n", "--header"),
        ("d,n\n01/02/2024,1\n03/04/2024,2\n", "--dates day-first"),
        ("d,n\n" + "2024-01-31,1\n2024-01-30,1\n" * 5 + "2024-02-30,2\n", "'2024-02-30' is not one"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "keys", "values"),
    [
        ("a;b\n3.750;1,5\n950;2\n", {}, [3750, 950]),
        ("a;b\n3.750;0.5\n950;2\n", {}, [3.75, 950]),
        ('a,b\n7.821,"1,2"\n1.53,1\n', {}, [7.821, 1.53]),
        ('a,b\n7.821,"1,2"\n1.396,1\n', {"drop": ["b"]}, [7.821, 1.396]),
        ("a;b\n1,5;2,5\n2,5;3,5\n", {}, [1.5, 2.5]),
        ("a;b\n1 234,5;1\n950;2\n", {}, [1234.5, 950]),
        ('a,b\n"$1,234.50",1\n$9,2\n', {}, [1234.5, 9]),
        ("a;b\n1,234;1\n9;2\n", {}, ["1,234", "9"]),
        ("a;b\n1,234;1\n9;2\n", {"decimal": "point"}, [1234, 9]),
        ("a;b\n1,234;1\n9;2\n", {"decimal": "comma"}, [1.234, 9]),
    ],
)
def test_decimal_and_thousands_marks_are_never_guessed(content, keys, values):
    assert read(content, **keys).a.tolist() == values


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%a, %d %b %Y",
        "%m/%d/%Y %I:%M %p",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
)
def test_dates_are_read_however_they_are_spelt(form):
    days = [datetime.datetime(2024, 1, 31), datetime.datetime(2023, 2, 1)]
    assert read("d;n\n" + "".join(f"{day:{form}};1\n" for day in days)).d.tolist() == days


def test_the_order_of_day_and_month_can_be_given():
    assert read("d,n\n01/02/2024,1\n", dates="day-first").d[0].month == 2
    assert read("d,n\n01/02/2024,1\n", drop=["d"]).d[0] == "01/02/2024"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "?", "NA"]),
    st.sampled_from(["", "Penguins, Palmer Station\n\n"]),
    st.booleans(),
)
def test_the_example_table_survives_every_mix_of_forms(marks, encoding, ending, missing, title, has_header):
    table = pd.read_csv(ROOT / "data/penguins.csv")
    text = title + table.to_csv(sep=marks[0], decimal=marks[1], na_rep=missing, index=False, header=has_header)
    found = read(text.replace("\n", ending).encode(encoding))
    pd.testing.assert_frame_equal(found if has_header else found.set_axis(table.columns, axis=1), table)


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


def test_two_digit_years_keep_their_order():
    assert read("d,n\n13/07/53,1\n13/07/70,1\n13/07/02,1\n").d.dt.year.tolist() == [1953, 1970, 2002]


def test_rs_row_names_merged_cells_and_separators_inside_cells():
    assert list(read('"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n"3"\t9\t1\n')) == ["column_1", "a", "b"]
    assert list(read("a;b,y\n1;2,3\n4;5,6\n", target="y")) == ["a;b", "y"]
    pd.DataFrame({"site": list("aab"), "n": [1, 2, 3], "y": 1.5}).set_index(["site", "n"]).to_excel("t.xlsx")
    assert read_path("t.xlsx").site.tolist() == list("aab")
