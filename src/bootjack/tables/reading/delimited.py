"""The cells of a CSV file or one of its relatives, as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Set
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from bootjack.errors import InputError, counted, one_line
from bootjack.limits import MAX_TEXT_BYTES, check_size
from bootjack.tables.cells import plain_spelling
from bootjack.tables.reading.grid import Cells

# Of separators that fit equally well the first is taken: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_SAMPLE_LINES, _MOST_TITLE_LINES = 200, 50


def delimited_cells(path: Path, skip: int, expected: Set[str]) -> Cells:
    """`expected` are column names, plainly spelt."""
    if "\r" in (text := _text(path)):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if skip:
        text = "".join(text.split("\n", skip)[skip:])
    separator, width, longest = _layout(text, expected)
    text = _with_full_header(text, separator, width)
    check_size(0, width)
    if (has_quotes := '"' in text) and f'{separator} "' in text:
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
    if has_quotes:
        _refuse_open_quote(table, path, separator)
    return Cells(table.columns, titles, separator)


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


def _layout(text: str, expected: Set[str]) -> tuple[str, int, int]:
    """The separator and number of fields that most of the first lines agree on, and the longest of those lines."""
    lines = [match[0] for _, match in zip(range(_SAMPLE_LINES), re.finditer(r"[^\n]+", text), strict=False)]
    sample, best = "\n".join(line for line in lines if line.strip()), (0.1, ",", 1)
    csv.field_size_limit(max(csv.field_size_limit(), len(sample)))
    for separator in _SEPARATORS:
        rows = list(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        for width, count in widths.most_common(1):
            is_named = any(plain_spelling(cell) in expected for row in rows[:5] if len(row) == width for cell in row)
            if (fit := count / len(rows) + 0.01 * is_named) > best[0]:
                best = fit, separator, width
    return best[1], best[2], max(map(len, lines), default=0)


def _with_full_header(text: str, separator: str, width: int) -> str:
    """R names no column for its row names, and some programs end every row but the header with a separator."""
    top = [match[0] for _, match in zip(range(4), re.finditer(r"[^\n]+", text), strict=False)]
    if len(top) < 4 or len(next(csv.reader(top[:1], delimiter=separator))) != width - 1:
        return text
    if all(line.endswith(separator) for line in top[1:]):
        return text.replace(top[0], top[0] + separator, 1)
    return text.replace(top[0], separator + top[0], 1) if all(line.startswith('"') for line in top) else text


def _refuse_open_quote(table: pa.Table, path: Path, separator: str) -> None:
    """A stray quote swallows whole rows into one cell. Real text has line breaks without just that many separators."""
    gaps = table.num_columns - 1

    def is_rows(cell: str) -> bool:
        between = cell.split("\n")[1:-1]
        is_exact = cell.count(separator) == cell.count("\n") * gaps
        return is_exact or (bool(between) and all(line.count(separator) == gaps for line in between))

    for column in table.columns if gaps else []:
        broken = column.filter(pc.match_substring(column, "\n"))
        if 0 < len(broken) <= max(3, len(column) / 5) and all(map(is_rows, broken[:1000].to_pylist())):
            raise InputError(
                f"In {path}, the quote before {broken[0].as_py()[:30]!r} is not closed on its line; close it."
            )
