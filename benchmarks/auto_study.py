"""How often `auto` holds the performance of the model fitted on all the rows, beside plain repeated folds.

python benchmarks/auto_study.py choose | confirm | small

It prints a summary, and writes every cell to benchmarks/auto_NAME.csv.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from auto_fits import CHUNK, chunk_path, fit_missing
from coverage_problems import CHOSEN_ON, CONFIRMED_ON, EXTENDED_TO, LARGE_CHOSEN_ON, LARGE_CONFIRMED_ON
from joblib import Parallel, delayed
from scipy.stats import binom
from timing import print_header, print_row

from bootjack.methods.assessment import Assessment, Interval
from bootjack.methods.kfold import KFold
from bootjack.metrics.choice import checked_metrics
from bootjack.metrics.registry import METRICS

STUDIES = {
    "choose": (LARGE_CHOSEN_ON, 40),
    "confirm": (LARGE_CONFIRMED_ON, 40),
    "small": (CHOSEN_ON + CONFIRMED_ON + EXTENDED_TO, 100),
}
CELL = ["problem", "model", "rows", "metric"]


def judge(stored):
    """A row for each metric. `kfold` is auto's first pass, judged on its own target and on auto's."""
    target, (auto, fits, halves), (plain, plain_fits) = stored["target"], stored["auto"], stored["plain"]
    metrics = checked_metrics({name: METRICS[name] for name in stored["truth"]}, target, fits[0].outputs)
    kfold = Assessment(metrics, target, KFold(auto.units, auto.folds, auto.groups), fits[: auto.folds].copy)
    judged = {
        "auto": (Assessment(metrics, target, auto, fits.copy, halves=halves.copy), "truth"),
        "kfold": (kfold, "truth of folds"),
        "uncorrected": (kfold, "truth"),
    } | ({"plain": (Assessment(metrics, target, plain, plain_fits.copy), "truth")} if plain_fits else {})
    for name in metrics:
        row = {"metric": name}
        for method, (assessment, key) in judged.items():
            if isinstance(ends := assessment.interval(name, 0.95), Interval):
                row[method] = float(ends.lower <= stored[key][name] <= ends.upper)
                row[f"{method} width"] = ends.upper - ends.lower
                error = assessment.evidence[name].estimate - stored[key][name]
                row[f"{method} z"] = np.divide(error, ends.standard_error)
        yield row


def judge_chunk(setting, start):
    with np.errstate(divide="ignore", invalid="ignore"):
        stored = pickle.loads(chunk_path(setting, start).read_bytes())
        return [dict(zip(CELL, setting[:3], strict=False)) | row for each in stored for row in judge(each)]


def cells_of(rows):
    grouped = pd.DataFrame(rows).replace([np.inf, -np.inf], np.nan).groupby(CELL, sort=False)
    cells = grouped[["auto", "plain", "kfold", "uncorrected"]].mean().assign(replications=grouped.auto.count())
    width = grouped["auto width"].mean() / grouped["plain width"].mean()
    return cells.assign(z_mean=grouped["auto z"].mean(), z_sd=grouped["auto z"].std(), width_over_plain=width)


def report(cells):
    print_header("Method", "Cells", "Mean coverage", "Worst", "Significantly under 0.90")
    for method in ("auto", "plain", "kfold", "uncorrected"):
        own = cells.dropna(subset=method)
        is_low = binom.cdf((own[method] * own.replications).round(), own.replications, 0.9) < 0.05 / len(own)
        print_row(method, len(own), f"{own[method].mean():.3f}", f"{own[method].min():.2f}", is_low.sum())
    print(f"\n(estimate - truth) / se: mean size {cells.z_mean.abs().mean():.2f}, mean sd {cells.z_sd.mean():.2f}")
    print(f"Width over plain's, where that holds: {cells.width_over_plain[cells.plain >= 0.9].mean():.2f}")


if __name__ == "__main__":
    settings, replications = STUDIES[sys.argv[1]]
    fit_missing(settings, replications)
    chunks = Parallel(2)(delayed(judge_chunk)(own, at) for own in settings for at in range(0, replications, CHUNK))
    found = cells_of([row for chunk in chunks for row in chunk])
    found.round(3).to_csv(Path(__file__).with_name(f"auto_{sys.argv[1]}.csv"))
    report(found)
