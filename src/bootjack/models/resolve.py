"""From what the user gave (a name, an import path or an object) to an unfitted estimator."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from bootjack.errors import InputError, one_line, redacted, safe_cause, unknown
from bootjack.models.fit_params import takes_at_fit
from bootjack.models.lightgbm import SPELLINGS, is_lightgbm, usual_name
from bootjack.models.named import NAMED, NamedModel, named_estimator
from bootjack.models.objectives import kind_of_objective
from bootjack.models.outputs import forms_once_fitted
from bootjack.models.parts import changed_params, is_xgboost, library_of, parts_of
from bootjack.options import option
from bootjack.studies.importing import import_object, is_import_path

# XGBoost's wrappers accept any keyword. These are the documented ones that their signatures omit.
_XGBOOST_NATIVE = (
    "alpha eta feature_selector huber_slope lambda max_cached_hist_node min_split_loss normalize_type nthread "
    "num_class one_drop quantile_alpha rate_drop sample_type seed seed_per_iteration skip_drop top_k "
    "tweedie_variance_power updater"
)


@dataclass(frozen=True)
class Model:
    estimator: Any  # unfitted, and our own copy
    named: NamedModel | None = None
    factory: Any = None  # the user's class or function that made it
    fit_params: Mapping[str, Any] = frozendict()

    @property
    def kind(self) -> str | None:
        """classification or regression, if the estimator says."""
        kinds = {"classifier": "classification", "regressor": "regression"}
        try:
            return kinds.get(get_tags(self.estimator).estimator_type)
        except AttributeError:  # it does not descend from BaseEstimator
            return None

    @property
    def description(self) -> str:
        """The class, with the parameters that were set."""
        kind = type(self.estimator).__name__
        told = [f"{name}={' '.join(repr(value).split())}" for name, value in changed_params(self.estimator).items()]
        return redacted(f"{kind}({', '.join(told)[:600]})" if told else kind)

    @property
    def is_pipeline(self) -> bool:
        return any(isinstance(part, Pipeline | ColumnTransformer) for part in parts_of(self.estimator))


def takes_plain_numbers(model: Model | None) -> bool:
    """Of a Pipeline, or a class of the user's own, that is not known."""
    if model is None:
        return True
    libraries = {library_of(part) for part in parts_of(model.estimator)}
    return not model.is_pipeline and set() < libraries <= {"sklearn", "xgboost", "lightgbm"}


def named_model(name: str, kind: str, params: Mapping[str, Any]) -> Model:
    return replace(_configured(named_estimator(name, kind), params), named=NAMED[name])


def own_model(source: Any, params: Mapping[str, Any], folders: Sequence[str], refit: bool) -> Model:
    """`source` is an estimator, a class or function that makes one, or the import path of any of these."""
    label = source if isinstance(source, str) else getattr(source, "__name__", type(source).__name__)
    if isinstance(source, str):
        if not is_import_path(source):
            raise unknown("model", source, [*NAMED, "package.module:Name"])
        source = import_object(source, folders)
    factory = source if inspect.isclass(source) or (callable(source) and not hasattr(source, "fit")) else None
    if factory is not None:
        accepted = inspect.signature(factory).parameters
        arguments = {name: value for name, value in params.items() if name in accepted}
        params = {name: value for name, value in params.items() if name not in accepted}
        try:
            source = factory(**arguments)
        except Exception as error:
            raise InputError(f"Cannot build the model {label} ({one_line(error)}).") from safe_cause(error)
    if isinstance(source, FrozenEstimator):
        raise InputError("A FrozenEstimator is never refitted, so resampling cannot evaluate it; unwrap it.")
    for method in ("fit", "predict", "get_params"):
        if not all(hasattr(form, method) for form in forms_once_fitted(source)):
            raise InputError(f"The model {label} is not a scikit-learn-compatible estimator: it has no {method}.")
    try:
        estimator = clone(source)
    except Exception as error:
        raise InputError(f"Cannot clone the model {label} ({one_line(error)}).") from error
    if not refit and any(map(_has_learnt, parts_of(source), parts_of(estimator), strict=False)):
        raise InputError(
            f"The model {label} is already fitted, and bootjack would discard that fit and train copies of it anew; "
            f"use {option('refit')} if that is meant."
        )
    model = replace(_configured(estimator, params), factory=factory)
    for part in filter(is_xgboost, parts_of(model.estimator)):
        if kind_of_objective({"objective": part.objective}) == "regression" and is_classifier(part):
            raise InputError(f"The objective {part.objective} predicts numbers; give it to an XGBRegressor.")
    return model


def _has_learnt(part: Any, fresh: Any) -> bool:
    """Whether it holds something that its clone lacks. Not every author ends such names with an underscore."""
    held, blank = getattr(part, "__dict__", {}), getattr(fresh, "__dict__", {})
    if hasattr(part, "__sklearn_is_fitted__"):
        return part.__sklearn_is_fitted__() and not fresh.__sklearn_is_fitted__()
    gained = {name: value for name, value in held.items() if value is not None and blank.get(name) is None}
    return any(name.endswith("_") or not isinstance(value, bool | int | str) for name, value in gained.items())


def _configured(estimator: Any, params: Mapping[str, Any]) -> Model:
    """A name that the estimator lacks and its `fit` has is for that, as in cross_validate."""
    known = estimator.get_params(deep=True) if params else {}
    settings, fit_params = {}, {}
    for name, value in params.items():
        path, joint, own = name.rpartition("__")
        part = known.get(path) if joint else estimator
        if name in known or (is_xgboost(part) and own in _XGBOOST_NATIVE.split()):
            settings[name] = value
        elif takes_at_fit(estimator, name):
            fit_params[name] = value
        elif is_lightgbm(part) and own in SPELLINGS:
            settings[path + joint + usual_name(part, own)] = value
        else:
            native = [path + joint + alias for alias in SPELLINGS] if is_lightgbm(part) else []
            raise unknown(f"{type(estimator).__name__} parameter", name, [*known, *native])
    return Model(estimator.set_params(**settings) if settings else estimator, fit_params=fit_params)
