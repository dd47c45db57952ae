"""The Python interface."""

import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import FitError, IncompleteRunWarning, InputError, unknown
from bootjack.jobs.compare.plan import plan_comparison, with_task_of
from bootjack.jobs.compare.result import ComparisonResult
from bootjack.jobs.compare.study import GatedStudy, with_baseline
from bootjack.jobs.evaluate.plan import load_objects
from bootjack.jobs.evaluate.result import Evaluation
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.jobs.score import plan as scoring
from bootjack.jobs.score.predictors import Fitted, Given, Predictor
from bootjack.jobs.score.study import ScoreStudy
from bootjack.metrics.choice import Wanted
from bootjack.models.saved import load_saved
from bootjack.pipeline.chain import run_here
from bootjack.pipeline.job import Job
from bootjack.store.store import Store
from bootjack.studies.study import BASELINE, GENERATED_TARGET, build_study
from bootjack.tables.dataset import as_features
from bootjack.workers.attempt import warnings_restored

_OBJECTS, _GATE = "(Python objects)", ("fail_if_worse", "margin")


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
        return _result(_finished(_load(model, X, y, opened, {}, **options)))


def compare(
    models: Mapping[str, Any], X: Any, y: Any, *, store: str | os.PathLike[str] | None = None, **options: Any
) -> ComparisonResult:
    """Compare models on the same resamples, with each other and with a no-skill baseline.

    Args:
        models: A label for each model, which is anything that `evaluate` takes.
        options: Those of `evaluate`, less `params` and `precision`. With a store, the two share their fits.
            `fail_if_worse` and `margin` set the result's `gate`.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must give each model a label, as in {"a": model_a, "b": model_b}.')
    _refuse_unknown(options, set(inspect.signature(evaluate).parameters) - {"model", "params", "precision"})
    gated = build_study(GatedStudy, {"data": _OBJECTS} | {key: options.pop(key, None) for key in _GATE})
    gated.check()
    runs: dict[str, EvaluationRun] = {}
    with warnings_restored(), _open(store) as opened:
        for label, model in with_baseline(models, BASELINE).items():
            runs[str(label)] = _load(model, X, y, opened, runs, **options)
        return _result(_finished(plan_comparison(runs, None, gated)))


def score(model: Any, X: Any, y: Any, **options: Any) -> Any:
    """Score a model that is already fitted, on rows that it was not trained on. Nothing is fitted.

    Args:
        model: A fitted estimator or XGBoost Booster, the path of a saved one, or "package.module:name".
            A dict gives several, each with its label. Loading a .joblib or .pkl file runs its code.
        X: Its columns are matched with the model's by name, if both have names.
        options: `metrics`, `level`, `groups`, `weights`, `times`, `task`, `positive` and `store`, as for `evaluate`;
            `fail_if_worse` and `margin`, as for `compare`.

    Returns:
        What `evaluate` does for one model, and what `compare` does for several.
    """
    X, folders = as_features(X), [str(Path.cwd())]
    models = model if isinstance(model, Mapping) else {_name_of(model): model}
    return _scored({str(label): Fitted(load_saved(own, folders), X) for label, own in models.items()}, X, y, options)


def score_predictions(predictions: Any, y: Any, **options: Any) -> Any:
    """Score predictions that were made anywhere. The options and the result are those of `score`.

    Args:
        predictions: Numbers, predicted classes, the positive class's probabilities, or a column of probabilities
            for each class. A dict gives several models' predictions, each with its label.
    """
    if not isinstance(predictions, Mapping):
        predictions = {_free_name(predictions, "predictions", set()): predictions}
    given = {str(label): Given(_as_frame(own)) for label, own in predictions.items()}
    return _scored(given, next((own.values.to_numpy() for own in given.values()), None), y, options)


def _as_frame(values: Any) -> pd.DataFrame:
    if np.ndim(values) not in (1, 2):
        raise InputError(f"Predictions must have a row for each observation, not the shape {np.shape(values)}.")
    return pd.DataFrame(values, copy=False)


def _scored(predictors: Mapping[str, Predictor], X: Any, y: Any, options: dict[str, Any]) -> Any:
    if not predictors:
        raise InputError('Give at least one model, as in {"old": a, "new": b}.')
    _refuse_unknown(options, {"metrics", "level", "groups", "weights", "times", "task", "positive", "store", "seed"})
    with warnings_restored(), _open(options.pop("store", None)) as opened:
        settings, roles, wanted = _settings(X, y, options)
        study = build_study(ScoreStudy, settings | {"prediction": list(predictors)})
        study.check()
        return _result(_finished(scoring.load_objects(study, opened, predictors, X, y, roles, wanted)))


def _refuse_unknown(options: Mapping[str, Any], known: set[str]) -> None:
    for name in options.keys() - known - {*_GATE}:
        raise unknown("option", name, sorted(known))


def _result(job: Any) -> Any:
    evaluations = {label: Evaluation(job.store, run.manifest, run.metrics) for label, run in job.runs.items()}
    return ComparisonResult(job.store, job.manifest, evaluations) if len(evaluations) > 1 else evaluations.popitem()[1]


def _open(store: str | os.PathLike[str] | None) -> Store:
    return Store(None if store is None else os.fspath(store))


def _load(
    model: Any,
    X: Any,
    y: Any,
    store: Store,
    rivals: Mapping[str, EvaluationRun],
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
    stratify: bool = True,
    **options: Any,
) -> EvaluationRun:
    settings, roles, wanted = _settings(X, y, options)
    settings |= {
        "model": _name_of(model),
        "params": {name: v.item() if isinstance(v, np.generic) else v for name, v in (params or {}).items()},
        "refit": True,  # as scikit-learn does
        "no_stratify": not stratify,
        "jobs": 1 if n_jobs is None else n_jobs,
    }
    study = with_task_of(rivals, build_study(EvaluationStudy, settings))
    return load_objects(study, store, model, X, y, roles, wanted)


def _settings(X: Any, y: Any, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any], Any]:
    """A study's keys; each row's group, weight and time; and the metrics that are wanted."""
    metrics = options.pop("metrics", None)
    wanted: Any = [] if metrics is None else [metrics] if isinstance(metrics, str) or callable(metrics) else metrics
    wanted = wanted if isinstance(wanted, Mapping) else list(wanted)
    taken = {str(name) for name in getattr(X, "columns", [])}
    given = {role: options.pop(f"{role}s", None) for role in ("group", "weight", "time")}
    roles = {role: values for role, values in given.items() if values is not None and values is not False}
    settings = {
        "data": _OBJECTS,
        "target": _free_name(y, GENERATED_TARGET, taken),
        **{role: _free_name(values, role, taken) for role, values in roles.items()},
        "no_group": given["group"] is False,
        "no_time": given["time"] is False,
        "metrics": [item if isinstance(item, str) else getattr(item, "__name__", "custom") for item in wanted],
        "python_path": [str(Path.cwd())],
    }
    return settings | options, roles, wanted


def _name_of(model: Any) -> str:
    return os.fspath(model) if isinstance(model, str | Path) else getattr(model, "__name__", type(model).__name__)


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
