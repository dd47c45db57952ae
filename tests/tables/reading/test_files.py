"""A file as people really save it reads like the clean one, or is refused with the cause."""

import datetime
import gzip
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bootjack.errors import InputError
from bootjack.jobs.evaluate import Study
from bootjack.tables.reading import delimited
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
        ("a:b:c\n1:2:3\n", "single column"),
        ("a b c\n1 2 3\n4 New York 6\n7 8 9\n", "has 4 fields"),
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


@pytest.mark.slow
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


def test_two_digit_years_keep_their_order():
    assert read("d,n\n13/07/53,1\n13/07/70,1\n13/07/02,1\n").d.dt.year.tolist() == [1953, 1970, 2002]


def test_rs_row_names_merged_cells_and_separators_inside_cells():
    assert list(read('"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n"3"\t9\t1\n')) == ["column_1", "a", "b"]
    assert list(read("a;b,y\n1;2,3\n4;5,6\n", target="y")) == ["a;b", "y"]
    pd.DataFrame({"site": list("aab"), "n": [1, 2, 3], "y": 1.5}).set_index(["site", "n"]).to_excel("t.xlsx")
    assert read_path("t.xlsx").site.tolist() == list("aab")


@pytest.mark.parametrize("separator", [",", ", ", ";", "   "])
@pytest.mark.parametrize("quote", "\"'")
def test_quoted_text_is_kept_whole(separator, quote):
    labels = ['say, "hi"', "a;  b", "it's", "plain"] * 3
    rows = [separator.join([str(n), quote + label.replace(quote, quote * 2) + quote]) for n, label in enumerate(labels)]
    assert read("\n".join([f"n{separator}y", *rows]), target="y").y.tolist() == labels


@pytest.mark.parametrize("labels", [["'tis", "dogs'", "b"], ["'90s", "'80s", "'70s"], ["O'Neil", "5'", "a 'b'"]])
def test_an_apostrophe_is_no_quote(labels):
    assert read("n,y\n" + "".join(f"1,{label}\n" for label in labels)).y.tolist() == labels


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("label", ["['a', 'b', 'c', 'd']", "said 'no' twice", "a 'b', 'c' d"])
def test_single_quotes_within_a_cell_are_text(separator, label):
    table = pd.DataFrame({"n": range(30), "y": label, "x": 1.5})
    pd.testing.assert_frame_equal(read(table.to_csv(sep=separator, index=False)), table)


@pytest.mark.parametrize("has_header", [True, False])
def test_columns_split_by_runs_of_spaces(has_header):
    table = pd.read_csv(ROOT / "data/penguins.csv")
    found = read(table.to_string(index=False, header=has_header).replace("\n", " \n", 7))
    pd.testing.assert_frame_equal(found if has_header else found.set_axis(table.columns, axis=1), table)


@pytest.mark.parametrize("label", ["€5", "\u22122", "™"])
def test_utf8_is_not_taken_for_windows_1252(label):
    assert read(f"kind,n\n{label},1\nb,2\n").kind[0] == label


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_on_the_last_line_is_read(encoding):
    assert read(("n,kind\n" + "1,plain\n" * 30_000 + "2,café").encode(encoding)).kind.iloc[-1] == "café"


def test_rows_of_megabytes_are_read():
    """As those of 90,000 columns are."""
    cell = "x" * 2_200_000
    assert read(f"n,text\n1,{cell}\n2,{cell}\n").text.str.len().tolist() == [len(cell)] * 2


@pytest.mark.parametrize(("limit", "cause"), [("MAX_TEXT_BYTES", "GB of text"), ("MAX_ROWS", "rows")])
def test_a_file_that_unzips_past_a_limit_is_refused_without_being_held(monkeypatch, limit, cause):
    monkeypatch.setattr(delimited, limit, {"MAX_TEXT_BYTES": 60_000_000, "MAX_ROWS": 3_000_000}[limit])
    monkeypatch.setattr(delimited, "_KEPT_BYTES", 5_000_000)
    content = gzip.compress(b"1,2,3,4\n" * 100_000) * 100
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"past the limit of .* {cause}"):
            read(content, "t.csv.gz")
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_a_file_too_long_to_keep_unmeasured_is_still_read(monkeypatch):
    monkeypatch.setattr(delimited, "_KEPT_BYTES", 10)
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "t.csv.gz"), EXPECTED)


def ods(rows):
    """Each row is the XML of its cells, or of a whole row."""
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{prefix}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(row if "table-row" in row else f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{prefix}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return "t.ods"


def cell(text, rows=1):
    return (
        f'<table:table-cell table:number-rows-spanned="{rows}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell>"
    )


def gap(rows):
    return f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell/></table:table-row>'


def test_cells_merged_downwards_in_an_ods_file_fill_their_rows_and_no_others():
    margin, covered = '<table:table-cell table:number-columns-repeated="2"/>', "<table:covered-table-cell/>"
    sites = [cell("site"), cell("a", 2), covered, "<table:table-cell/>", cell("b", 9), covered, cell("c")]
    rows = [margin + site + cell(n or "n") for n, site in enumerate(sites)]
    assert read_path(ods([gap(3), *rows, gap(1_000_000)])).site.fillna("-").tolist() == list("aa-bbc")


def test_a_stray_cell_far_from_a_workbooks_table_is_refused():
    stray = '<table:table-cell table:number-columns-repeated="9"/>' + cell("x")
    with pytest.raises(InputError, match="row 300,002 and column 10,"):
        read_path(ods([cell("a") + cell("b"), gap(300_000), stray]))
    EXPECTED.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["CV900000"].number_format = "0.0"  # a format alone costs nothing
    book.create_sheet("Notes").append(["a"])
    book["Notes"]["AB100000"] = "x"
    book.save("t.xlsx")
    with pytest.raises(InputError, match=r"'Notes' .* row 100,000 and column 28,"):
        read_path("t.xlsx")
    pd.testing.assert_frame_equal(read_path("t.xlsx", sheet="Sheet1"), EXPECTED)


def test_two_digit_years_beside_a_months_name_keep_their_order():
    assert read("d,n\n13-Jul-35,1\n13-Jul-60,1\n13-Jul-88,1\n").d.dt.year.tolist() == [1935, 1960, 1988]
