"""The Python interface."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bootjack.errors import FitError, IncompleteRunWarning
from bootjack.result import Evaluation
from bootjack.stages.chain import run_here
from bootjack.stages.load import load_objects
from bootjack.stages.metric_choice import Wanted
from bootjack.store.store import Store
from bootjack.study import GENERATED_TARGET, Study, build_study


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    method: str = "auto",
    resamples: int | None = None,
    folds: int | None = None,
    metrics: Wanted | Sequence[Wanted] | None = None,
    level: float = 0.95,
    groups: Any = None,
    task: str | None = None,
    positive: Any = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    store: str | os.PathLike[str] | None = None,
    refresh: bool = False,
) -> Evaluation:
    """Estimate how well `model` predicts new rows, by refitting it on resamples of X and y.

    Args:
        model: A scikit-learn-compatible estimator or Pipeline, a model's name such as "xgboost", or
            "package.module:Name". It is cloned, never fitted itself.
        X: A DataFrame, array or sparse matrix. Rows are matched with y by position.
        y: One class or number for each row.
        method: "auto" or "subsample", which give an interval; "bootstrap", "kfold" or "jackknife".
        resamples: Default 100 for the bootstrap, 25 for subsampling.
        folds: For kfold; default 10.
        metrics: Names, or functions of (y_true, y_pred). The default depends on the task.
        level: The confidence level of intervals.
        groups: A label for each row. Rows with one label are always trained on, or held out, together.
        task: "classification" or "regression", where neither the model nor y settles it.
        positive: The positive one of two classes. Default: the last in sorted order.
        params: Parameters to set on the model.
        seed: Fixes the resamples, and every random_state that is None.
        n_jobs: Fits that run side by side; -1 uses every core. Results do not depend on it.
        store: A folder that keeps every fit for later calls. None writes nothing.
        refresh: Fit again even where the store has the fit.

    Raises:
        InputError: The data or an option cannot be used. Nothing was fitted.
        FitError: No resample could be fitted. If only some fail, an IncompleteRunWarning is issued instead.
    """
    wanted = [] if metrics is None else [metrics] if isinstance(metrics, str) or callable(metrics) else list(metrics)
    taken = {str(name) for name in getattr(X, "columns", [])}
    study = build_study(
        Study,
        {
            "data": "(Python objects)",
            "target": _free_name(y, GENERATED_TARGET, taken),
            "group": None if groups is None else _free_name(groups, "group", taken),
            "model": model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__),
            "params": {name: v.item() if isinstance(v, np.generic) else v for name, v in (params or {}).items()},
            "metrics": [item if isinstance(item, str) else getattr(item, "__name__", "custom") for item in wanted],
            "method": method,
            "resamples": resamples,
            "folds": folds,
            "level": level,
            "task": task,
            "positive": positive,
            "seed": seed,
            "jobs": 1 if n_jobs is None else n_jobs,
            "refresh": refresh,
            "python_path": [str(Path.cwd())],
        },
    )
    run = load_objects(study, Store(None if store is None else os.fspath(store)), model, X, y, groups, wanted)
    summary = run_here(run)
    if not summary.fits.finished:
        raise FitError(summary.shortfall())
    if summary.status == "incomplete":
        warnings.warn(summary.shortfall(), IncompleteRunWarning, stacklevel=2)
    return Evaluation(run.store, run.manifest)


def _free_name(column: Any, default: str, taken: set[str]) -> str:
    """The column's name in the snapshot, which is then taken too."""
    name = column.name if isinstance(getattr(column, "name", None), str) else default
    while name in taken:
        name += "_"
    taken.add(name)
    return name
