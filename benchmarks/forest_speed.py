"""ForestVariance beside forestci on the same fitted forest, and a saved ensemble on many new rows."""

import tracemalloc
from functools import partial

import forestci
import pandas as pd
import pyarrow as pa
from commands import whole_command
from pyarrow import csv
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from timing import print_header, print_row, race

import bootjack


def rows(count, seed):
    return make_friedman1(count, 10, noise=1, random_state=seed)


def extra_megabytes(job):
    """The peak of arrays and Python objects allocated during the job, less what it returns."""
    tracemalloc.start()
    result = job()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return f"{(peak - kept) / 1e6:,.0f} MB"


def variances(forest, method, X, y, new):
    return bootjack.ForestVariance(FrozenEstimator(forest), method).fit(X, y).predict_interval(new)


def beside_forestci(n, m, trees, rounds):
    (X, y), new = rows(n, 0), rows(m, 1)[0]
    forest = RandomForestRegressor(trees, max_features=1 / 3, min_samples_leaf=5, n_jobs=2, random_state=0).fit(X, y)
    ours = {method: partial(variances, forest, method, X, y, new) for method in ("ij-u", "auto")}
    theirs = partial(forestci.random_forest_error, forest, X.shape, new)
    seconds = race(ours | {"raw": partial(theirs, calibrate=False), "default": theirs}, rounds)
    for method, job in ours.items():
        ratios = [f"{seconds[peer] / seconds[method]:.1f}x" for peer in ("raw", "default")]
        print_row(
            f"{n:,} x {m:,} x {trees:,}", f"`{method}`", f"{seconds[method]:.2f} s", extra_megabytes(job), *ratios
        )


def streaming(folder, rows_of_file):
    """A saved forest of the default 500 trees, fitted on 5,000 rows."""

    def table(count, seed):
        X, y = rows(count, seed)
        return pd.DataFrame(X).add_prefix("x").assign(y=y)

    table(5000, 0).to_csv(f"{folder}/t.csv", index=False)
    whole_command(["predict", "t.csv", "--target", "y", "--save", "kept"], folder)
    for count in rows_of_file:
        csv.write_csv(pa.Table.from_pandas(table(count, 1)), f"{folder}/new.csv")
        cost = whole_command(["predict", "--load", "kept", "--new", "new.csv", "--out", "p.csv"], folder, None, True)
        print_row(f"{count:,}", f"{cost.seconds:.0f} s", f"{cost.peak_bytes / 1e6:,.0f} MB")


def main(folder, quick):
    print_header(
        "Training x new x trees", "Method", "Time", "Extra memory", "forestci uncalibrated", "forestci default"
    )
    beside_forestci(3000, 1500, 1000, 5)
    if not quick:
        beside_forestci(50_000, 20_000, 500, 1)
    print_header("New rows, in a CSV file", "Time", "Peak memory")
    streaming(folder, [100_000] if quick else [100_000, 1_000_000])
