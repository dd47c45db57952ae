"""The cost outside the fits: scoring, memory, and how both grow."""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from commands import whole_command
from sklearn import metrics
from speed_tables import table
from timing import print_header, print_row, race

import bootjack
from bootjack.jobs.nightly.load import load_night
from bootjack.jobs.nightly.study import read_nightly_study
from bootjack.metrics.registry import METRICS
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.pipeline.chain import run_here
from bootjack.store.store import Store
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Binary

FIVE = ["accuracy", "f1", "roc_auc", "log_loss", "brier"]
MEMORY_SCRIPT = """
import sys
import numpy as np
from xgboost import XGBClassifier

X = np.random.default_rng(0).standard_normal((int(sys.argv[2]), 20))
y, model = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(int), XGBClassifier(n_estimators=20)
if sys.argv[1] == "bootjack":
    import bootjack
    bootjack.evaluate(model, X, y, method="kfold", folds=5, n_jobs=2)
else:
    from sklearn.model_selection import cross_validate
    cross_validate(model, X, y, cv=5, n_jobs=2, scoring=["accuracy", "roc_auc", "neg_log_loss"])
"""


def scoring(resamples):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=10_000)
    fits = []
    for _, test in bootjack.Bootstrap(resamples, random_state=0).split(y):
        p = 1 / (1 + np.exp(1 - 2 * y[test] - generator.standard_normal(len(test))))
        fits.append(Predictions(test, (p > 0.5).astype(int), np.column_stack([1 - p, p])))

    def ours():
        Scoreboard({name: METRICS[name] for name in FIVE}, Binary(y, y, np.arange(2), 1), fits)

    def theirs():
        for held in fits:
            for score in (metrics.accuracy_score, metrics.f1_score):
                score(y[held.rows], held.predicted)
            for score in (metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss):
                score(y[held.rows], held.probabilities[:, 1])

    seconds = race({"ours": ours, "theirs": theirs}, 3)
    cells = f"{seconds['ours']:.2f} s", f"{seconds['theirs']:.2f} s", f"{seconds['theirs'] / seconds['ours']:.1f}x"
    print_row(f"Five metrics, {resamples:,} resamples of 10,000 rows", *cells)


def memory(rows, folder):
    ours, theirs = (
        whole_command(["-c", MEMORY_SCRIPT, who, rows], folder, watch_memory=True, program=sys.executable).peak_bytes
        for who in ("bootjack", "peer")
    )
    print_row(
        f"Peak memory, XGBoost on {rows:,} x 20",
        f"{ours / 1e6:,.0f} MB",
        f"{theirs / 1e6:,.0f} MB",
        f"{theirs / ours:.2f}x",
    )


def outside_the_fits(rows, resamples, folder):
    """The no-skill model's fits cost next to nothing, so the whole time is counted."""
    X, y = table(rows)
    started = time.perf_counter()
    options = {"method": "bootstrap", "resamples": resamples, "refresh": True, "n_jobs": 1}
    bootjack.evaluate("baseline", X, y, store=f"{folder}/growth", **options)
    return time.perf_counter() - started


def tuning(candidates):
    """Of a model whose fits are quick and nearly tie, so that few candidates are dropped."""
    started, (X, y) = time.perf_counter(), table(2000, classes=0)
    bootjack.tune("linear", X, y, grid={"alpha": np.geomspace(0.01, 10, candidates)}, n_jobs=1)
    return time.perf_counter() - started


def nights(count, folder):
    (study := Path(folder, f"nights{count}.yaml")).write_text(
        f"data: night.parquet\ntarget: y\nprediction: x0\nstore: nights{count}"
    )
    started = time.perf_counter()
    for seed in range(count):
        X, y = table(500, 6, classes=0, seed=seed)
        X.assign(y=y).to_parquet(f"{folder}/night.parquet")
        with Store((nightly := read_nightly_study(str(study))).study.store) as store:
            run_here(load_night(nightly, store, set_reference=False))
    return time.perf_counter() - started


def main(folder, quick):
    print_header("Job", "bootjack", "scikit-learn", "Ratio")
    scoring(200 if quick else 1000)
    memory(300_000 if quick else 1_000_000, folder)
    print_header("Time outside the fits", "From", "To", "Growth")
    sizes = [((10_000, 20), (100_000, 20)), ((1000, 200), (1000, 2000))]
    for small, large in sizes if quick else [*sizes, ((100_000, 20), (1_000_000, 20)), ((1000, 1000), (1000, 10_000))]:
        before, after = (min(outside_the_fits(*size, folder) for _ in range(2)) for size in (small, large))
        title = (
            "{:,} rows and {:,} resamples".format(*small)
            + f", with 10 times the {'rows' if small[1] == large[1] else 'resamples'}"
        )
        print_row(title, f"{before:.2f} s", f"{after:.2f} s", f"{after / before:.1f}x")
    for what, job in {"candidates": tuning, "nights": partial(nights, folder=folder)}.items():
        job(2)
        before, after = job(40), job(400)
        print_row(f"40 {what}, and then 400", f"{before:.2f} s", f"{after:.2f} s", f"{after / before:.1f}x")
