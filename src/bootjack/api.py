"""The Python interface."""

import inspect
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bootjack.arguments import ROLES, Arguments, arguments_of, free_name, without_named
from bootjack.errors import FitError, IncompleteRunWarning, InputError, unknown
from bootjack.jobs.compare.plan import plan_comparison, with_task_of
from bootjack.jobs.compare.result import ComparisonResult
from bootjack.jobs.compare.study import GatedStudy, with_baseline
from bootjack.jobs.evaluate.plan import load_objects
from bootjack.jobs.evaluate.result import Evaluation
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.jobs.score.plan import load_objects as load_scored
from bootjack.jobs.score.predictors import Fitted, Given, Predictor, load_model
from bootjack.jobs.score.study import ScoreStudy
from bootjack.jobs.tune.plan import plan_objects
from bootjack.jobs.tune.result import Tuning
from bootjack.jobs.tune.study import TuningStudy
from bootjack.metrics.choice import Wanted
from bootjack.options import spelling
from bootjack.pipeline.chain import run_here
from bootjack.pipeline.job import Job
from bootjack.store.store import Store
from bootjack.studies.study import BASELINE, OBJECTS, build_study
from bootjack.tables.dataset import as_features
from bootjack.workers.attempt import warnings_restored

_OF_SCORING = "metrics scoring threshold quantile importance level task positive store seed"
_GATE = ("fail_if_worse", "margin")


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    method: str = "auto",
    cv: Any = None,
    resamples: int | None = None,
    folds: int | None = None,
    metrics: Wanted | Sequence[Wanted] | Mapping[str, Wanted] | None = None,
    scoring: Wanted | Sequence[Wanted] | Mapping[str, Wanted] | None = None,
    threshold: float | str | Mapping[str, float] | None = None,
    quantile: float | None = None,
    importance: bool = False,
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
    fit_params: Mapping[str, Any] | None = None,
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
        y: One class or number for each row. This, `groups`, `weights`, `times` and `cv` may instead name a column
            of X, which is then not a feature.
        method: How rows are held out, such as "kfold" or "bootstrap". "auto" has the best-tested interval.
        cv: Your own splits, in place of a method: whatever scikit-learn takes, or a column of folds.
        resamples: The default depends on the method; for auto it is 20 folds, or 5 from 5,000 rows on.
        folds: In one pass through the table.
        metrics: Our names or scikit-learn's, scorers, or functions of (y_true, y_pred); a dict gives each a name.
            The default depends on the task.
        scoring: The same, by scikit-learn's name for it. Of two classes, 1 is then the positive one by default.
        threshold: The probability from which a row is called positive; or a rule that chooses it on other folds,
            as {"recall": 0.9} or the costs {"fp": 1, "fn": 5}.
        quantile: For the metric pinball. Default: the model's, or 0.5.
        importance: Also measure how much worse the first metric gets with each column shuffled.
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
        params: Parameters to set on the model. One that only its `fit` takes goes to that, as in cross_validate.
        fit_params: Keywords for the model's `fit`. One that has a value for each row is sliced.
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
    with _session(store) as opened:
        return _result(_finished(_load(model, arguments_of(X, y, options), opened, {})))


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
    gated = build_study(GatedStudy, {"data": OBJECTS} | {key: options.pop(key, None) for key in _GATE})
    gated.check()
    runs: dict[str, EvaluationRun] = {}
    with _session(store) as opened:
        given = arguments_of(X, y, options)
        for label, model in with_baseline(models, BASELINE).items():
            own = given if label in models else given._replace(fit_params=None)
            runs[str(label)] = _load(model, own, opened, runs)
        return _result(_finished(plan_comparison(runs, None, gated)))


