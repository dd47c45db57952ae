"""Fitting a model on one resample, and predicting the rows that were held out."""

import copy
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from bootjack.errors import InputError
from bootjack.models.coding import NumericTable
from bootjack.models.column_parameters import feeds_lightgbm, heeds_columns
from bootjack.models.fit_params import FitParams
from bootjack.models.inner_validation import fit_by_units, validating_parts
from bootjack.models.lightgbm import accepted_names
from bootjack.models.objectives import check_precision
from bootjack.models.outputs import offers
from bootjack.models.parts import (
    input_tags,
    is_booster,
    is_forest,
    is_xgboost,
    library_of,
    params_of,
    parts_of,
    unseeded_parts,
    use_one_thread,
)
from bootjack.models.preparation import Preparation, prepares_itself, takes_gaps
from bootjack.models.resolve import Model
from bootjack.models.trained import Trained
from bootjack.models.weights import check_takes_weights, fit_weighted
from bootjack.resampling.resample import Resample, Split, Whole
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target
lazy from bootjack.models.lean_xgboost import lean_twin

# Below this, a forest spends more of its time in Python than in compiled code.
_FOREST_THREAD_ROWS = 2000
# From this many cells on, a linear model spends its time in compiled code. liblinear has one generator for all threads.
_LINEAR_THREAD_CELLS, _LINEAR_SOLVERS = 1_000_000, ("auto", "lbfgs")
_COMPILED = frozenset(["SVC", "SVR", "KNeighborsClassifier", "KNeighborsRegressor"])


