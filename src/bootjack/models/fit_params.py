"""The keywords that go to a model's `fit`. As in scikit-learn, one with a value for each row is sliced."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from bootjack.models.parts import is_search
from bootjack.models.preparation import take_rows


@dataclass(frozen=True)
class FitParams:
    by_row: Mapping[str, Any]
    others: Mapping[str, Any]

    @classmethod
    def of(cls, given: Mapping[str, Any], rows: int) -> FitParams:
        by_row = {name: _sliceable(value) for name, value in given.items() if _has_rows(name, value, rows)}
        return cls(by_row, {name: value for name, value in given.items() if name not in by_row})

    def of_rows(self, rows: np.ndarray) -> FitParams:
        return FitParams({name: take_rows(value, rows) for name, value in self.by_row.items()}, self.others)

    def keywords(self) -> dict[str, Any]:
        """A callback remembers what it has seen, so each fit gets its own."""
        return {**self.by_row, **copy.deepcopy(dict(self.others))}

    def for_step(self, step: Any, estimator: Any) -> dict[str, Any]:
        """Those that the estimator, which may be a Pipeline, would hand to this step."""
        if step is not estimator and sklearn.get_config()["enable_metadata_routing"]:
            wanted = get_routing_for_object(step).consumes("fit", list(keywords := self.keywords()))
            return {name: keywords[name] for name in wanted}
        prefix = _prefix(step, estimator) or ""
        return {name.removeprefix(prefix): value for name, value in self.keywords().items() if name.startswith(prefix)}


NONE = FitParams({}, {})


def takes_at_fit(estimator: Any, name: str) -> bool:
    if sklearn.get_config()["enable_metadata_routing"] and get_routing_for_object(estimator).consumes("fit", [name]):
        return True
    if isinstance(estimator, Pipeline):
        step, _, rest = name.partition("__")
        return hasattr(own := estimator.named_steps.get(step), "fit") and takes_at_fit(own, rest)
    if is_search(estimator):
        return takes_at_fit(estimator.estimator, name)
    accepted = [*inspect.signature(estimator.fit).parameters.values()][2:]
    return any(own.name == name or (own.kind is own.VAR_KEYWORD and name == "sample_weight") for own in accepted)


def validation_sets(given: Mapping[str, Any]) -> list[Any]:
    """The tables that a booster is told to watch."""
    found = []
    for name, value in given.items():
        match name.rpartition("__")[2], value:
            case "eval_set", [*pairs]:
                found += [pair[0] for pair in pairs] if isinstance(pairs[0], list | tuple) else pairs[:1]
            case (("eval_X" | "X_val"), tables) if tables is not None:
                found += tables if isinstance(tables, tuple) else [tables]
    return found


def _prefix(step: Any, estimator: Any) -> str | None:
    if step is estimator:
        return ""
    for name, inner in estimator.steps if isinstance(estimator, Pipeline) else []:
        if (rest := _prefix(step, inner)) is not None:
            return f"{name}__{rest}"
    return None


def _has_rows(name: str, value: Any, rows: int) -> bool:
    if isinstance(value, str | Mapping) or validation_sets({name: value}):
        return False
    return (getattr(value, "shape", None) or [len(value) if isinstance(value, list | tuple) else None])[0] == rows


def _sliceable(value: Any) -> Any:
    return value.tocsr() if sparse.issparse(value) else value if hasattr(value, "iloc") else np.asarray(value)
