"""The cells of a CSV file or one of its relatives, as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Set
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
lazy import clevercsv

from bootjack.errors import InputError, counted, one_line
from bootjack.limits import MAX_ROWS, MAX_TEXT_BYTES, check_size
from bootjack.options import option
from bootjack.tables.cells import plain_spelling
from bootjack.tables.reading.grid import TOP_ROWS, Cells

# Of separators that fit equally well the first is taken: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SINGLE_QUOTED = re.compile(r"(?:^|[\t;|, ])'[^']*'(?:[\t;|, ]|$)")
_SAMPLE_LINES, _SAMPLE_BYTES, _SNIFFED_WIDTH = 200, 100_000, 10_000
_KEPT_BYTES, _SCANNED_BYTES = 250_000_000, 1 << 20


def delimited_cells(path: Path, skip: int, expected: Set[str], piece: bytes | None = None) -> Cells:
    """`expected` are column names, plainly spelt. `piece` is read in place of the whole file."""
    # The text stays in bytes, as each copy of a large file costs about as much as parsing it.
    if b"\r" in (text := _as_utf8(path, piece)):
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if skip:
        text = b"".join(text.split(b"\n", skip)[skip:])
    separator, quote = _dialect(_top_lines(text), expected)
    if separator == " " or (quote.encode() in text and f"{separator} {quote}".encode() in text):
        text = _unpadded(text, separator, quote)
    top = _top_lines(text)
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, top))))
    widths = [len(row) for row in csv.reader(top, delimiter=separator, quotechar=quote)]
    width = max(Counter(count for count in widths if count > 1).most_common(1), default=(1, 0))[0]
    check_size(0, width)
    if len(top) > 3 and widths[0] == width - 1:
        header = top[0].encode()
        # Some programs end every row but the header with a separator, and R names no column for its row names.
        if all(line.endswith(separator) for line in top[1:4]):
            text = text.replace(header, header + separator.encode(), 1)
        elif all(line.startswith(quote) for line in top[:4]):
            text = text.replace(header, separator.encode() + header, 1)
    titles: list[str] = []
    misfits: list[pyarrow.csv.InvalidRow] = []
    skipped: dict[int, str] = {}
    blanks = 0

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal blanks
        is_on_top = row.number == len(titles) + blanks + 1 <= TOP_ROWS
        if not row.text.strip(f'{separator} \t"\u00a0\x1a'):
            blanks += 1
        elif is_on_top and (row.actual_columns <= max(2, width / 2) or row.text.endswith(separator * 2)):
            titles.append(row.text)
        else:
            misfits.append(row)
        skipped[row.number - 1] = row.text
        return "error" if misfits else "skip"

    block = min(max(1 << 22, 1000 * max(map(len, top), default=0)), 1 << 30)
    names = [str(number) for number in range(width)]
    text = text if text.endswith(b"\n") else text + b"\n"

    def read(handler: Callable[..., str] | None) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            # Odd rows are numbered only when they are read in turn.
            pyarrow.csv.ReadOptions(use_threads=handler is None, column_names=names, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=quote, newlines_in_values=True, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    try:
        try:
            table = read(None)
        except pa.ArrowInvalid:
            table = read(judge)
    except pa.ArrowInvalid as error:
        if not misfits:
            raise InputError(f"Cannot read {path} as a table ({one_line(error, 200)}).") from error
        row = misfits[0]
        raise InputError(
            f"In {path}, the line {row.text[:60]!r} has {counted(row.actual_columns, 'field')}, not {width}; every "
            f"row needs the same number of fields, and {option('header')} gives the line that has the column names."
        ) from error
    if len(filled := _filled_lines(text)) > len(table) + len(skipped):
        _refuse_open_quote(table, path, separator)
    return Cells(table.columns, titles, skip + _lines(filled, table, skipped), separator)


def _filled_lines(text: bytes) -> np.ndarray:
    """The numbers of those that are not empty."""
    marks, starts = np.frombuffer(text, np.uint8), range(0, len(text), _SCANNED_BYTES)
    breaks = np.concatenate([at + np.flatnonzero(marks[at : at + _SCANNED_BYTES] == ord("\n")) for at in starts])
    return np.flatnonzero(np.diff(breaks, prepend=-1) > 1) + 1


def _lines(filled: np.ndarray, table: pa.Table, skipped: dict[int, str]) -> np.ndarray:
    """On which each of the table's rows starts. `skipped` are the other rows, by their position among all."""
    is_read = np.ones(len(table) + len(skipped), dtype=bool)
    is_read[list(skipped)] = False
    spans = np.ones(len(is_read), dtype=int)
    if len(filled) > len(spans):  # some cell has a line break
        spans[~is_read] += np.array([len(re.findall(r"\n+", text)) for text in skipped.values()], dtype=int)
        spans[is_read] += sum(pc.count_substring_regex(column, r"\n+").to_numpy() for column in table.columns)
    return filled.take(spans.cumsum() - spans, mode="clip")[is_read]


