"""Parameters that name columns or give them by position, and so must follow them when a table is prepared."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from bootjack.errors import InputError, unknown
from bootjack.models.lightgbm import is_lightgbm
from bootjack.models.parts import (
    grids_of,
    is_booster,
    is_sampler,
    is_xgboost,
    params_of,
    parts_of,
    steps_of,
    wrapped_by,
)


@dataclass(frozen=True)
class Columns:
    """The user's columns."""

    names: list[Any]
    is_category: np.ndarray
    sources: np.ndarray  # for each prepared column, the position of the one that it came from
    is_text: np.ndarray | bool = False

    def position(self, column: Any) -> int:
        if isinstance(column, str):
            if column not in self.names:
                raise unknown("column", column, self.names)
            return self.names.index(column)
        if not 0 <= column < len(self.names):
            raise InputError(f"The model names the column {column}, but they run from 0 to {len(self.names) - 1}.")
        return int(column)

    def each(self, values: Any, default: Any = 0) -> list[Any]:
        """A value for each of the user's columns, from a list or a mapping of names."""
        if isinstance(values, Mapping):
            given = {self.position(name): value for name, value in values.items()}
            return [given.get(at, default) for at in range(len(self.names))]
        if len(values) != len(self.names):
            raise InputError(f"The model has a parameter for {len(values)} columns, but there are {len(self.names)}.")
        return np.asarray(values).tolist()

    def mask(self, chosen: Any) -> np.ndarray:
        if isinstance(chosen, str):  # from_dtype
            return self.is_category
        if np.asarray(chosen).dtype == bool:
            return np.array(self.each(chosen))
        return np.isin(np.arange(len(self.names)), [self.position(column) for column in chosen])


def _values(values: Any, columns: Columns) -> Any:
    each = columns.each(values)
    return [each[source] for source in columns.sources]


def _directions(directions: Any, columns: Columns) -> Any:
    if isinstance(directions, str):
        directions = _from_text(directions)
    if not isinstance(directions, Mapping):  # XGBoost leaves free the columns past the end
        directions = [*directions, *[0] * (len(columns.names) - len(directions))]
    followed = tuple(_values(directions, columns))
    copies = np.bincount(columns.sources)
    for source, direction in zip(columns.sources, followed, strict=True):
        if direction and copies[source] > 1:
            name = columns.names[source]
            raise InputError(f"The model has a monotonic constraint on {name!r}, which holds text and has no order.")
    return followed


def _sets(sets: Any, columns: Columns) -> Any:
    if isinstance(sets, str) and sets.isidentifier():
        return sets  # such as pairwise
    sets = _from_text(sets) if isinstance(sets, str) else sets
    return [np.flatnonzero(columns.mask(list(chosen))[columns.sources]).tolist() for chosen in sets]


def _chosen(chosen: Any, columns: Columns) -> Any:
    followed = columns.mask(chosen)[columns.sources]
    return followed if followed.any() else None


def _from_text(text: str) -> Any:
    """XGBoost also takes its constraints written out, as in (1,0,-1)."""
    return json.loads(text.replace("(", "[").replace(")", "]").replace(",]", "]"))


_FOLLOWERS: frozendict[str, Callable[[Any, Columns], Any]] = frozendict(
    categorical_features=_chosen,
    feature_types=_values,
    feature_weights=_values,
    interaction_constraints=_sets,
    interaction_cst=_sets,
    monotone_constraints=_directions,
    monotonic_cst=_directions,
)


def feeds_lightgbm(estimator: Any) -> bool:
    """Whether only LightGBM learns from the table, with no step before it."""
    inner = wrapped_by(estimator)
    return all(map(feeds_lightgbm, inner)) if inner else is_lightgbm(estimator)


def native_categories(estimator: Any, columns: Columns) -> np.ndarray:
    """Which columns the model treats as categories itself, and so is to get as codes rather than one-hot."""
    if feeds_lightgbm(estimator):
        return columns.is_category | columns.is_text
    learners = [part for part in _given_our_columns(estimator) if not wrapped_by(part)]
    is_rescaled = any(isinstance(part, OneToOneFeatureMixin) for part in parts_of(estimator))
    masks = [_categories_of(part, columns) for part in learners]
    return np.all(masks, axis=0) if masks and not is_rescaled else np.zeros(len(columns.names), dtype=bool)


def heeds_columns(estimator: Any) -> bool:
    """Whether the preparation of a table has anything to tell it."""
    return any(is_booster(part) or _column_parameters(part) or grids_of(part) for part in parts_of(estimator))


def follow_columns(estimator: Any, columns: Columns) -> None:
    """Rewrites the estimator's parameters for the prepared columns, or refuses where that cannot be done.

    `columns.is_category` marks those that were kept as codes.
    """
    if feeds_lightgbm(estimator):
        return  # its columns stay where they are
    reached, is_encoded = list(_given_our_columns(estimator)), np.bincount(columns.sources) > 1
    has_moved = not np.array_equal(columns.sources, np.arange(len(columns.names)))
    for part in parts_of(estimator):
        given = _column_parameters(part)
        lost = [name for grid in grids_of(part) for key in grid if (name := key.rpartition("__")[2]) in _FOLLOWERS]
        if any(part is other for other in reached) and not (_categories_of(part, columns) & is_encoded).any():
            if is_xgboost(part) and columns.is_category.any():
                given.setdefault("feature_types", np.where(columns.is_category, "c", "q"))
            if given:
                part.set_params(**{name: _FOLLOWERS[name](value, columns) for name, value in given.items()})
        else:
            lost += [name for name, value in given.items() if not (isinstance(value, str) and value.isidentifier())]
        if lost and has_moved:
            raise InputError(
                f"Encoding the text columns moves the others, and {lost[0]} of {type(part).__name__} cannot follow "
                "them; encode them in a Pipeline of your own."
            )


def _column_parameters(part: Any) -> dict[str, Any]:
    return {name: value for name, value in params_of(part).items() if name in _FOLLOWERS and value is not None}


def _categories_of(part: Any, columns: Columns) -> np.ndarray:
    given = _column_parameters(part)
    if "feature_types" in given:
        return np.array(columns.each(given["feature_types"])) == "c"
    if is_xgboost(part) and part.enable_categorical:
        return columns.is_category
    return columns.mask(given.get("categorical_features", []))


def _given_our_columns(estimator: Any) -> Iterator[Any]:
    """The parts that learn from the table's columns in the table's order."""
    for step in steps_of(estimator):
        if not (isinstance(step, OneToOneFeatureMixin) or is_sampler(step)):
            yield step
            for inner in wrapped_by(step):
                yield from _given_our_columns(inner)
            return
