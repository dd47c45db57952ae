"""ForestVariance: a forest whose predictions come with standard errors."""

import copy
import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from bootjack.ensembles.calibration import Pair, check_enough_groups, draw_pairs
from bootjack.ensembles.checks import check_is_mean, check_resamples, check_training_data
from bootjack.ensembles.members import Members, on_threads
from bootjack.ensembles.outcome_intervals import MAX_RESIDUALS, OutcomeIntervals
from bootjack.ensembles.variances import OutOfBag, PredictionErrors, inbag_matrix, measure_ratio, sample_rows
from bootjack.errors import InputError, NegativeVarianceWarning, listing, unknown
from bootjack.models.parts import library_of, parts_of, unseeded_parts
from bootjack.models.preparation import take_rows
from bootjack.resampling.groups import number_groups
from bootjack.statistics.jackknife_variance import BLOCK_CELLS, NAMED_METHODS, VarianceForm, unequal_chances
from bootjack.statistics.variance_ratio import Ratio
from bootjack.workers.capacity import worker_count

# Below this, fits are mostly Python, and threads only get in each other's way.
_CELLS_FOR_THREADS = 10_000
_SAMPLE_ROWS, _MEMBERS_AT_ONCE = 100, 50


class ForestVariance(MetaEstimatorMixin, BaseEstimator):
    """A forest that also says how much each prediction would vary over fresh training sets.

    Args:
        estimator: A RandomForest, an ExtraTrees with bootstrap=True or a Bagging estimator, alone or as a
            Pipeline's last step. If it is already fitted, wrap it in FrozenEstimator and pass `fit` the
            rows that it was fitted on.
        method: "auto", which is never negative; or "ij", "j", "ij-u", "j-u" or "mean-u".
        random_state: Fixes the calibration of "auto", and the forest too if its own random_state is None.
        n_jobs: Threads for calibrating and predicting; -1 uses every core. Results do not depend on it.

    Attributes:
        estimator_: The fitted forest or Pipeline.
        ratio_: For "auto", the sampling variance over the variance between trees: `.value` and `.error`.
    """

    estimator_: Any
    _columns: list[Any] | None
    _direct: bool
    _basis: VarianceForm | Ratio
    _outcome_rows: tuple[Any, np.ndarray, np.ndarray] | None  # X, y, and the in-bag counts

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
        self._columns = list(X.columns) if isinstance(X, pd.DataFrame) and X.columns.is_unique else None
        if hasattr(self.estimator_, "feature_names_in_"):
            self._columns = list(self.estimator_.feature_names_in_)
        for name in ("n_features_in_", "feature_names_in_", "classes_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        *steps, forest = _steps(self.estimator_)
        y, X = np.asarray(y).ravel(), _as_table(self._by_name(X))
        if X.shape[0] != len(y):
            raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(y):,}.")
        for step in steps:
            X = _cross_fitted(clone(step), X, y) if _target_encoders(step) else step.transform(X)
        sample = take_rows(X := _as_table(X), sample_rows(len(y), _SAMPLE_ROWS))
        members = Members.of(forest, sample, self._threads())
        self._direct, X, inbag = members.direct, members.checked(X), inbag_matrix(members.counts(len(y)))
        if not members.direct:
            check_is_mean(members, sample)
        if (_ends_frozen(self.estimator) or not members.direct) and not _target_encoders(steps):
            check_training_data(members, inbag, X, y, weighted="sample_weight" in arguments)
        if not members.forest.bootstrap and inbag.all():
            raise InputError("Every member saw every row, so the forest has no variance; lower max_samples.")
        numbers = None if groups is None else number_groups(groups, len(y))
        self._basis = self._measure(members, inbag, X, y, arguments, numbers)
        self.ratio_ = self._basis if isinstance(self._basis, Ratio) else None
        self._outcome_rows = None
        if not len(members.classes) and groups is None:
            rows = sample_rows(len(y), MAX_RESIDUALS)
            self._outcome_rows = take_rows(X, rows), y[rows].astype(float), inbag[:, rows]
        return self

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """Each prediction with its variance, se, and the interval for the fitted mean: not for an outcome.

        For two classes the prediction is the probability of `classes_[1]`. For more, each row of X has a
        line for each `class`. `attrs` holds `noise`, the error of a typical variance as a share of it, and
        for the named methods `trees_needed` and the count of `negative` variances, whose se is NaN.
        """
        classes = self._members().classes
        errors = PredictionErrors(self._basis, _checked_level(level), classes, positive=1)
        blocks = [errors.describe(block) for block in self._blocks(X)]
        table = pd.DataFrame(
            {name: np.concatenate([b.pop(name) for b in blocks]) for name in list(blocks[0])}, copy=False
        )
        table.index = _index_of(X, len(table) // errors.lines).repeat(errors.lines)
        precision = errors.precision()
        table.attrs = {"method": self.method, "level": level, **precision._asdict()}
        if precision.negative:
            warnings.warn(precision.negative_sentence(len(table)), NegativeVarianceWarning, stacklevel=2)
        return table

    def predict_outcome_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """For regression: each prediction, and the range that its outcome falls in (jackknife+-after-bootstrap)."""
        members, level = self._members(), _checked_level(level)
        if self._outcome_rows is None:
            raise InputError("Outcome intervals need a regression forest fitted without groups.")
        seen, y, inbag = self._outcome_rows
        intervals = OutcomeIntervals(_out_of_bag(members, seen, inbag), y)
        ends = np.hstack([[b[..., 0].mean(axis=0), *intervals(b[..., 0], level)] for b in self._blocks(X)])
        return pd.DataFrame(ends.T, _index_of(X, ends.shape[1]), ["prediction", "outcome_lower", "outcome_upper"])

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict(self._by_name(X))

    @available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict_proba(self._by_name(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        check_is_fitted(self)
        return self.estimator_.score(self._by_name(X), y, sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), copy.deepcopy(get_tags(self.estimator))
        tags.estimator_type, tags.input_tags = inner.estimator_type, inner.input_tags
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.required = True
        if tags.classifier_tags is not None:
            tags.classifier_tags.multi_label = False
        return tags

    def _measure(
        self, members: Members, inbag: np.ndarray, X: Any, y: np.ndarray, arguments: Any, groups: np.ndarray | None
    ) -> VarianceForm | Ratio:
        forest, rows = members.forest, len(y)

        def fit_pair(pair: Pair) -> np.ndarray | None:
            try:
                return np.concatenate([members.fit_half(half, X, y, int(inbag[0].sum()), arguments) for half in pair])
            except ValueError:  # a half can be too small for the model, or hold one class
                return None

        if self.method == "auto":
            check_enough_groups(groups)
            if getattr(forest, "class_weight", None) is None and (chances := unequal_chances(inbag)) is not None:
                arguments = {"sample_weight": chances} | arguments  # a frozen forest's weights show in its counts
            threads = members.threads if members.of_trees and rows * X.shape[1] >= _CELLS_FOR_THREADS else 1
            fitted = on_threads(fit_pair, draw_pairs(self.random_state, rows, groups, of_trees=True), threads)
            pairs, units = [pair for pair in fitted if pair is not None], rows if groups is None else groups.max() + 1
            # The forest drew rows, so its own counts know nothing of groups.
            out_of_bag = _out_of_bag(members, X, inbag) if groups is None else ()
            return measure_ratio(pairs, int(units), out_of_bag, lambda count: inbag[:count], forest.bootstrap)
        if groups is None:
            return VarianceForm(inbag, self.method, forest.bootstrap)
        if not forest.bootstrap:
            raise InputError(f"With groups, {self.method} needs bootstrap=True; use auto.")
        # A group's influence is the sum of its rows'.
        return VarianceForm(np.array([np.bincount(groups, weights=counts) for counts in inbag]), self.method, True)

    def _seeded(self, model: Any) -> Any:
        for offset, part in enumerate(unseeded_parts(model)):
            part.random_state = self.random_state + offset
        return model

    def _threads(self) -> int:
        return worker_count(self.n_jobs or 1)

    def _members(self) -> Members:
        check_is_fitted(self)
        return Members(_steps(self.estimator_)[-1], self._direct, self._threads())

    def _by_name(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame) or self._columns is None:
            return X
        if missing := [name for name in self._columns if name not in X.columns]:
            raise InputError(f"X lacks the column {listing(map(repr, missing))}, which the forest was fitted on.")
        return X[self._columns]

    def _blocks(self, X: Any) -> Iterator[np.ndarray]:
        members, X = self._members(), _as_table(self._by_name(X))
        height = max(1, BLOCK_CELLS // (len(members.forest.estimators_) * max(1, len(members.classes))))
        for start in range(0, max(1, X.shape[0]), height):
            block = getattr(X, "iloc", X)[start : start + height]
            for step in _steps(self.estimator_)[:-1]:
                block = step.transform(block)
            yield members.predict(members.checked(block))


def _out_of_bag(members: Members, X: Any, inbag: np.ndarray) -> OutOfBag:
    for first in range(0, len(inbag), _MEMBERS_AT_ONCE):
        mask = inbag[first : first + _MEMBERS_AT_ONCE] == 0
        yield members.predict(X, mask, first), mask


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


def _as_table(X: Any) -> Any:
    return X.tocsr() if sparse.issparse(X) else X if hasattr(X, "iloc") or library_of(X) == "polars" else np.asarray(X)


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


def _index_of(X: Any, rows: int) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(rows)


def _checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)