def _as_utf8(path: Path, piece: bytes | None) -> bytes:
    try:
        content = piece or _content(path, _KEPT_BYTES) or _content(path, MAX_TEXT_BYTES)
        examined = _SAMPLE_BYTES if content.isascii() else len(content)  # the one accent may be on the last line
        encoding = chardet.detect(content, max_bytes=examined, include_encodings=_ENCODINGS)["encoding"]
        return content if encoding == "ascii" else content.decode(encoding or "").encode()
    except OSError as error:
        raise InputError(f"Cannot read {path} ({one_line(error, 200)}).") from error
    except LookupError, UnicodeError:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it again as CSV UTF-8.") from None


def _content(path: Path, most: int) -> bytes:
    """Empty if there are over `most` bytes. A small file can unzip to any size, so the rest is only measured."""
    kept, size, lines = io.BytesIO(), 0, 0
    with _opened(path) as stream:
        while max(size, path.stat().st_size) <= MAX_TEXT_BYTES:
            if not (part := stream.read(1 << 22)):
                return kept.getvalue() if size <= most else b""
            if (size := size + len(part)) <= most:
                kept.write(part)
            # Within quotes a line is not a row, and every other line may be empty.
            lines += 0 if b'"' in part else int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord("\n")))
            if lines > 2 * (MAX_ROWS + TOP_ROWS):
                raise InputError(f"{path} is past the limit of {MAX_ROWS:,} rows; use a sample of it.")
    raise InputError(f"{path} is past the limit of {MAX_TEXT_BYTES / 1e9:g} GB of text; use Parquet, or a sample.")


def pieces_of(path: Path, size: int) -> Iterator[bytes]:
    """About so many bytes each, cut where a line ends outside quotes. UTF-16 comes whole."""
    held = bytearray()
    try:
        with _opened(path) as stream:
            while part := stream.read(size):
                start, held = len(held), held + part
                if len(held) > MAX_TEXT_BYTES:
                    raise InputError(f"{path} has no line's end in {MAX_TEXT_BYTES / 1e9:g} GB; use Parquet.")
                if len(part) < size or b"\0" in held[:_SAMPLE_BYTES]:
                    continue
                marks = np.frombuffer(bytes(held), np.uint8)
                ends, quotes = np.flatnonzero(marks[start:] == ord("\n")) + start, np.flatnonzero(marks == ord('"'))
                if len(ends := ends[np.searchsorted(quotes, ends) % 2 == 0]):
                    yield bytes(held[: ends[-1] + 1])
                    del held[: ends[-1] + 1]
    except OSError as error:
        raise InputError(f"Cannot read {path} ({one_line(error, 200)}).") from error
    if held:
        yield bytes(held)


def _opened(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else "detect")


def _top_lines(text: bytes) -> list[str]:
    lines: list[str] = []
    for match in re.finditer(rb"[^\n]+", text):
        if len(lines) == _SAMPLE_LINES or (len(lines) > TOP_ROWS and match.start() > _SAMPLE_BYTES):
            break
        if (line := match[0].decode()).strip():
            lines.append(line)
    return lines


def _dialect(top: list[str], expected: Set[str]) -> tuple[str, str]:
    """The separator and the quote. CleverCSV is slow to import, so it is asked only where there is a choice."""

    def has_name(separator: str) -> bool:
        cells = (cell for line in top[:5] if separator in line for cell in line.split(separator))
        return any(plain_spelling(cell.strip(' "')) in expected for cell in cells)

    if not (separators := [*filter(has_name, _SEPARATORS)]):
        if top and plain_spelling(top[0].strip(' "')) in expected and len(expected) == 2:
            return "\t", '"'  # new rows of a single feature
        separators = [mark for mark in _SEPARATORS if sum(mark in line for line in top) > len(top) / 10]
        separators += [" "] if not separators or has_name(" ") else []
    may_be_single = sum(bool(_SINGLE_QUOTED.search(line)) for line in top) > len(top) / 10
    if len(separators) > 1 or may_be_single:
        found = clevercsv.Detector().detect("\n".join(line[:_SNIFFED_WIDTH] for line in top), separators)
        if found is not None and found.delimiter:
            return found.delimiter, "'" if may_be_single and found.quotechar == "'" else '"'
    return separators[0], '"'


def _unpadded(text: bytes, separator: str, quote: str) -> bytes:
    """Without the spaces before each field, as a quote opens only a field's very start. Quoted text is kept whole."""
    quoted = f"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}"
    return re.sub(rf"(?m)(?<! ) ++$|(?<![^{re.escape(separator)}\n])(?: *+({quoted})| ++)".encode(), rb"\1", text)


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