def tune(
    model: Any,
    X: Any,
    y: Any,
    *,
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    draws: int | None = None,
    store: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Tuning:
    """Find the model's best parameters, and how well it then does, allowing for that choice.

    Args:
        grid: Each parameter's values: a list, a range such as "0.01..0.3", or a SciPy distribution. A list of
            such dicts is searched together. Default: a space that suits the model, if it is one that we name.
        draws: How many random settings to try. Default: 20 if there is a range, and otherwise the whole grid.
        options: Those of `evaluate`, less `method`, `resamples`, `precision` and `importance`.
            The first metric is the one to tune for.
    """
    _refuse_unknown(options, set(inspect.signature(evaluate).parameters) - {"model", *TuningStudy.unused_keys}, ())
    with _session(store) as opened:
        given = arguments_of(X, y, options)
        settings = given.settings | {"model": _name_of(model), "refit": True, "grid": grid, "draws": draws}
        run = load_objects(
            build_study(TuningStudy, settings), opened, model, *given[1:], plan=partial(plan_objects, model)
        )
        return Tuning(_finished(run))


def score(model: Any, X: Any, y: Any, **options: Any) -> Any:
    """Score a model that is already fitted, on rows that it was not trained on. Nothing is fitted.

    Args:
        model: A fitted estimator or XGBoost Booster, the path of a saved one or of a saved ensemble, or
            "package.module:name". A dict gives several, each with its label.
            Loading a .joblib or .pkl file runs its code.
        X: Its columns are matched with the model's by name, if both have names.
        options: `metrics`, `threshold`, `importance`,
            `level`, `groups`, `weights`, `times`, `task`, `positive` and
            `store`, as for `evaluate`; `fail_if_worse` and `margin`, as for `compare`.

    Returns:
        What `evaluate` does for one model, and what `compare` does for several.
    """
    models = model if isinstance(model, Mapping) else {_name_of(model): model}
    saved = {str(label): load_model(own, [str(Path.cwd())]) for label, own in models.items()}
    whole, features = as_features(X), as_features(without_named(X, [y, *map(options.get, ROLES.values())]))
    # A model that knows its columns by name may need one that also has a role.
    tables = {label: whole if hasattr(own.model, "feature_names_in_") else features for label, own in saved.items()}
    return _scored({label: Fitted(own, tables[label]) for label, own in saved.items()}, X, y, options)


def score_predictions(predictions: Any, y: Any, **options: Any) -> Any:
    """Score predictions that were made anywhere. The options and the result are those of `score`.

    Args:
        predictions: Numbers, predicted classes, the positive class's probabilities, or a column of probabilities
            for each class. A dict gives several models' predictions, each with its label.
    """
    if not isinstance(predictions, Mapping):
        predictions = {free_name(predictions, "predictions", set()): predictions}
    given = {str(label): Given(_as_frame(own)) for label, own in predictions.items()}
    return _scored(given, next((own.values.to_numpy() for own in given.values()), None), y, options)


def _as_frame(values: Any) -> pd.DataFrame:
    if np.ndim(values) not in (1, 2):
        raise InputError(f"Predictions must have a row for each observation, not the shape {np.shape(values)}.")
    return pd.DataFrame(values, copy=False)


def _scored(predictors: Mapping[str, Predictor], X: Any, y: Any, options: dict[str, Any]) -> Any:
    if not predictors:
        raise InputError('Give at least one model, as in {"old": a, "new": b}.')
    _refuse_unknown(options, {*_OF_SCORING.split(), *ROLES.values()} - {"cv"})
    with _session(options.pop("store", None)) as opened:
        given = arguments_of(X, y, options)
        study = build_study(ScoreStudy, given.settings | {"prediction": list(predictors)})
        study.check()
        return _result(_finished(load_scored(study, opened, predictors, given.X, given.y, given.roles, given.wanted)))


def _refuse_unknown(options: Mapping[str, Any], known: set[str], also: Sequence[str] = _GATE) -> None:
    for name in options.keys() - known - {*also}:
        raise unknown("option", name, sorted(known))


def _result(job: Any) -> Any:
    evaluations = {label: Evaluation(job.store, run.manifest, run.metrics) for label, run in job.runs.items()}
    return ComparisonResult(job.store, job.manifest, evaluations) if len(evaluations) > 1 else evaluations.popitem()[1]


@contextmanager
def _session(store: str | os.PathLike[str] | None) -> Iterator[Store]:
    with spelling.set("keyword"), warnings_restored(), Store(None if store is None else os.fspath(store)) as opened:
        yield opened


def _load(model: Any, given: Arguments, store: Store, rivals: Mapping[str, EvaluationRun]) -> EvaluationRun:
    settings = given.settings | {"model": _name_of(model), "refit": True}  # as scikit-learn does
    study = with_task_of(rivals, build_study(EvaluationStudy, settings))
    return load_objects(study, store, model, *given[1:])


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
