"""ForestVariance: a forest whose predictions come with standard errors."""

import copy
import os
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from bootjack.ensembles.checks import check_is_mean, check_resamples, check_training_data
from bootjack.ensembles.description import Description
from bootjack.ensembles.ensemble import Ensemble, as_table, by_name
from bootjack.ensembles.members import Members
from bootjack.ensembles.training import Training, WhenAsked
from bootjack.ensembles.variances import sample_rows
from bootjack.errors import InputError, unknown
from bootjack.models.parts import parts_of, unseeded_parts
from bootjack.models.preparation import take_rows
from bootjack.models.resolve import Model
from bootjack.resampling.groups import number_groups
from bootjack.statistics.jackknife_variance import NAMED_METHODS
from bootjack.statistics.variance_ratio import Ratio
from bootjack.tables.formats import TableFormat
from bootjack.tables.new_rows import categories_of
from bootjack.workers.capacity import worker_count

_SAMPLE_ROWS = 100


class ForestVariance(MetaEstimatorMixin, BaseEstimator):
    """A forest that also says how much each prediction would vary over fresh training sets.

    Args:
        estimator: A RandomForest, an ExtraTrees with bootstrap=True or a Bagging estimator, alone or as a
            Pipeline's last step. If it is already fitted, wrap it in FrozenEstimator and pass `fit` the
            rows that it was fitted on.
        method: "auto", which is never negative; or "ij", "j", "ij-u", "j-u" or "mean-u".
        random_state: Fixes the calibrations, and the forest too if its own random_state is None.
        n_jobs: Threads for calibrating and predicting; -1 uses every core. Results do not depend on it.

    Attributes:
        estimator_: The fitted forest or Pipeline.
        ratio_: For "auto", the sampling variance over the variance between trees: `.value` and `.error`.
    """

    estimator_: Any
    _ensemble: Ensemble

    def __init__(self, estimator: Any, method: str = "auto", *, random_state: int = 0, n_jobs: int = -1) -> None:
        self.estimator = estimator
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, *, groups: Any = None, **fit_params: Any) -> Self:
        """`groups` labels rows that are not independent. Other keywords, such as sample_weight, go to the forest."""
        if self.method != "auto" and self.method not in NAMED_METHODS:
            raise unknown("method", self.method, ["auto", *NAMED_METHODS])
        if not isinstance(self.random_state, Integral) or self.random_state < 0:
            raise InputError(f"random_state must be a whole number of at least 0, not {self.random_state!r}.")
        if groups is not None and self.method not in ("auto", "ij", "ij-u"):
            raise InputError(f"{self.method} needs trees that left whole groups out; use auto or ij-u with groups.")
        model = _unfrozen(self.estimator)
        *steps, forest = _steps(model)
        check_resamples(steps, forest)
        if y is None:
            raise InputError("ForestVariance requires y to be passed, but the target y is None.")
        if np.asarray(y).shape[1:] not in [(), (1,)]:
            raise InputError("ForestVariance takes a single target; fit one for each column of y.")
        fit_params, arguments = _routed(model, fit_params)
        if _ends_frozen(self.estimator) and not hasattr(forest, "estimators_"):
            raise InputError("The frozen forest is not fitted; fit it first, or pass it without FrozenEstimator.")
        self.estimator_ = model if model is not self.estimator else self._seeded(clone(model)).fit(X, y, **fit_params)
        for name in ("n_features_in_", "feature_names_in_", "classes_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        columns = list(X.columns) if isinstance(X, pd.DataFrame) and X.columns.is_unique else None
        columns = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else columns
        training = self._training(given := as_table(by_name(X, columns)), np.array(y).ravel(), arguments, groups)
        basis, description = training.variance_basis(self.method), self._description(training, given, y, columns)
        self.ratio_ = basis if isinstance(basis, Ratio) else None
        self._ensemble = Ensemble(
            description, _steps(self.estimator_)[:-1], training.members, basis, WhenAsked(training)
        )
        return self

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """Each prediction with its variance, se, and the interval for the fitted mean: not for an outcome.

        For two classes the prediction is the probability of `classes_[1]`. For more, each row of X has a
        line for each `class`. `attrs` holds `noise`, the error of a typical variance as a share of it, and
        for the named methods `trees_needed` and the count of `negative` variances, whose se is NaN.
        """
        return self._fitted().predict_interval(X, level)

    def predict_outcome_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """For regression: each prediction, and the range that its outcome falls in, which adapts to the row."""
        return self._fitted().predict_outcome_interval(X, level)

    def plausible_classes(self, X: Any, level: float = 0.95) -> pd.Series:
        """For classification: a list for each row that holds its true class at the level, whichever that is."""
        return self._fitted().plausible_classes(X, level)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Keeps the forest and its calibration, with no pickle and no training row. `bootjack.load` reads it."""
        self._fitted().save(folder)

    def predict(self, X: Any) -> np.ndarray:
        X = self._by_name(X)
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._by_name(X)
        return self.estimator_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        X = self._by_name(X)
        return self.estimator_.score(X, y, sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), copy.deepcopy(get_tags(self.estimator))
        tags.estimator_type, tags.input_tags = inner.estimator_type, inner.input_tags
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.required = True
        if tags.classifier_tags is not None:
            tags.classifier_tags.multi_label = False
        return tags

    def _training(self, X: Any, y: np.ndarray, arguments: dict[str, Any], groups: Any) -> Training:
        """The rows as the fitted forest saw them, once they are shown to be its own."""
        *steps, forest = _steps(self.estimator_)
        if X.shape[0] != len(y):
            raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(y):,}.")
        for step in steps:
            X = _cross_fitted(clone(step), X, y) if _target_encoders(step) else step.transform(X)
        sample = take_rows(X := as_table(X), sample_rows(len(y), _SAMPLE_ROWS))
        members = Members.of(forest, sample, worker_count(self.n_jobs or 1))
        numbers = None if groups is None else number_groups(groups, len(y))
        # Copies, as the caller may change their own before outcomes are calibrated.
        X, arguments = copy.deepcopy((members.checked(X), arguments))
        training = Training(members, X, y, arguments, numbers, self.random_state)
        if not members.direct:
            check_is_mean(members, sample)
        if (_ends_frozen(self.estimator) or not members.direct) and not _target_encoders(steps):
            check_training_data(members, training.some_counts, X, y, weighted="sample_weight" in arguments)
        if training.some_counts.all() and not forest.bootstrap:
            raise InputError("Every member saw every row, so the forest has no variance; lower max_samples.")
        return training

    def _description(self, training: Training, X: Any, y: Any, columns: list[Any] | None) -> Description:
        members, classes = training.members, training.members.classes.tolist()
        is_named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in columns or [None])
        target = name if isinstance(name := getattr(y, "name", None), str) and name not in (columns or []) else None
        table = X.assign(**{target: training.y} if target else {}) if is_named else None
        return Description(
            model=type(members.forest).__name__,
            estimator=Model(self.estimator_).description,
            members=len(members),
            of_trees=members.of_trees,
            method=self.method,
            seed=self.random_state,
            task="regression" if not classes else "binary" if len(classes) == 2 else "multiclass",
            target=target,
            classes=classes or None,
            positive=1 if len(classes) == 2 else None,
            rows=len(training.y),
            groups=None if training.groups is None else int(training.groups.max()) + 1,
            is_grouped=training.groups is not None,
            width=getattr(self, "n_features_in_", None),
            features=columns,
            written=None if table is None else TableFormat().pinned(table),
            categories=categories_of(X) if is_named else {},
        )

    def _seeded(self, model: Any) -> Any:
        for offset, part in enumerate(unseeded_parts(model)):
            part.random_state = self.random_state + offset
        return model

    def _fitted(self) -> Ensemble:
        check_is_fitted(self)
        return self._ensemble

    def _by_name(self, X: Any) -> Any:
        return by_name(X, self._fitted().description.features)


def _routed(model: Any, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for the model's `fit`, and those of them that reach its forest."""
    if not isinstance(model, Pipeline):
        return params, {name: value for name, value in params.items() if value is not None}
    last, forest = model.steps[-1][0], _unfrozen(model[-1])
    if get_config()["enable_metadata_routing"]:
        routed = model.get_metadata_routing().route_params(caller="fit", params=params)
        return params, _routed(forest, routed[last].fit)[1]
    own = {name: value for name, value in params.items() if name == "sample_weight" or name.startswith(f"{last}__")}
    passed, arguments = _routed(forest, {name.removeprefix(f"{last}__"): value for name, value in own.items()})
    others = {name: value for name, value in params.items() if name not in own}
    return others | {f"{last}__{name}": value for name, value in passed.items()}, arguments


def _target_encoders(steps: Any) -> list[Any]:
    return [part for part in parts_of(steps) if isinstance(part, TargetEncoder)]


def _cross_fitted(step: Any, X: Any, y: np.ndarray) -> Any:
    """Codes like those that the forest was fitted on. `transform` would leak each row's own outcome into them."""
    for encoder in _target_encoders(step):
        encoder.cv = KFold(encoder.cv, shuffle=True, random_state=0) if isinstance(encoder.cv, int) else encoder.cv
    return step.fit_transform(X, y)


def _unfrozen(model: Any) -> Any:
    return model.estimator if isinstance(model, FrozenEstimator) else model


def _ends_frozen(model: Any) -> bool:
    return _ends_frozen(model[-1]) if isinstance(model, Pipeline) else isinstance(model, FrozenEstimator)


def _steps(model: Any) -> list[Any]:
    """A Pipeline's steps, ending in its forest."""
    if not isinstance(model, Pipeline):
        return [model]
    return [*(step for _, step in model.steps[:-1] if step not in (None, "passthrough")), *_steps(_unfrozen(model[-1]))]
