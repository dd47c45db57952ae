"""Looking inside a composite estimator, and settling its threads and seeds."""

from collections.abc import Iterator
from typing import Any

from sklearn.frozen import FrozenEstimator


def parts_of(value: Any) -> Iterator[Any]:
    """Every estimator and splitter in `value`, itself first. Candidates in a parameter grid count."""
    if isinstance(value, type | FrozenEstimator):
        return
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from parts_of(item)
    elif hasattr(value, "get_params"):
        yield value
        yield from parts_of(value.get_params(deep=False))
    elif hasattr(value, "get_n_splits"):
        yield value


def library_of(part: Any) -> str:
    return type(part).__module__.partition(".")[0]


def is_forest(part: Any) -> bool:
    """Whether it is scikit-learn's random forest or extra trees, and not a subclass."""
    return library_of(part) == "sklearn" and type(part).__name__.startswith(("RandomForest", "ExtraTrees"))


def is_xgboost(part: Any) -> bool:
    # Not isinstance: other models should not pay for importing XGBoost.
    return hasattr(part, "get_xgb_params")


def use_one_thread(estimator: Any) -> None:
    """Fits run side by side instead, and a threaded forest would sum its trees in varying order."""
    for part in parts_of(estimator):
        params = part.get_params(deep=False) if hasattr(part, "get_params") else {}
        for name in {"n_jobs", "nthread"} & params.keys():
            # None already means one in scikit-learn, where some estimators warn about any other value.
            is_sklearns = any(
                base.__module__.startswith("sklearn") and "fit" in vars(base) for base in type(part).__mro__
            )
            part.set_params(**{name: None if is_sklearns else 1})


def unseeded_parts(estimator: Any) -> list[Any]:
    """The parts whose random_state is None."""
    unseeded = {
        id(part): part
        for part in parts_of(estimator)
        if getattr(part, "random_state", 0) is None and not (is_xgboost(part) and "seed" in part.get_params())
    }
    return list(unseeded.values())
