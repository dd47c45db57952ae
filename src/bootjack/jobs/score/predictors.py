"""Where predictions come from: a model that is already fitted, or values that were made elsewhere."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.ensembles.ensemble import Ensemble
from bootjack.errors import InputError, counted, listing, one_line, safe_cause
from bootjack.models.expectations import by_name, by_position, with_known_categories
from bootjack.models.identity import MODEL_FILE, PREDICTIONS, library_versions
from bootjack.models.outputs import fitted_methods, held_out_predictions
from bootjack.models.prepared import PreparedModel
from bootjack.models.resolve import Model
from bootjack.models.saved import Booster, Saved, load_saved
from bootjack.notes import Note
from bootjack.tables.dataset import fingerprint
from bootjack.tables.formats import TableFormat
from bootjack.tables.new_rows import UnseenCategories
from bootjack.targets.matching import class_positions, positions_in
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target
lazy from bootjack.ensembles.folder import ensemble_of, read_record


def load_model(source: Any, folders: list[str]) -> Saved:
    """A folder is a saved ensemble."""
    if isinstance(source, str | Path) and (path := Path(source).expanduser()).is_dir():
        record = read_record(path)
        return Saved(ensemble_of(path, record, -1), record.checksum)
    return load_saved(source, folders)


class Predicted(NamedTuple):
    held: Predictions
    outputs: set[str]
    features: list[str]
    notes: list[Note]
    X: Any = None  # as the model took it
    predict: Callable[[np.ndarray, Any], Predictions] | None = None  # of rows, from their features


class Predictor(ABC):
    description: str
    kind: str | None = None  # classification or regression, if it says
    classes: list[Any] | None = None
    estimator: Any = None

    @abstractmethod
    def predict(self, target: Target, label: str) -> Predicted:
        """Of the target, only the classes are used."""

    def identity(self) -> dict[str, str]:
        return {}

    def hint(self, distinct: int) -> str | None:
        """The task that it suggests, for a target with so many whole values."""
        return None


class NoSkill(Predictor):
    description = "the mean, or the classes' shares, of this table"

    def predict(self, target: Target, label: str) -> Predicted:
        return Predicted(target.no_skill(), target.outputs({"predict_proba"}), [], [])


@dataclass
class Fitted(Predictor):
    """`spare` are the columns for a model with no names. Without them, X is the user's own and goes as it is."""

    saved: Saved
    X: Any
    spare: list[str] | None = None

    def __post_init__(self) -> None:
        model = self.estimator = self.saved.model
        self.kind = model.kind if isinstance(model, Booster) else Model(model).kind
        self.classes = np.sort(model.classes_).tolist() if hasattr(model, "classes_") else None
        inner = model.estimator if isinstance(model, PreparedModel) else model
        self.description = "XGBoost" if isinstance(inner, Booster) else type(inner).__name__
        if isinstance(model, Ensemble):
            self.description = f"an ensemble of {model.description.members:,} of {model.description.estimator}"

    def identity(self) -> dict[str, str]:
        return library_versions("scikit-learn", "xgboost") | {MODEL_FILE: self.saved.digest}

    def predict(self, target: Target, label: str) -> Predicted:
        model, (X, features, notes) = self.saved.model, self._features(label)
        present = labels = np.array([])
        if len(target.classes):
            labels = target.classes if self.classes is None else np.array(self.classes)
            present, more = class_positions(labels, target, label)
            notes += more
        outputs = target.outputs(fitted_methods(model))

        def predict(rows: np.ndarray, given: Any) -> Predictions:
            try:
                return held_out_predictions(model, outputs, given, rows, target, present, labels)
            except Exception as error:
                raise InputError(f"{label} cannot predict this table ({one_line(error, 300)}).") from safe_cause(error)

        return Predicted(predict(np.arange(X.shape[0]), X), outputs, features, notes, X, predict)

    def _features(self, label: str) -> tuple[Any, list[str], list[Note]]:
        model, X = self.saved.model, self.X
        if not isinstance(X, pd.DataFrame):
            return X, [f"x{at}" for at in range(X.shape[1] if X.ndim > 1 else 1)], []
        named = by_name(model, X, label)
        if named is not None and self.spare is not None and isinstance(model, Ensemble):
            own = model.description
            notes = UnseenCategories(own.written or TableFormat()).add(matched := own.matched(named)).notes()
            return own.features_of(matched), list(named.columns), notes
        if named is None and self.spare is not None:
            given, notes = by_position(model, X[self.spare], label)
            return given, self.spare, notes
        X, notes = (X if named is None else named), []
        if self.spare is not None:
            X, notes = with_known_categories(model, X)
        return X, list(map(str, X.columns)), notes


