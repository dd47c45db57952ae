"""The fits behind the study of `auto`. They are kept in build/auto, so the study resumes where it stopped."""

import pickle
import zlib
from pathlib import Path

import numpy as np
from coverage_fits import fit_predict, performance, target_of
from coverage_problems import EXTENDED_TO, MODELS, PROBLEMS, REAL, real_table, weights_of
from joblib import Parallel, delayed
from sklearn import config_context

from bootjack.methods.extrapolated import Extrapolated
from bootjack.methods.repeated_kfold import RepeatedKFold
from bootjack.models.fitting import Fitter
from bootjack.models.resolve import Model
from bootjack.resampling.seeds import half_seed, model_seed
from bootjack.targets.predictions import joined

FOLDER, CHUNK = Path("build/auto"), 10


def chunk_path(setting, start):
    return FOLDER / f"{'-'.join(map(str, setting[:3]))}-{start}.pickle"


def tables(setting, replication):
    """The study's table, and fresh rows from the same source: for a real table, all the others."""
    problem, _, rows, _ = setting
    generator = np.random.default_rng([zlib.crc32(repr(setting[:3]).encode()), replication])
    if problem not in REAL:
        return PROBLEMS[problem](generator, rows), PROBLEMS[problem](generator, np.clip(10 * rows, 20_000, 400_000))
    X, y = real_table(problem)
    return ((X[part], y[part], None) for part in np.split(generator.permutation(len(y)), [rows]))


def replicate(setting, replication):
    (X, y, groups), (fresh_X, fresh_y, _) = tables(setting, replication)
    rows, units = len(y), len(y) if groups is None else groups.max() + 1
    target, fresh = target_of(setting[0], X, y, fresh_y), np.arange(len(y), len(y) + len(fresh_y))
    fitter = Fitter(Model(MODELS[setting[1]][y.dtype.kind == "f"]), np.vstack([X, fresh_X]), target)
    auto = Extrapolated(units, 0, groups, strata=target.strata if len(target.classes) else None).planned(None)
    resamples, fits, on_fresh = list(auto.resamples(replication)), [], []
    for k, resample in enumerate(resamples):
        # Each fit of the first pass also predicts a share of the fresh rows, which gives k-fold's own target.
        train, test = resample.split()
        share = fresh[k :: auto.folds] if k < auto.folds else fresh[:0]
        held = fit_predict(fitter, train, np.append(test, share), model_seed(replication, k))
        fits.append(held.of_rows(held.rows < rows))
        on_fresh.append(held.of_rows(held.rows >= rows))
    halves = [fitter(auto.half(k, resamples[k], replication), half_seed(replication, k)) for k in auto.halved]
    # Plain repeated folds cost five times as much on a large table, so there they are run for quick models alone.
    is_quick = setting[1] == "linear" or rows <= 1000 or (rows <= 5000 and setting[1] in ("tree", "neighbours"))
    plain = RepeatedKFold(units, 30 * is_quick, groups)

    def truth(held):
        return performance(held, fresh_y, weights_of(setting[0], fresh_X), every_metric=setting in EXTENDED_TO)

    return {
        "target": target,
        "auto": (auto, fits, halves),
        "plain": (
            plain,
            [fitter(own, model_seed(replication, k)) for k, own in enumerate(plain.resamples(replication))],
        ),
        "truth": truth(fit_predict(fitter, np.arange(rows), fresh, replication)),
        "truth of folds": truth(joined(on_fresh)),
    }


def run_chunk(setting, start):
    with config_context(assume_finite=True, skip_parameter_validation=True):
        replications = [replicate(setting, replication) for replication in range(start, start + CHUNK)]
    draft = chunk_path(setting, start).with_suffix(".tmp")
    draft.write_bytes(pickle.dumps(replications))
    draft.rename(chunk_path(setting, start))


def fit_missing(settings, replications):
    FOLDER.mkdir(parents=True, exist_ok=True)
    chunks = [(setting, start) for start in range(0, replications, CHUNK) for setting in settings]
    Parallel(2)(delayed(run_chunk)(*chunk) for chunk in chunks if not chunk_path(*chunk).exists())
