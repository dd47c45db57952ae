"""How often the intervals of `score` hold a fixed model's performance, which is taken on 500,000 more rows.

python benchmarks/score_study.py [REPLICATIONS]

It prints a summary, and writes every cell to benchmarks/score_study.csv.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from coverage_fits import performance
from coverage_problems import MODELS, PROBLEMS, weights_of
from joblib import Parallel, delayed
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import binom
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from timing import print_header, print_row

import bootjack
from bootjack.targets.predictions import Predictions

SETTINGS = [
    *(("signal", "XGBoost", rows) for rows in (100, 300, 2000)),
    *(("skewed errors", "linear", rows) for rows in (100, 300, 2000)),
    *(("groups", "linear", rows) for rows in (100, 1000)),
    *(("grouped numbers", "XGBoost", rows) for rows in (100, 1000)),
    ("uneven groups", "XGBoost", 300),
    ("easy classes", "linear", 100),
    ("weak signal", "linear", 100),
    ("10% class", "XGBoost", 300),
    ("5% class", "linear", 1000),
    ("three classes", "XGBoost", 150),
    ("weighted classes", "linear", 300),
    ("weighted numbers", "linear", 300),
    ("uneven noise", "XGBoost", 100),
]


def calibration(held, y, weights):
    weights = np.ones(len(y)) if weights is None else weights
    if held.probabilities is None:
        slope = LinearRegression().fit(held.predicted[:, None], y, weights).coef_[0]
        intercept = np.average(y - held.predicted, weights=weights)
    elif held.probabilities.shape[1] == 2:
        x = logit(held.probabilities[:, 1].astype(float).clip(1e-6, 1 - 1e-6))
        slope = LogisticRegression(alpha=0, tol=1e-8).fit(x[:, None], y, weights).coef_[0, 0]
        intercept = brentq(lambda shift: weights @ (y - expit(x + shift)), -9, 9)
    else:
        return {}
    return {"calibration_slope": slope, "calibration_intercept": intercept}


def coverage(setting, replications):
    (problem, name, rows), generator = setting, np.random.default_rng(zlib.crc32(repr(setting).encode()))
    X, y, _ = PROBLEMS[problem](generator, 500)
    model = clone(MODELS[name][y.dtype.kind == "f"]).fit(X, y)
    X, y, _ = PROBLEMS[problem](generator, 500_000)
    held = Predictions(np.arange(len(y)), model.predict(X), model.predict_proba(X) if y.dtype.kind != "f" else None)
    truth = pd.Series(performance(held, y, weights := weights_of(problem, X), True) | calibration(held, y, weights))
    found = []
    for _ in range(replications):
        X, y, groups = PROBLEMS[problem](generator, rows)
        own = bootjack.score(model, X, y, groups=groups, weights=weights_of(problem, X), metrics=truth.index).metrics
        found.append(((own.lower <= truth) & (truth <= own.upper)).astype(float).where(own.lower.notna()))
    found = pd.DataFrame(found)
    cells = pd.DataFrame({"coverage": found.mean(), "replications": found.count()}).rename_axis("metric")
    return cells.reset_index().assign(problem=problem, model=name, rows=rows, grouped=groups is not None)


def main(replications):
    cells = pd.concat(Parallel(2)(delayed(coverage)(setting, replications) for setting in SETTINGS)).dropna()
    cells.set_index(["problem", "model", "rows", "metric"]).round(3).to_csv(Path(__file__).with_suffix(".csv"))
    hits = (cells.coverage * cells.replications).round()
    cells["low"] = binom.cdf(hits, cells.replications, 0.9) < 0.05 / len(cells)
    print_header("Of", "Cells", "Mean coverage", "Worst", "Significantly under 0.90")
    parts = [*cells.groupby("metric", sort=False), ("With groups", cells[cells.grouped])]
    for name, own in [*parts, ("At 100 rows", cells[cells.rows == 100]), ("All", cells)]:
        print_row(name, len(own), f"{own.coverage.mean():.3f}", f"{own.coverage.min():.2f}", own.low.sum())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
