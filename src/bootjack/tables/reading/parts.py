"""New rows a part at a time, so that a file of any length fits in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from bootjack.notes import Note
from bootjack.studies.importing import is_import_path
from bootjack.studies.locations import is_remote
from bootjack.studies.study import BaseStudy
from bootjack.tables.formats import TableFormat
from bootjack.tables.reading.column_types import pinned_columns
from bootjack.tables.reading.delimited import pieces_of
from bootjack.tables.reading.files import WORKBOOKS, cells_of, frame_of, parquet_at, typed_table
from bootjack.tables.reading.folders import Columns, files_at, is_parquet, stacked
from bootjack.tables.reading.sources import checked_table, read_table

_BYTES, _CELLS, _WITNESSES = 1 << 22, 1 << 19, 1000

type Parts = Iterator[tuple[pd.DataFrame, list[Note]]]


def read_in_parts(data: str, study: BaseStudy, pinned: TableFormat | None) -> Parts:
    """A local file, or a folder of them. Any other source comes whole, as does one with no format to go by."""
    if pinned is None or is_import_path(data) or is_remote(data):
        yield read_table(data, study, pinned)[:2]
        return
    files, is_empty = files_at(path := Path(data)), True
    is_typed = all(map(is_parquet, files))
    for frame, notes in (_of_parquet if is_typed else _of_text)(
        [path] if is_typed and path.exists() else files, study, pinned
    ):
        if len(frame):
            is_empty = False
            yield checked_table(frame, data), notes
    if is_empty:
        checked_table(pd.DataFrame(), data)


def _of_parquet(files: list[Path], study: BaseStudy, pinned: TableFormat) -> Parts:
    with parquet_at(files[0] if len(files) == 1 else files) as dataset:
        rows = max(1, _CELLS // len(dataset.schema))
        for batch in dataset.to_batches(batch_size=rows, batch_readahead=0, fragment_readahead=0):
            yield typed_table(pa.Table.from_batches([batch]), study, pinned)[:2]


def _of_text(files: list[Path], study: BaseStudy, pinned: TableFormat) -> Parts:
    """Some earlier cells are typed with each part, so that 03/04/2024 cannot mean one thing here and another there."""
    earlier: Columns = [], []
    for file, cells, notes in _cells(files, study, pinned):
        if not cells[0]:
            continue
        names, texts = stacked({Path("..", files[0].name): earlier, file: cells})
        typed, seen = pinned_columns(names, texts, study, pinned), len(texts[0]) - len(cells[1][0])
        yield frame_of(names, [column[seen:] for column in typed]), notes
        fresh = np.unique(np.linspace(seen, len(texts[0]), _WITNESSES, endpoint=False).astype(int))[: len(cells[1][0])]
        kept = np.append(np.arange(0, seen, 1 + seen // _WITNESSES), fresh)
        earlier = names, [text.take(kept) for text in texts]


def _cells(files: list[Path], study: BaseStudy, pinned: TableFormat) -> Iterator[tuple[Path, Columns, list[Note]]]:
    for file in files:
        head = b""  # the lines above the first row, which every piece is read under
        for piece in [b""] if file.suffix.lower() in WORKBOOKS else pieces_of(file, _BYTES):
            cells, notes, _, _, lines = cells_of(file, study, pinned, head + piece)
            yield file, cells, notes
            head = head or b"".join(piece.splitlines(keepends=True)[: min(lines[:1], default=1) - 1])
