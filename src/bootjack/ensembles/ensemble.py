"""A fitted ensemble with its calibration, as it describes new rows."""

import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from bootjack.ensembles.description import Description
from bootjack.ensembles.members import Members
from bootjack.ensembles.outcomes import Outcomes
from bootjack.ensembles.own_members import OwnMembers
from bootjack.ensembles.variances import PredictionErrors
from bootjack.ensembles.votes import Votes
from bootjack.errors import InputError, NegativeVarianceWarning, listing
from bootjack.models.parts import library_of
from bootjack.statistics.jackknife_variance import BLOCK_CELLS, VarianceForm
from bootjack.statistics.variance_ratio import Ratio
lazy from bootjack.ensembles import folder


@dataclass(frozen=True, eq=False)
class Ensemble:
    """What `bootjack.load` gives. Its methods for new rows are those of ForestVariance."""

    description: Description = field(repr=False)
    steps: list[Any] = field(repr=False)  # of a Pipeline, before its forest
    members: Members | OwnMembers = field(repr=False)
    basis: VarianceForm | Ratio = field(repr=False)
    outcomes: Callable[[], Outcomes] = field(repr=False)  # which may calibrate them first

    @property
    def classes_(self) -> np.ndarray:
        if self.description.classes is None:
            raise AttributeError("A regression has no classes.")
        return self.description.labels

    @property
    def predicts_likeliest(self) -> bool:
        return True

    @property
    def n_features_in_(self) -> int | None:
        return self.description.width

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self.description.written is None:
            raise AttributeError("It was fitted without names.")
        return np.array(self.description.features, dtype=object)

    def predict(self, X: Any) -> np.ndarray:
        means = self._means(X)
        return means[:, 0] if self.description.classes is None else self.classes_[means.argmax(axis=1)]

    @available_if(lambda self: self.description.classes is not None)
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._means(X)

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        own = self.description
        errors = PredictionErrors(self.basis, _checked_level(level), own.labels, own.positive)
        blocks = [errors.describe(members) for _, members in self.blocks(self._features(X))]
        columns = {name: np.concatenate([block.pop(name) for block in blocks]) for name in list(blocks[0])}
        table = pd.DataFrame(columns, copy=False)
        table.index = _index_of(X, len(table) // errors.lines).repeat(errors.lines)
        precision = errors.precision()
        table.attrs = {"method": own.method, "level": level, **precision._asdict()}
        if precision.negative:
            warnings.warn(precision.negative_sentence(len(table)), NegativeVarianceWarning, skip_file_prefixes=_OURS)
        return table

    def predict_outcome_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        if self.description.classes is not None:
            raise InputError("Outcome intervals are for regression; for classes, use plausible_classes.")
        ends = np.hstack(self._outcomes(X, level))
        return pd.DataFrame(ends, _index_of(X, len(ends)), ["prediction", "outcome_lower", "outcome_upper"])

    def plausible_classes(self, X: Any, level: float = 0.95) -> pd.Series:
        if self.description.classes is None:
            raise InputError("A regression has no classes; use predict_outcome_interval.")
        classes, (_, sets) = self.classes_, self._outcomes(X, level)
        return pd.Series([classes[own].tolist() for own in sets], _index_of(X, len(sets)), object, "plausible_classes")

    def save(self, path: str | os.PathLike[str]) -> None:
        folder.save(self, Path(path).expanduser())

    def blocks(self, X: Any) -> Iterator[tuple[Any, np.ndarray]]:
        """For each run of rows: what the members were given, and their (members, rows, outputs) predictions."""
        height = max(1, BLOCK_CELLS // (len(self.members) * len(self.description.classes or [0])))
        for start in range(0, max(1, X.shape[0]), height):
            block = getattr(X, "iloc", X)[start : start + height]
            for step in self.steps:
                block = step.transform(block)
            yield (block := self.members.checked(as_table(block))), self.members.predict(block)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(DummyRegressor() if self.description.classes is None else DummyClassifier())

    def __repr__(self) -> str:
        own = self.description
        return f"<Ensemble of {own.members:,} members of {own.estimator}, fitted on {own.rows:,} rows>"

    def _means(self, X: Any) -> np.ndarray:
        return np.concatenate([members.mean(axis=0) for _, members in self.blocks(self._features(X))])

    def _outcomes(self, X: Any, level: float) -> list[np.ndarray]:
        """The means, and the ends or sets."""
        level, X, outcomes, blocks = _checked_level(level), self._features(X), self.outcomes(), []
        for given, members in self.blocks(X):
            blocks.append(((votes := Votes.of(members)).mean, outcomes(given, votes, level)))
        return [np.concatenate(own) for own in zip(*blocks, strict=True)]

    def _features(self, X: Any) -> Any:
        own = self.description
        if isinstance(self.members, Members):
            return as_table(by_name(X, own.features))
        if not isinstance(X := X.to_pandas() if hasattr(X, "to_pandas") else X, pd.DataFrame):
            raise InputError(f"Give this ensemble a DataFrame with the columns {listing(own.features or [])}.")
        return own.features_of(own.matched(X))


_OURS = (str(Path(__file__).parent),)


def by_name(X: Any, columns: list[Any] | None) -> Any:
    if not isinstance(X, pd.DataFrame) or columns is None:
        return X
    if missing := [name for name in columns if name not in X.columns]:
        raise InputError(f"X lacks the column {listing(map(repr, missing))}, which the forest was fitted on.")
    return X[columns]


def as_table(X: Any) -> Any:
    return X.tocsr() if sparse.issparse(X) else X if hasattr(X, "iloc") or library_of(X) == "polars" else np.asarray(X)


def _index_of(X: Any, rows: int) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(rows)


def _checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)