class Fitter:
    """Holds a model and its data. It can be sent to another process, and called from several threads.

    A named model gets the table prepared. The user's own first gets it as it is, so that the fit equals their own.
    """

    def __init__(
        self, model: Model, X: Any, target: Target, groups: np.ndarray | None = None, times: np.ndarray | None = None
    ) -> None:
        self._X, self._target, self._groups, self._times = X, target, groups, times
        self._shape, self._names = X.shape, list(getattr(X, "columns", []))
        self._users_config = sklearn.get_config()  # local to a thread, so it has to be carried
        self._tables: list[NumericTable] = []
        self._adopt(model)
        if self._named:
            rows = np.arange(min(len(target.truth), 1000))
            Preparation.learnt(self._numeric, rows, False, False, copy.deepcopy(self.estimator))  # to refuse it now
            self._X = None

    def sibling(self, model: Model) -> Fitter:
        """For other parameters of the same model, sharing the table."""
        other = copy.copy(self)
        other._adopt(model)
        if self._X is None and not self._tables[0].suits(other.estimator):
            raise InputError("Candidates cannot differ in which columns they take as categories.")
        return other

    def _adopt(self, model: Model) -> None:
        target, self._named, self._config = self._target, model.named, self._users_config
        self.estimator = copy.deepcopy(model.estimator)
        use_one_thread(self.estimator)
        self.offers = offers(self.estimator, target)
        self._template = self.estimator, unseeded_parts(self.estimator)
        self._fit_params = FitParams.of(model.fit_params, len(target.truth))
        is_plain = library_of(self.estimator) == "xgboost" and not model.fit_params
        self._lean = lean_twin(self.estimator) if is_plain else None
        # LightGBM refuses some names of columns, with an error that does not tell that from any other.
        names = self._names
        self._prepares = bool(self._named) or (feeds_lightgbm(self.estimator) and accepted_names(names) != names)

        parts = list(parts_of(self.estimator))
        # A resample of unequal groups can have more rows than the table.
        settable, unreachable = validating_parts(self.estimator, sys.maxsize, model.fit_params)
        self._validates = bool(settable)
        self._has_own_code = any(
            library_of(part) not in ("sklearn", "xgboost", "lightgbm", "imblearn") for part in parts
        )
        self._has_fixed_parameters = all(library_of(part) == "sklearn" for part in parts) and not settable + unreachable
        self._has_xgboost = any(map(is_xgboost, parts))
        self._heeds_columns = heeds_columns(self.estimator)  # asking at every fit would be a tenth of a small one
        self._is_pairwise = input_tags(self.estimator).pairwise
        if self._is_pairwise and self._shape != (len(target.truth),) * 2:
            raise InputError(f"This model takes a square table of kernel values or distances, not shape {self._shape}.")
        if self._has_xgboost:
            check_precision(target)
        if target.weights is not None:
            check_takes_weights(self.estimator)
            if any(name.endswith("sample_weight") for name in self._fit_params.by_row):
                raise InputError(
                    "Give either weights, for the fits and the metrics, or sample_weight, for the fits alone."
                )
        self._own_table: NumericTable | None = None

    @property
    def _numeric(self) -> NumericTable:
        if self._own_table is None:
            if (table := next((own for own in self._tables if own.suits(self.estimator)), None)) is None:
                self._tables.append(table := NumericTable.of(self._X, self.estimator, by_type=not self._named))
            self._own_table = table
        return self._own_table

    @property
    def suits_threads(self) -> bool:
        """Whether fits release the GIL, and run no Python code that could draw from the global generators."""
        given = [*params_of(self.estimator).values(), *self._fit_params.others.values()]
        values = [value if isinstance(value, list | tuple) else [value] for value in given]
        if any(callable(item) or hasattr(item, "after_iteration") for items in values for item in items):
            return False
        if is_forest(self.estimator):
            return len(self._target.truth) >= _FOREST_THREAD_ROWS
        if (library := library_of(self.estimator)) != "sklearn":
            return library in ("xgboost", "lightgbm")
        if (name := type(self.estimator).__name__) in _COMPILED:
            return getattr(self.estimator, "probability", None) is not True  # libsvm has one generator for that
        is_linear = name in ("LogisticRegression", "Ridge") and self.estimator.solver in _LINEAR_SOLVERS
        return is_linear and math.prod(self._shape) >= _LINEAR_THREAD_CELLS

    def __call__(self, resample: Resample | Whole, seed: int) -> Predictions:
        return self.on(resample, seed, Trained.predict)

    def on[T](self, resample: Resample | Whole, seed: int, use: Callable[[Trained, np.ndarray], T]) -> T:
        """What `use` makes of the resample's fit and its test rows."""
        train, test = resample.split()
        return self.fit_and(lambda trained: use(trained, test), train, seed, as_given=isinstance(resample, Split))

    def fit_and[T](
        self, use: Callable[[Trained], T], train: np.ndarray, seed: int, as_given: bool = False, to_keep: bool = False
    ) -> T:
        """What `use` makes of the fit. It may be the one to find that the model needs the table prepared.

        `as_given` keeps the order of the rows, and a booster's default seed, as cross_validate does.
        `to_keep` is for a model that will meet new rows.
        """
        if self._times is not None and not as_given:  # for a model that validates on its last rows
            train = train[np.argsort(self._times[train], kind="stable")]
        if len(present := np.flatnonzero(self._target.class_sizes(train))) == 1:
            return use(Trained(None, None, None, self._target, self.offers, present, present))

        def fit(prepare: bool, numbered: bool, steps: list[str]) -> T:
            trained = self._trained(train, present, seed, as_given, to_keep, prepare, numbered)
            return use(replace(trained, remarks={"prepared": steps} if steps else {}))

        with sklearn.config_context(**self._config):
            try:
                value = fit(self._prepares, self._has_xgboost, [])
            except (TypeError, ValueError) as refusal:
                value = self._once_more(fit, present, refusal)
        if self._has_fixed_parameters:  # so one check of them is enough
            self._config = self._config | {"skip_parameter_validation": True}
        return value

    def _once_more[T](self, fit: Callable[[bool, bool, list[str]], T], present: np.ndarray, refusal: Exception) -> T:
        """With the table prepared, if it has what a model may refuse. Should that fail too, the first error stands."""
        try:
            steps = [] if self._prepares or prepares_itself(self.estimator) else self._preparation()
        except InputError:
            steps = []
        # XGBoost, which the user's code may hide, takes no labels but 0, 1, 2..., and not every name of a column.
        hides_xgboost = self._has_own_code and not np.array_equal(self._target.classes[present], range(len(present)))
        hides_xgboost &= not any(isinstance(params_of(p).get("class_weight"), dict) for p in parts_of(self.estimator))
        is_bare = library_of(self.estimator) == "xgboost" and isinstance(self._X, pd.DataFrame)
        if not (steps or hides_xgboost or is_bare):
            raise refusal
        try:
            return fit(bool(steps) or is_bare, self._has_xgboost or hides_xgboost, steps)
        except InputError:
            raise
        except Exception:
            raise refusal from None

    def _preparation(self) -> list[str]:
        X = self._X
        has_text = not all(dtype.kind in "biuf" for dtype in (X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]))
        encoding = "categorise" if feeds_lightgbm(self.estimator) else "encode"
        return [encoding] * has_text + ["impute"] * (self._numeric.has_gaps and not takes_gaps(self.estimator))

    def _trained(
        self,
        train: np.ndarray,
        present: np.ndarray,
        seed: int,
        as_given: bool,
        to_keep: bool,
        prepare: bool,
        numbered: bool,
    ) -> Trained:
        """`numbered` shows the model the classes that are present as 0, 1, 2..."""
        X = self._numeric.numbers if prepare else self._X
        is_array = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiu"
        is_lean = self._lean is not None and is_array and not to_keep
        is_lean = is_lean and not (prepare and self._numeric.columns.is_category.any())
        if is_lean:
            estimator: Any = copy.copy(self._lean)
            unseeded = [estimator] * (estimator.random_state is None)
        else:
            estimator, unseeded = copy.deepcopy(self._template)
        for offset, part in enumerate(unseeded):
            if not (as_given and (is_lean or is_booster(part))):
                part.random_state = seed + offset

        preparation = None
        if prepare:
            impute = self._named.needs_imputing if self._named else not takes_gaps(self.estimator)
            scale = bool(self._named and self._named.needs_scaling)
            impute &= to_keep or self._numeric.has_gaps
            preparation = Preparation.learnt(
                self._numeric, train, impute, scale, estimator if self._heeds_columns else None
            )
        labels, y = self._target.classes[present], self._target.values[train]
        if numbered and len(present):
            labels, y = np.arange(len(present)), np.searchsorted(present, self._target.truth[train])
        weights = None if self._target.weights is None else self._target.weights[train]
        table, kernel_rows = self._numeric if prepare else X, train if self._is_pairwise else None
        trained = Trained(estimator, table, preparation, self._target, self.offers, present, labels, kernel_rows)
        seen, more = trained.features(train), self._fit_params.of_rows(train)
        if self._validates:
            fit_by_units(
                estimator, seen, y, weights, train if self._groups is None else self._groups[train], seed, more
            )
        else:
            fit_weighted(estimator, seen, y, weights, **more.keywords())
        return trained
