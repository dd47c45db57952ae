"""How often the intervals of the methods other than `auto` hold, on small tables.

python benchmarks/coverage_study.py [confirm | extend]
"""

import pickle
import sys
from collections import defaultdict

import numpy as np
from coverage_fits import STARTS, chunk_path, fit_missing, table, target_of
from coverage_problems import STUDIES
from joblib import Parallel, delayed
from scipy.stats import binom
from timing import print_header, print_row

from bootjack.methods.assessment import Assessment
from bootjack.methods.method import Withheld
from bootjack.methods.registry import METHODS
from bootjack.metrics.registry import METRICS
from bootjack.statistics.intervals import symmetric

LEVEL, REPEATED = 0.95, "repeated-kfold"
FLOORS = {REPEATED: 0.92, "kfold": 0.9, "jackknife": 0.9, "subsample": 0.9, "conservative-z": 0.9, "bootstrap": 0.9}


def assessments(setting, replication, stored):
    """Method -> (its assessment, the truth of each metric that it is meant to hold)."""
    (X, y, groups), (_, fresh_y, _) = table(setting, replication)
    units = len(y) if groups is None else int(groups.max()) + 1
    found = {}
    # The first repeat is plain k-fold.
    for method, fits in (stored["fits"] | {"kfold": stored["fits"][REPEATED][:10]}).items():
        truth, design = stored["truth"], METHODS[method](units, len(fits), groups)
        counts = (resample.counts() for resample in design.resamples(replication))
        if method == "bootstrap":
            truth = {name: np.mean([each[name] for each in stored["bootstrap truths"]]) for name in truth}
        metrics = {name: METRICS[name] for name in truth if (method, name) != ("jackknife", "roc_auc")}
        found[method] = Assessment(metrics, target_of(setting[0], X, y, fresh_y), design, fits.copy, counts), truth
    return found


def judge(found):
    """(method, metric) -> covered and width, or NaNs where the interval was withheld."""
    verdicts = {}
    for method, (assessment, truth) in found.items():
        for name, evidence in assessment.evidence.items():
            ends = assessment.interval(name, LEVEL)
            held = (
                (np.nan, np.nan)
                if isinstance(ends, Withheld)
                else (ends[0] <= truth[name] <= ends[1], np.ptp(ends[:2]))
            )
            verdicts[method, name] = held
            if method == "subsample":  # the yardstick for width: corrected t as published, never withheld
                error = assessment.method.standard_error(METRICS[name], evidence)
                ends = (
                    np.clip(symmetric(evidence.estimate, error, LEVEL), *METRICS[name].bounds)
                    if error
                    else [np.nan] * 2
                )
                verdicts["plain t", name] = (ends[0] <= truth[name] <= ends[1] if error else np.nan, np.ptp(ends))
    return verdicts


def judge_chunk(setting, start):
    replications = pickle.loads(chunk_path(setting, start).read_bytes())
    return setting, [judge(assessments(setting, start + k, stored)) for k, stored in enumerate(replications)]


def report(study, chunks):
    cells = defaultdict(lambda: defaultdict(list))
    for setting, replications in chunks:
        for verdicts in replications:
            for (method, name), verdict in verdicts.items():
                cells[*setting[:3], name][method].append(verdict)
    methods = [method for method in FLOORS if any(method in cell for cell in cells.values())]
    print_header(
        "Problem",
        "Model",
        "Rows",
        "Metric",
        *(f"`{name}`" for name in methods),
        "Plain t",
        "Width",
        keep=f"coverage_{study}",
    )
    coverages, failing, widths = defaultdict(list), defaultdict(int), []
    for key, cell in cells.items():
        shown = []
        for method in [*methods, "plain t"]:
            covered = np.array(cell[method], dtype=float).reshape(-1, 2)[:, 0]
            given = covered[~np.isnan(covered)]
            if not len(given):
                shown.append("withheld" if len(covered) else "")
                continue
            rivals = sum(bool(each[method]) for each in cells.values())
            fails = binom.cdf(given.sum(), len(given), FLOORS.get(method, 0.9)) < 0.05 / rivals
            withheld = f" ({len(covered) - len(given)})" if len(given) < len(covered) else ""
            shown.append(f"{given.mean():.2f}{'!' if fails else ''}{withheld}")
            coverages[method].append(given.mean())
            failing[method] += fails
        both = np.array([np.array(cell[method], dtype=float)[:, 1] for method in (REPEATED, "plain t")])
        ours, plain = both[:, ~np.isnan(both).any(axis=0)].mean(axis=1)
        widths.append(ours / plain)
        print_row(*key, *shown, f"{widths[-1]:.2f}")
    columns = [*methods, "plain t"]
    print_row(
        "Mean", "", "", "", *(f"{np.mean(coverages[m] or np.nan):.3f}" for m in columns), f"{np.mean(widths):.2f}"
    )
    print_row("Cells too low", "", "", "", *(failing[method] for method in columns), "")


if __name__ == "__main__":
    settings = STUDIES[study := sys.argv[1] if sys.argv[1:] else "choose"]
    fit_missing(settings)
    report(study, Parallel(2)(delayed(judge_chunk)(setting, start) for setting in settings for start in STARTS))
