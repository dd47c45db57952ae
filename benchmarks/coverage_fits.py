"""The fits behind the coverage study. They are kept in build/coverage, so the study resumes where it stopped."""

import pickle
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from coverage_problems import CHOSEN_ON, CONFIRMED_ON, EXTENDED_TO, MODELS, PROBLEMS, weights_of
from joblib import Parallel, delayed
from sklearn import config_context, metrics

from bootjack.methods.registry import METHODS
from bootjack.models.fitting import Fitter
from bootjack.models.resolve import Model
from bootjack.resampling.seeds import model_seed
from bootjack.targets.target import Binary, Multiclass, Target

FOLDER = Path("build/coverage")
CHUNK, FRESH_ROWS = 20, 20_000
# The replications under 400 were seen while constants and rules were chosen, so they cannot judge those.
STARTS = range(400, 600, CHUNK)


def chunk_path(setting, start):
    return FOLDER / f"{'-'.join(map(str, setting[:3]))}-{start}.pickle"


def target_of(problem, X, y, fresh_y):
    classes = np.array([]) if y.dtype.kind == "f" else np.unique(fresh_y)
    kind = Multiclass if len(classes) > 2 else Binary if len(classes) else Target
    return kind(y, y, classes, 1 if len(classes) == 2 else None, weights_of(problem, X))


def table(setting, replication):
    """The study's table, and a large fresh sample from the same source."""
    problem, _, rows, _ = setting
    generator = np.random.default_rng([zlib.crc32(repr(setting[:3]).encode()), replication])
    return PROBLEMS[problem](generator, rows), PROBLEMS[problem](generator, FRESH_ROWS)


def performance(held, y, weights, every_metric):
    """By scikit-learn, so that the truth owes nothing to the code under test."""
    if held.probabilities is None:
        usual = {"rmse": (metrics.root_mean_squared_error, y, held.predicted)}
        others = {"mae": (metrics.mean_absolute_error, y, held.predicted), "r2": (metrics.r2_score, y, held.predicted)}
    else:
        is_binary = held.probabilities.shape[1] == 2
        p = held.probabilities[:, 1] if is_binary else held.probabilities
        indicators = y if is_binary else np.eye(p.shape[1])[y]
        by_class = {"average": "binary" if is_binary else "macro", "zero_division": np.nan}
        usual = {
            "accuracy": (metrics.accuracy_score, y, held.predicted),
            "roc_auc": (metrics.roc_auc_score, indicators, p),
            "log_loss": (metrics.log_loss, y, p),
        }
        others = {
            "balanced_accuracy": (metrics.balanced_accuracy_score, y, held.predicted),
            "precision": (partial(metrics.precision_score, **by_class), y, held.predicted),
            "recall": (partial(metrics.recall_score, **by_class), y, held.predicted),
            "f1": (partial(metrics.f1_score, **by_class), y, held.predicted),
            "average_precision": (metrics.average_precision_score, indicators, p),
            "brier": (metrics.brier_score_loss, y, p),
        }
    wanted = usual | others if every_metric else usual
    return {name: score(*arrays, sample_weight=weights) for name, (score, *arrays) in wanted.items()}


def fit_predict(fitter, train, test, seed):
    return fitter.fit_and(lambda trained: trained.predict(test), train, seed)


def replicate(setting, replication):
    (X, y, groups), (fresh_X, fresh_y, _) = table(setting, replication)
    rows, units = len(y), len(y) if groups is None else groups.max() + 1
    target = target_of(setting[0], X, y, fresh_y)
    fitter = Fitter(Model(MODELS[setting[1]][y.dtype.kind == "f"]), np.vstack([X, fresh_X]), target)
    counts = {"repeated-kfold": 30, "subsample": 25}
    if setting not in CONFIRMED_ON:
        counts |= {"bootstrap": 100} | ({"jackknife": units} if rows <= 200 and setting in CHOSEN_ON else {})
    if setting[3]:
        counts["conservative-z"] = METHODS["conservative-z"](units, 0).planned(None).count
    resamples = {
        method: list(METHODS[method](units, count, groups).resamples(replication)) for method, count in counts.items()
    }
    seeds = [model_seed(replication, k) for k in range(max(counts.values()))]
    fits = {method: list(map(fitter, drawn, seeds, strict=False)) for method, drawn in resamples.items()}

    def truth(train, seed):
        held = fit_predict(fitter, train, np.arange(rows, rows + FRESH_ROWS), seed)
        return performance(held, fresh_y, weights_of(setting[0], fresh_X), every_metric=setting in EXTENDED_TO)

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
    chunks = [(setting, start) for start in STARTS for setting in settings]
    Parallel(2)(delayed(run_chunk)(*chunk) for chunk in chunks if not chunk_path(*chunk).exists())