@dataclass
class Given(Predictor):
    """One column, or a column of probabilities for each class."""

    values: pd.DataFrame
    description: str = field(default="predictions made elsewhere", init=False)

    def identity(self) -> dict[str, str]:
        return {PREDICTIONS: fingerprint(self.values.to_numpy())}

    def hint(self, distinct: int) -> str | None:
        return "regression" if distinct > 2 and self.values.shape[1] == 1 and self._has_fractions else None

    def predict(self, target: Target, label: str) -> Predicted:
        if missing := int(self.values.isna().any(axis=1).sum()):
            raise InputError(
                f"{label} has no prediction in {counted(missing, 'row')}; fill them in, or leave them out."
            )
        rows, column = np.arange(len(self.values)), self.values.iloc[:, 0]
        features, classes = list(map(str, self.values.columns)), target.classes.tolist()
        if self.values.shape[1] > 1:
            held = _of_probabilities(self._by_class(classes, label), label)
        elif not classes:
            held = Predictions(rows, self._numbers(label)[:, 0])
        elif (predicted := None if self._has_fractions else _as_classes(column, classes)) is not None:
            held = Predictions(rows, predicted)
        elif target.positive is None or not types.is_numeric_dtype(column):
            raise InputError(
                f"{label} holds {listing(column.unique()[:4])}, but the classes are {listing(classes)}; "
                "give predicted classes, or probabilities."
            )
        elif (said := self._numbers(label)[:, 0]).min() >= 0 and said.max() <= 1:
            held = _of_probabilities(np.column_stack([1 - said, said][:: 1 if target.positive else -1]), label)
        else:
            message = "The values are not between 0 and 1, so they only rank the rows, high for the positive class."
            held = Predictions(rows, np.zeros(len(rows), dtype=int), decision=said if target.positive else -said)
            return Predicted(held, {"scores", "decisions"}, features, [Note(code="scores-only", message=message)])
        return Predicted(held, held.outputs if classes else target.outputs(set()), features, [])

    @cached_property
    def _has_fractions(self) -> bool:
        column = self.values.iloc[:, 0]
        return column.dtype.kind == "f" and any((part % 1 > 0).any() for part in (column.iloc[:100], column))

    def _numbers(self, label: str) -> np.ndarray:
        numbers = self.values.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
        if not np.isfinite(numbers).all():
            raise InputError(f"{label} must hold numbers, not {self.values.to_numpy()[~np.isfinite(numbers)][0]!r}.")
        return numbers

    def _by_class(self, classes: list[Any], label: str) -> np.ndarray:
        """Columns that are named for the classes are taken by name, and unnamed ones in the classes' sorted order."""
        names = list(self.values.columns)
        order = range(len(names)) if isinstance(self.values.columns, pd.RangeIndex) else positions_in(classes, names)
        if len(names) != len(classes) or None in order:
            raise InputError(
                f"{label} has the columns {listing(names)}; give one column, or one named for each class "
                f"({listing(classes)}). Several models go in a dict."
            )
        return self._numbers(label)[:, np.array(order)]


def _of_probabilities(probabilities: np.ndarray, label: str) -> Predictions:
    if probabilities.min() < 0 or np.abs(probabilities @ np.ones(probabilities.shape[1]) - 1).max() > 0.02:
        raise InputError(f"The columns of {label} are not probabilities that add up to 1 in each row.")
    return Predictions(np.arange(len(probabilities)), probabilities.argmax(axis=1), probabilities)


def _as_classes(column: pd.Series, classes: list[Any]) -> np.ndarray | None:
    codes, labels = pd.factorize(column)
    return None if None in (found := positions_in(labels.tolist(), classes)) else np.array(found)[codes]
