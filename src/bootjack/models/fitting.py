"""Fitting a model on one resample, and predicting the rows that were held out."""

import copy
import inspect
import re
import sys
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from bootjack.errors import InputError
from bootjack.models.inner_validation import fit_steered, validating_parts, weight_argument, weighted_step
from bootjack.models.outputs import constant_predictions, held_out_predictions
from bootjack.models.parts import is_forest, is_xgboost, library_of, parts_of, unseeded_parts, use_one_thread
from bootjack.models.preparation import NumericTable, take_rows
from bootjack.models.resolve import Model
from bootjack.predictions import Predictions, Target
from bootjack.resampling.resample import Resample, Whole
lazy from bootjack.models.lean_xgboost import lean_twin

# A user's model first gets the data as they are, so the fit equals the user's own wherever that works.
# Tags cannot say what a Pipeline or a wrapper accepts; a refusal in these words earns it the remedy.
_REFUSALS = {
    "encode": re.compile(
        r"could not convert string to float|non-numeric data|dtypes (for data )?must be int"
        r"|feature_names must be string|could not be promoted|float\(\) argument must be|arrays of bytes/strings"
        r"|Unicode-\d+ is not supported"
    ),
    "impute": re.compile(r"Input( X)? contains NaN"),
    "recode": re.compile(r"Invalid classes inferred"),
}
# Below this, a forest spends more of its time in Python than in compiled code.
_FOREST_THREAD_ROWS = 2000


class Fitter:
    """Holds a model and its data. It can be sent to another process, and called from several threads."""

    def __init__(
        self, model: Model, X: Any, target: Target, groups: np.ndarray | None = None, times: np.ndarray | None = None
    ) -> None:
        self._X, self._target, self._named = X, target, model.named
        self._groups, self._times = groups, times
        self._config = sklearn.get_config()  # local to a thread, so it has to be carried
        self.estimator = copy.deepcopy(model.estimator)
        use_one_thread(self.estimator)
        self._template = self.estimator, unseeded_parts(self.estimator)
        self._template_for_arrays = self._template
        if library_of(self.estimator) == "xgboost" and (twin := lean_twin(self.estimator)) is not None:
            self._template_for_arrays = twin, [twin] if twin.random_state is None else []
        parts = list(parts_of(self.estimator))
        # A resample of unequal groups can have more rows than the table.
        self._validates = bool(validating_parts(self.estimator, sys.maxsize)[0])
        if target.weights is not None:
            _check_takes_weights(self.estimator)
        is_sklearns = all(library_of(part) == "sklearn" for part in parts)
        self._has_fixed_parameters = is_sklearns and not any(validating_parts(self.estimator, sys.maxsize))
        self._picks_columns = any(map(_may_pick_columns, parts))
        self._remedies = {"recode"} if any(is_xgboost(part) for part in parts) else set()
        if self._named:
            self._remedies |= {"encode", "impute"} if self._named.needs_imputing else {"encode"}
            self._numeric = NumericTable.of(X)
            self._X = None

    @cached_property
    def _numeric(self) -> NumericTable:
        return NumericTable.of(self._X)

    @property
    def suits_threads(self) -> bool:
        """Whether fits release the GIL and share no random state."""
        if is_forest(self.estimator):
            return len(self._target.truth) >= _FOREST_THREAD_ROWS
        return library_of(self.estimator) == "xgboost"

    def __call__(self, resample: Resample | Whole, seed: int) -> Predictions:
        return self.fit_predict(*resample.split(), seed)

    def fit_predict(self, train: np.ndarray, test: np.ndarray, seed: int) -> Predictions:
        if self._times is not None:  # for a model that validates on its last rows
            train = train[np.argsort(self._times[train], kind="stable")]
        present = np.array([], dtype=int)
        if self._target.task != "regression":
            present = np.flatnonzero(np.bincount(self._target.truth[train]))
            if len(present) == 1:
                return constant_predictions(self.estimator, self._target, test, int(present[0]))
        remedies = set(self._remedies)
        refusal = None
        while True:
            try:
                with sklearn.config_context(**self._config):
                    held = self._fit_and_predict(train, test, present, seed, remedies)
            except InputError as error:
                raise refusal or error from None
            except (TypeError, ValueError) as error:
                refusal = error
                remedies.add(self._remedy_for(error, remedies))
            else:
                if self._has_fixed_parameters:  # so one check of them is enough
                    self._config = self._config | {"skip_parameter_validation": True}
                if prepared := sorted(remedies - self._remedies - {"recode"}):
                    held.remarks["prepared"] = prepared
                return held

    def _remedy_for(self, error: Exception, tried: set[str]) -> str:
        for remedy, wording in _REFUSALS.items():
            # Preparing moves columns, so a step that picks some would get the wrong ones.
            allowed = remedy == "recode" or not self._picks_columns
            if allowed and remedy not in tried and wording.search(str(error)):
                return remedy
        raise error

    def _fit_and_predict(
        self, train: np.ndarray, test: np.ndarray, present: np.ndarray, seed: int, remedies: set[str]
    ) -> Predictions:
        if remedies & {"encode", "impute"}:
            scale = self._named is not None and self._named.needs_scaling
            seen, unseen = self._numeric.prepared(train, test, "impute" in remedies, scale)
        else:
            seen, unseen = take_rows(self._X, train), take_rows(self._X, test)
        if "recode" in remedies and len(present):
            # XGBoost takes only the labels 0, 1, 2... with no gaps.
            labels, y = np.arange(len(present)), np.searchsorted(present, self._target.truth[train])
        else:
            labels, y = self._target.classes[present], self._target.values[train]
        is_array = type(seen) is np.ndarray and seen.ndim == 2 and seen.dtype.kind in "fiu"
        estimator, unseeded = copy.deepcopy(self._template_for_arrays if is_array else self._template)
        for offset, part in enumerate(unseeded):
            part.random_state = seed + offset
        weights = None if self._target.weights is None else self._target.weights[train]
        if self._validates:
            units = train if self._groups is None else self._groups[train]
            fit_steered(estimator, seen, y, weights, units if len(np.unique(units)) < len(units) else None, seed)
        else:
            estimator.fit(seen, y, **weight_argument(estimator, weights))
        return held_out_predictions(estimator, unseen, test, self._target, present, labels)


def _may_pick_columns(part: Any) -> bool:
    is_own_step = hasattr(part, "transform") and library_of(part) != "sklearn"
    return is_own_step or isinstance(part, ColumnTransformer | FunctionTransformer)


def _check_takes_weights(estimator: Any) -> None:
    step = weighted_step(estimator)[1]
    accepted = inspect.signature(step.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in accepted):
        raise InputError(f"{type(step).__name__} cannot be fitted with weights; use another model, or no weights.")
