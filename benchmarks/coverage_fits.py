"""The fits behind the coverage study. They are kept in build/coverage, so the study resumes where it stopped.

python benchmarks/coverage_fits.py [confirm]
"""

import pickle
import sys
import zlib
from pathlib import Path

import numpy as np
from coverage_problems import CHOSEN_ON, CONFIRMED_ON, MODELS, PROBLEMS
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.metrics import log_loss, roc_auc_score

from bootjack.models.fitting import Fitter
from bootjack.models.resolve import Model
from bootjack.predictions import Target
from bootjack.resampling.schemes import draw, halving_plan
from bootjack.resampling.seeds import model_seed

FOLDER = Path("build/coverage")
REPLICATIONS, CHUNK, FRESH_ROWS = 400, 20, 20_000


def chunk_path(setting, start):
    return FOLDER / f"{'-'.join(map(str, setting[:3]))}-{start}.pickle"


def target_of(y):
    if y.dtype.kind == "f":
        return Target(y, y, np.array([]))
    return Target(y, y, np.arange(2), 1)


def table(setting, replication):
    """The study's table, and a large fresh sample from the same source."""
    problem, _, rows, _ = setting
    generator = np.random.default_rng([zlib.crc32(repr(setting[:3]).encode()), replication])
    return PROBLEMS[problem](generator, rows), PROBLEMS[problem](generator, FRESH_ROWS)


def performance(held, y):
    if held.probabilities is None:
        return {"rmse": np.sqrt(np.mean((held.predicted - y) ** 2))}
    p = held.probabilities[:, 1]
    return {"accuracy": np.mean(held.predicted == y), "roc_auc": roc_auc_score(y, p), "log_loss": log_loss(y, p)}


def replicate(setting, replication):
    (X, y, groups), (fresh_X, fresh_y, _) = table(setting, replication)
    rows, units = len(y), len(y) if groups is None else groups.max() + 1
    fitter = Fitter(Model(MODELS[setting[1]][y.dtype.kind == "f"]), np.vstack([X, fresh_X]), target_of(y))
    counts = {"repeated-kfold": 30, "subsample": 25}
    if setting in CHOSEN_ON:
        counts |= {"bootstrap": 100} | ({"jackknife": units} if rows <= 200 else {})
    if setting[3]:
        halvings, splits = halving_plan(units)
        counts["conservative-z"] = splits * (1 + 2 * halvings)
    resamples = {method: list(draw(method, count, replication, rows, groups)) for method, count in counts.items()}
    seeds = [model_seed(replication, k) for k in range(max(counts.values()))]
    fits = {method: list(map(fitter, drawn, seeds)) for method, drawn in resamples.items()}

    def truth(train, seed):
        return performance(fitter.fit_predict(train, np.arange(rows, rows + FRESH_ROWS), seed), fresh_y)

    # The bootstrap's interval is for a fit on a bootstrap resample, so that has a truth of its own.
    of_resamples = [truth(resample.split()[0], k) for k, resample in enumerate(resamples.get("bootstrap", [])[:4])]
    return {"fits": fits, "truth": truth(np.arange(rows), 0), "bootstrap truths": of_resamples}


def run_chunk(setting, start):
    with config_context(assume_finite=True, skip_parameter_validation=True):
        replications = [replicate(setting, replication) for replication in range(start, start + CHUNK)]
    draft = chunk_path(setting, start).with_suffix(".tmp")
    draft.write_bytes(pickle.dumps(replications))
    draft.rename(chunk_path(setting, start))


def fit_missing(settings):
    FOLDER.mkdir(parents=True, exist_ok=True)
    chunks = [(setting, start) for start in range(0, REPLICATIONS, CHUNK) for setting in settings]
    Parallel(2)(delayed(run_chunk)(*chunk) for chunk in chunks if not chunk_path(*chunk).exists())


if __name__ == "__main__":
    fit_missing(CONFIRMED_ON if sys.argv[1:] == ["confirm"] else CHOSEN_ON)
