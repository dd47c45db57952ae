"""Fitting a block of an ensemble's members, each on its own resample."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import tree
from sklearn.utils.class_weight import compute_sample_weight

from bootjack.errors import InputError, one_line
from bootjack.models.fitting import Fitter
from bootjack.models.parts import is_forest
from bootjack.models.preparation import NumericTable
from bootjack.models.resolve import Model
from bootjack.predictions import MemberPredictions, Target
from bootjack.resampling.blocks import Block
from bootjack.resampling.halves import leaf_sizes_for_half
from bootjack.resampling.resample import Resample


def stored_outputs(target: Target) -> int:
    """Of two classes only the second's probability is kept."""
    return len(target.classes) if target.task == "multiclass" else 1


class BlockFitter:
    """A forest's members are its trees; any other model's are copies of the whole model."""

    def __init__(
        self, model: Model, X: pd.DataFrame, target: Target, new: pd.DataFrame, groups: np.ndarray | None
    ) -> None:
        self._new_rows = np.arange(len(X), len(X) + len(new))
        self._outputs = stored_outputs(target)
        both = pd.concat([X, new], ignore_index=True)
        self._member = (
            _Trees(model, both, target) if is_forest(model.estimator) else _WholeModels(model, both, target, groups)
        )
        self.estimator, self.suits_threads = self._member.estimator, self._member.suits_threads

    def __call__(self, block: Block, seed: int) -> MemberPredictions:
        rows = np.append(block.probes, self._new_rows) if block.predicts_new else block.probes
        values = np.empty((len(block.resamples), len(rows), self._outputs))
        remarks: dict[str, list[str]] = {}
        selected = self._member.select(rows)
        for position, (resample, own_seed) in enumerate(zip(block.resamples, block.seeds, strict=True)):
            values[position] = self._member.fit_predict(resample, selected, own_seed, not block.predicts_new, remarks)[
                :, -self._outputs :
            ]
        return MemberPredictions(block.probes, values, remarks)


class _WholeModels:
    def __init__(self, model: Model, X: pd.DataFrame, target: Target, groups: np.ndarray | None) -> None:
        self._fitter, self._classes = Fitter(model, X, target, groups), len(target.classes)
        self.estimator, self.suits_threads = self._fitter.estimator, self._fitter.suits_threads

    def select(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def fit_predict(
        self, resample: Resample, rows: np.ndarray, seed: int, is_half: bool, remarks: dict[str, list[str]]
    ) -> np.ndarray:
        # A fixed random_state is part of the model, so members then differ by their rows alone.
        held = self._fitter.fit_predict(resample.split()[0], rows, seed)
        remarks |= held.remarks
        if not self._classes:
            return held.predicted[:, None]
        return np.eye(self._classes)[held.predicted] if held.probabilities is None else held.probabilities


class _Trees:
    def __init__(self, model: Model, X: pd.DataFrame, target: Target) -> None:
        forest, rows = model.estimator, len(target.truth)
        settings = forest.get_params()
        if settings["max_samples"] is not None:
            raise InputError("predict draws a full bootstrap resample for each tree, so it cannot take max_samples.")
        kind = "ExtraTree" if "Extra" in type(forest).__name__ else "DecisionTree"
        self._tree_type = getattr(tree, kind + ("Regressor" if target.task == "regression" else "Classifier"))
        shared = settings.keys() & self._tree_type().get_params().keys() - {"class_weight", "random_state"}
        self._settings = {name: settings[name] for name in sorted(shared)}
        self._weights, self._offset = _class_weights(settings.get("class_weight"), target), settings["random_state"]
        if not isinstance(self._offset, int | None):
            raise InputError("The forest's random_state must be a whole number or None.")
        # The number of trees is left out, so that asking for more reuses those already fitted.
        self.estimator = self._tree_type, self._settings, settings.get("class_weight"), self._offset
        self.suits_threads = rows >= 500
        # One-hot encoding learns only which categories exist, so the trees can share it.
        numeric = NumericTable.of(X)
        prepared = numeric.prepared(np.arange(rows), np.arange(rows, len(X)), impute=False, scale=False)
        self._X, self._y = np.concatenate(prepared, dtype=np.float32), target.truth
        self._must_check = numeric.has_gaps or not np.isfinite(self._X).all()

    def select(self, rows: np.ndarray) -> np.ndarray:
        return self._X[rows]

    def fit_predict(
        self, resample: Resample, X: np.ndarray, seed: int, is_half: bool, remarks: dict[str, list[str]]
    ) -> np.ndarray:
        counts = resample.counts()
        settings = self._settings
        if is_half:
            settings = settings | leaf_sizes_for_half(settings, int(counts.sum()), len(counts))
        member = self._tree_type(**settings, random_state=(seed + (self._offset or 0)) % 2**32)
        # Counts go in as weights, as in scikit-learn's own forests.
        weights = counts * self._weights
        member.fit(self._X[: len(self._y)], self._y, sample_weight=weights, check_input=self._must_check)
        if hasattr(member, "predict_proba"):
            return member.predict_proba(X, check_input=False)
        return member.predict(X, check_input=False)[:, None]


def _class_weights(class_weight: Any, target: Target) -> np.ndarray | float:
    if class_weight is None:
        return 1.0
    try:
        return compute_sample_weight(
            "balanced" if class_weight == "balanced_subsample" else class_weight, target.values
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use this class_weight ({one_line(error, 200)}).") from error
