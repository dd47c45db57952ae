"""The stated limits. Each is checked before the work that it bounds."""

from bootjack.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 1_000_000_000
MAX_TEXT_BYTES = 4_000_000_000
MAX_CLASSES = 1000
MAX_RESAMPLES = 100_000
MAX_JACKKNIFE = 20_000
MAX_CANDIDATES = 10_000
MAX_SHUFFLED_COLUMNS = 2000
MAX_SUBGROUPS = 100
MAX_YAML_SIZE = 1_000_000
MAX_YAML_DEPTH = 30


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(f"The table has {count:,} {what}, and the limit is {limit:,}; use a sample of it.")
