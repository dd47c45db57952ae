"""Timing rivals side by side."""

import csv
import statistics
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binom

CORES = 2
BOOTJACK = Path(sys.executable).with_name("bootjack")
_kept = []  # the file of the table that is being printed, if it has one


def race(contenders, rounds):
    """The median seconds of each contender. They take turns, so a slow spell of the machine hits all alike."""
    seconds = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            started = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    for path in _kept:
        with path.open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(str(cell).replace("`", "") for cell in cells)


def print_header(*names, keep=None):
    """With `keep`, the table also replaces the CSV file of that name here."""
    print()
    _kept[:] = [Path(__file__).with_name(f"{keep}.csv")] if keep else []
    for path in _kept:
        path.unlink(missing_ok=True)
    print_row(*names)
    print("| --- " * len(names) + "|")


def generator_for(setting, replication):
    return np.random.default_rng([zlib.crc32(repr(setting).encode()), replication])


def simulated(name, replicate, settings, replications):
    """Setting -> a table with a row for each replication. Finished settings are kept in build/NAME."""
    (folder := Path("build", name)).mkdir(parents=True, exist_ok=True)

    def table(setting):
        if not (path := folder / f"{zlib.crc32(repr((setting, replications)).encode())}.parquet").exists():
            pd.DataFrame([replicate(setting, k) for k in range(replications)]).to_parquet(
                draft := path.with_suffix(".tmp")
            )
            draft.rename(path)
        return pd.read_parquet(path)

    return dict(zip(settings, Parallel(2, batch_size=1)(map(delayed(table), settings)), strict=True))


def report_coverage(cells, by):
    """`cells` have their `coverage` and `replications`."""
    hits = (cells.coverage * cells.replications).round()
    cells = cells.assign(low=binom.cdf(hits, cells.replications, 0.9) < 0.05 / len(cells))
    print_header("Of", "Cells", "Mean coverage", "Worst", "Significantly under 0.90")
    for name, own in [*cells.groupby(by, sort=False), ("All", cells)]:
        print_row(name, len(own), f"{own.coverage.mean():.3f}", f"{own.coverage.min():.2f}", own.low.sum())
