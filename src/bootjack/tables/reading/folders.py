"""A table that lies in several files: a folder, or a glob."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from bootjack.errors import InputError, listing
from bootjack.limits import check_size
from bootjack.tables.names import alike_names

type Columns = tuple[list[str], list[pa.ChunkedArray]]  # names, and cells as text


def files_at(path: Path) -> list[Path]:
    """In the order of their names. A folder of Parquet files is given whole, as its folders may be partitions."""
    if path.is_file():
        return [path]
    root = next(folder for folder in [path.absolute(), *path.absolute().parents] if folder.is_dir())
    pattern = "**/*" if path.is_dir() else str(path.absolute().relative_to(root))
    found = [file for file in sorted(root.glob(pattern)) if file.is_file()]
    found = [file for file in found if not any(part[0] in "._" for part in file.relative_to(root).parts)]
    if path.is_dir():
        texts = [file for file in found if file.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))]
        return texts if texts and not any(map(is_parquet, found)) else [path]
    if not found:
        raise InputError(f"There is no file {path}.")
    return found


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in {".parquet", ".pq"}


def stacked(files: Mapping[Path, Columns]) -> Columns:
    """Cells are joined before they are typed, so that a column means the same in every file."""
    filled = {file: own for file, own in files.items() if own[0]}
    if len(filled) < 2:
        return next(iter(filled.values()), ([], []))
    first, (names, _) = next(iter(filled.items()))
    check_size(sum(len(texts[0]) for _, texts in filled.values()), len(names))
    ordered = [[texts[at] for at in _order(names, own, file, first)] for file, (own, texts) in filled.items()]
    chunks = (
        [chunk for part in parts for chunk in part.cast(parts[0].type).chunks] for parts in zip(*ordered, strict=True)
    )
    return names, list(map(pa.chunked_array, chunks))


def _order(names: list[str], theirs: list[str], file: Path, first: Path) -> Sequence[int]:
    """Where each of the first file's columns stands in another."""
    if theirs == names:
        return range(len(names))
    found = alike_names(names, theirs)
    if odd := [name for name in names if name not in found] + [name for name in theirs if name not in found.values()]:
        raise InputError(f"{file.name} and {first.name} do not have the same columns: only one has {listing(odd, 4)}.")
    return [theirs.index(found[name]) for name in names]
