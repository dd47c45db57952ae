"""The arguments of a Python call, sorted into a study's keys and what only objects can hold."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bootjack.errors import InputError, unknown
from bootjack.metrics.choice import name_of_metric
from bootjack.studies.importing import is_import_path
from bootjack.studies.study import GENERATED_TARGET, OBJECTS
from bootjack.tables.dataset import as_features
from bootjack.tables.names import alike_names
from bootjack.targets.inference import distinct_values

ROLES = frozendict(group="groups", weight="weights", time="times", cv="cv")


class Arguments(NamedTuple):
    settings: dict[str, Any]
    X: Any
    y: Any
    roles: dict[str, Any]  # each row's group, weight, time and fold
    wanted: Any  # the metrics
    cv: Any  # a splitter, or a list of splits
    fit_params: Mapping[str, Any] | None


def arguments_of(X: Any, y: Any, options: Mapping[str, Any]) -> Arguments:
    options = dict(options)
    if "params" in options:
        options["params"] = {
            k: v.item() if isinstance(v, np.generic) else v for k, v in (options["params"] or {}).items()
        }
        if options.get("groups") is None:  # where metadata routing has them
            options["groups"] = options["params"].pop("groups", None)
    given = {role: options.pop(keyword, None) for role, keyword in ROLES.items()}
    cv = given.pop("cv")
    if isinstance(cv, Integral) or (isinstance(cv, str) and is_import_path(cv)):
        options["cv"], cv = str(cv), None
    elif isinstance(cv, str | pd.Series) or (isinstance(cv, np.ndarray) and cv.ndim == 1):
        given["cv"], cv = cv, None
    elif isinstance(cv, Iterator):  # each model of a comparison goes through it
        cv = list(cv)
    roles = {role: _values(X, own) for role, own in given.items() if own is not None and own is not False}
    X, y = without_named(X, [y, *given.values()]), _values(X, y)
    wanted, taken = _wanted(options, y), {str(name) for name in getattr(X, "columns", [])}
    settings = {
        "data": OBJECTS,
        "target": free_name(y, GENERATED_TARGET, taken),
        **{role: free_name(values, role, taken) for role, values in roles.items()},
        "no_group": given["group"] is False,
        "no_time": given["time"] is False,
        "metrics": list(map(name_of_metric, wanted)),
        "python_path": [str(Path.cwd())],
    }
    if "stratify" in options:
        settings["no_stratify"] = not options.pop("stratify")
    if "n_jobs" in options:
        settings["jobs"] = 1 if (jobs := options.pop("n_jobs")) is None else jobs
    fit_params = options.pop("fit_params", None)
    return Arguments(settings | options, X, y, roles, wanted, cv, fit_params)


def without_named(X: Any, arguments: list[Any]) -> Any:
    """Less the columns that any of the arguments name."""
    names = [_column(X, name) for name in arguments if isinstance(name, str)]
    return as_features(X).drop(columns=names) if names else X


def free_name(column: Any, default: str, taken: set[str]) -> str:
    """The column's name in the snapshot, which is then taken too."""
    name = column.name if isinstance(getattr(column, "name", None), str) else default
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _values(X: Any, given: Any) -> Any:
    return as_features(X)[_column(X, given)] if isinstance(given, str) else given


def _column(X: Any, name: str) -> str:
    if not isinstance(table := as_features(X), pd.DataFrame):
        raise InputError(f"{name!r} would name a column, but X has no names; give the values themselves.")
    columns = [own for own in table.columns if isinstance(own, str)]
    if (found := alike_names([name], columns).get(name)) is None:
        raise unknown("column", name, table.columns)
    if columns.count(found) > 1:
        raise InputError(f"Two columns of X are both named {found!r}.")
    return found


def _wanted(options: dict[str, Any], y: Any) -> Any:
    """Takes the metrics out of the options."""
    metrics, scoring = options.pop("metrics", None), options.pop("scoring", None)
    if scoring is not None:
        if metrics is not None:
            raise InputError("metrics and scoring are two names for one thing; give only one.")
        # To scikit-learn's f1 the positive class is 1, where ours would be 2.
        if (
            options.get("positive") is None
            and len(labels := distinct_values(y)) == 2
            and all(type(own) is int for own in labels)
        ):
            options["positive"] = 1 if 1 in labels and max(labels) > 1 else None
        metrics = scoring
    if metrics is None or isinstance(metrics, str) or callable(metrics):
        return [] if metrics is None else [metrics]
    return (
        metrics
        if isinstance(metrics, Mapping)
        else sorted(metrics, key=name_of_metric)
        if isinstance(metrics, set)
        else list(metrics)
    )
