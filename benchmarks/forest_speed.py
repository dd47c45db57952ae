"""ForestVariance beside forestci on the same fitted forest, and outcome intervals beside MAPIE's."""

import tracemalloc
from functools import partial

import forestci
import numpy as np
from mapie.regression import JackknifeAfterBootstrapRegressor
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeRegressor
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


def beside_forestci(n, m, trees, rounds, then_rows=None):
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
    if then_rows:
        job = partial(variances, forest, "ij-u", X, y, rows(then_rows, 2)[0])
        memory = []
        seconds = race({"": lambda: memory.append(extra_megabytes(job))}, 1)[""]
        print_row(f"{n:,} x {then_rows:,} x {trees:,}", "`ij-u`", f"{seconds:.0f} s", memory[0], "", "")


def beside_mapie(n, members, rounds):
    (X, y), (new, outcomes) = rows(n, 0), rows(n, 1)
    tree = DecisionTreeRegressor(max_features=1 / 3, min_samples_leaf=5, random_state=0)
    ends = {}

    def ours():
        fitted = bootjack.ForestVariance(BaggingRegressor(tree, members, n_jobs=2), "ij").fit(X, y)
        ends["ours"] = fitted.predict_outcome_interval(new)[["outcome_lower", "outcome_upper"]].to_numpy()

    def mapie():
        fitted = JackknifeAfterBootstrapRegressor(tree, 0.95, resampling=members, n_jobs=2, random_state=0)
        ends["mapie"] = fitted.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0]

    seconds = race({"ours": ours, "mapie": mapie}, rounds)
    covered = [f"{np.mean((e[:, 0] <= outcomes) & (outcomes <= e[:, 1])):.1%}" for e in ends.values()]
    print_row(
        f"{n:,} x {n:,} x {members}", f"{seconds['ours']:.2f} s", f"{seconds['mapie'] / seconds['ours']:.1f}x", *covered
    )


def main(quick):
    print_header(
        "Training x new x trees", "Method", "Time", "Extra memory", "forestci uncalibrated", "forestci default"
    )
    beside_forestci(3000, 1500, 1000, 3)
    if not quick:
        beside_forestci(50_000, 20_000, 500, 1, then_rows=1_000_000)
    print_header("Training x new x members", "Time", "Speed against MAPIE", "Coverage", "MAPIE's coverage")
    beside_mapie(10_000, 100, 1 if quick else 3)
