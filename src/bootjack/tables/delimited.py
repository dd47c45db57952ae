"""The cells of a CSV file or one of its relatives, as text."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from bootjack.errors import InputError, counted, one_line
from bootjack.limits import MAX_TEXT_BYTES, check_size
from bootjack.tables.grid import Cells

# Of separators that fit equally well the first is taken: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_SAMPLE_LINES, _MOST_TITLE_LINES = 200, 50


def delimited_cells(path: Path, skip: int) -> Cells:
    text = _text(path).replace("\r\n", "\n").replace("\r", "\n")
    if skip:
        text = "".join(text.split("\n", skip)[skip:])
    separator, width, longest = _layout(text)
    check_size(0, width)
    if f'{separator} "' in text:
        text = text.replace(f'{separator} "', f'{separator}"')  # a quote opens only the start of a field
    titles: list[str] = []
    misfits: list[pyarrow.csv.InvalidRow] = []
    blanks = 0

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal blanks
        is_on_top = row.number == len(titles) + blanks + 1 <= _MOST_TITLE_LINES
        if not row.text.strip(f'{separator} \t"\u00a0\x1a'):
            blanks += 1
        elif is_on_top and (row.actual_columns <= max(2, width / 2) or row.text.endswith(separator * 2)):
            titles.append(row.text)
        else:
            misfits.append(row)
        return "error" if misfits else "skip"

    names = [str(number) for number in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader((text + "\n").encode()),
            # Rows are numbered only when they are read in turn.
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=max(1 << 22, 1000 * longest)),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=judge),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not misfits:
            raise InputError(f"Cannot read {path} as a table ({one_line(error, 200)}).") from error
        row = misfits[0]
        raise InputError(
            f"In {path}, the line {row.text[:60]!r} has {counted(row.actual_columns, 'field')}, not {width}; every "
            "row needs the same number of fields, and --header LINE skips what is above the column names."
        ) from error
    if '"' in text:
        _refuse_open_quote(table, path, separator)
    return Cells(table.columns, titles)


def _text(path: Path) -> str:
    try:
        with pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else "detect") as stream:
            content = bytearray()
            while max(len(content), path.stat().st_size) <= MAX_TEXT_BYTES and (part := stream.read(1 << 24)):
                content += part
    except OSError as error:
        raise InputError(f"Cannot read {path} ({one_line(error, 200)}).") from error
    if max(len(content), path.stat().st_size) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_TEXT_BYTES / 1e9:g} GB of text; use Parquet, or a sample.")
    # The threshold is on how unlike prose a text may be, and a table is very unlike it.
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=99, preemptive_behaviour=False)
    # Nearly any bytes are valid Windows-1252, so it comes last.
    if (text := min(decoded, key=lambda match: match.encoding == "cp1252", default=None)) is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it again as CSV UTF-8.")
    return str(text)


def _layout(text: str) -> tuple[str, int, int]:
    """The separator and number of fields that most of the first lines agree on, and the longest of those lines."""
    lines = [match[0] for _, match in zip(range(_SAMPLE_LINES), re.finditer(r"[^\n]+", text), strict=False)]
    sample, best = "\n".join(line for line in lines if line.strip()), (0.0, ",", 1)
    csv.field_size_limit(max(csv.field_size_limit(), len(sample)))
    for separator in _SEPARATORS:
        widths = Counter(map(len, csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)))
        count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))
        if (share := count / max(1, widths.total())) > max(best[0], 0.1):
            best = share, separator, width
    return best[1], best[2], max(map(len, lines), default=0)


def _refuse_open_quote(table: pa.Table, path: Path, separator: str) -> None:
    """A quote that is never closed swallows the rows after it into one cell."""
    width = table.num_columns
    whole_row = rf"\n([^\n{separator}]*[{separator}]){{{min(width - 1, 100)}}}"
    for column in table.columns:
        swallowed = column.filter(pc.match_substring(column, "\n"))
        for cell in swallowed.filter(pc.match_substring_regex(swallowed, whole_row)).to_pylist():
            if all(line.count(separator) == width - 1 for line in cell.split("\n")[1:-1]) and cell.count("\n") > 1:
                raise InputError(f"In {path}, the quote before {cell[:30]!r} is not closed on its line; close it.")
