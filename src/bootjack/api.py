"""The Python interface."""

import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from bootjack.errors import FitError, IncompleteRunWarning, InputError, unknown
from bootjack.jobs.compare.plan import plan_comparison, with_task_of
from bootjack.jobs.compare.result import ComparisonResult
from bootjack.jobs.compare.study import with_baseline
from bootjack.jobs.evaluate.plan import load_objects
from bootjack.jobs.evaluate.result import Evaluation
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.metrics.choice import Wanted
from bootjack.pipeline.chain import run_here
from bootjack.pipeline.job import Job
from bootjack.store.store import Store
from bootjack.studies.study import BASELINE, GENERATED_TARGET, build_study
from bootjack.workers.attempt import warnings_restored


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    method: str = "auto",
    resamples: int | None = None,
    folds: int | None = None,
    metrics: Wanted | Sequence[Wanted] | Mapping[str, Wanted] | None = None,
    level: float = 0.95,
    groups: Any = None,
    duplicates: str = "auto",
    stratify: bool = True,
    weights: Any = None,
    times: Any = None,
    gap: int | str | timedelta | None = None,
    precision: float | None = None,
    task: str | None = None,
    positive: Any = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    timeout: float | None = None,
    dask: str | None = None,
    store: str | os.PathLike[str] | None = None,
    refresh: bool = False,
) -> Evaluation:
    """Estimate how well `model` predicts new rows, by refitting it on resamples of X and y.

    Args:
        model: A scikit-learn-compatible estimator or Pipeline, a model's name such as "xgboost", or
            "package.module:Name". It is cloned, never fitted itself.
        X: A DataFrame, array or sparse matrix. Rows are matched with y by position.
        y: One class or number for each row.
        method: How rows are held out, such as "kfold" or "bootstrap". "auto" has the best-tested interval.
        resamples: The default depends on the method; for auto it is 20 folds, or 5 from 5,000 rows on.
        folds: In one pass through the table.
        metrics: Names, or functions of (y_true, y_pred); a dict gives each a name. The default depends on the task.
        level: The confidence level of intervals.
        groups: A label for each row. Rows with one label are always trained on, or held out, together.
            False says that the rows are independent, though a column of X looks like a subject's ID.
        duplicates: Whether equal rows stay "together" or go "apart". "auto": together if too many for chance.
        stratify: Whether folds share out each class evenly.
        weights: A weight for each row, used in the fits and the metrics.
        times: A date or number for each row. No fit then trains on the future.
            False says that the rows may be shuffled, though by the dates in X they look like a time series.
        gap: The time kept between training and test: a number of distinct times, or a duration such as "7d".
        precision: In place of resamples: add them until the first metric's Monte Carlo error is below this.
        task: "classification" or "regression", where neither the model nor y settles it.
        positive: The positive one of two classes. Default: the last in sorted order.
        params: Parameters to set on the model.
        seed: Fixes the resamples, and every random_state that is None.
        n_jobs: Fits that run side by side; -1 uses every core. Results do not depend on it.
        timeout: Seconds after which a fit is stopped, and counts as failed.
        dask: The address of a Dask scheduler whose workers are to make the fits.
        store: A folder or s3:// address that keeps every fit for later calls. None writes nothing.
        refresh: Fit again even where the store has the fit.

    Raises:
        InputError: The data or an option cannot be used. Nothing was fitted.
        FitError: No resample could be fitted. If only some fail, an IncompleteRunWarning is issued instead.
    """
    options = {name: value for name, value in locals().items() if name not in ("model", "X", "y", "store")}
    with warnings_restored(), _open(store) as opened:
        run = _finished(_load(model, X, y, opened, {}, **options))
    return Evaluation(opened, run.manifest, run.metrics)


def compare(
    models: Mapping[str, Any], X: Any, y: Any, *, store: str | os.PathLike[str] | None = None, **options: Any
) -> ComparisonResult:
    """Compare models on the same resamples, with each other and with a no-skill baseline.

    Args:
        models: A label for each model, which is anything that `evaluate` takes.
        options: Those of `evaluate`, less `params` and `precision`. With a store, the two share their fits.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must give each model a label, as in {"a": model_a, "b": model_b}.')
    known = [name for name in inspect.signature(evaluate).parameters if name not in {"model", "params", "precision"}]
    for name in options:
        if name not in known:
            raise unknown("option", name, known)
    runs: dict[str, EvaluationRun] = {}
    with warnings_restored(), _open(store) as opened:
        for label, model in with_baseline(models, BASELINE).items():
            runs[str(label)] = _load(model, X, y, opened, runs, **options)
        job = _finished(plan_comparison(runs))
    evaluations = {label: Evaluation(opened, run.manifest, run.metrics) for label, run in job.runs.items()}
    return ComparisonResult(opened, job.manifest, evaluations)


def _open(store: str | os.PathLike[str] | None) -> Store:
    return Store(None if store is None else os.fspath(store))


def _load(
    model: Any,
    X: Any,
    y: Any,
    store: Store,
    rivals: Mapping[str, EvaluationRun],
    metrics: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
    **options: Any,
) -> EvaluationRun:
    wanted: Any = [] if metrics is None else [metrics] if isinstance(metrics, str) or callable(metrics) else metrics
    wanted = wanted if isinstance(wanted, Mapping) else list(wanted)
    taken = {str(name) for name in getattr(X, "columns", [])}
    roles = {role: options.pop(f"{role}s", None) for role in ("group", "weight", "time")}
    options["no_stratify"] = not options.pop("stratify", True)
    options["no_group"] = roles["group"] is False
    options["no_time"] = roles["time"] is False
    roles = {role: values for role, values in roles.items() if values is not None and values is not False}
    settings = {
        "data": "(Python objects)",
        "target": _free_name(y, GENERATED_TARGET, taken),
        **{role: _free_name(values, role, taken) for role, values in roles.items()},
        "model": model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__),
        "params": {name: v.item() if isinstance(v, np.generic) else v for name, v in (params or {}).items()},
        "metrics": [item if isinstance(item, str) else getattr(item, "__name__", "custom") for item in wanted],
        "refit": True,  # as scikit-learn does
        "jobs": 1 if n_jobs is None else n_jobs,
        "python_path": [str(Path.cwd())],
    }
    study = with_task_of(rivals, build_study(EvaluationStudy, settings | options))
    return load_objects(study, store, model, X, y, roles, wanted)


def _finished(job: Job) -> Any:
    done: Any = run_here(job)
    for run in done.runs.values():
        if not run.summary.is_scored:
            raise FitError(run.summary.shortfall())
    if done.summary.status == "incomplete":
        warnings.warn(done.summary.shortfall(), IncompleteRunWarning, stacklevel=3)
    return done


def _free_name(column: Any, default: str, taken: set[str]) -> str:
    """The column's name in the snapshot, which is then taken too."""
    name = column.name if isinstance(getattr(column, "name", None), str) else default
    while name in taken:
        name += "_"
    taken.add(name)
    return name
