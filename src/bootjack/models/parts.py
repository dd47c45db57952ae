"""Looking inside a composite estimator, and settling its threads and seeds."""

import inspect
from collections.abc import Iterator
from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, get_tags

from bootjack.models.lightgbm import given_as, is_lightgbm, settle

FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
# Whatever these are, an ensemble predicts the mean of what its members make of the same array.
_PLAIN_PARAMETERS = frozenset(
    "bootstrap ccp_alpha class_weight criterion max_depth max_features max_leaf_nodes max_samples "  # noqa: SIM905
    "min_impurity_decrease min_samples_leaf min_samples_split min_weight_fraction_leaf monotonic_cst n_estimators "
    "bootstrap_features estimator n_jobs oob_score random_state verbose warm_start".split()
)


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


def steps_of(estimator: Any) -> list[Any]:
    """The steps of a Pipeline and of those within it, in order; or the estimator alone."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    return [inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in steps_of(step)]


def wrapped_by(part: Any) -> list[Any]:
    """The estimators to which a search, a calibrator or an ensemble hands its own columns."""
    params = params_of(part)
    inner = [params.get("estimator"), params.get("regressor"), *(pair[-1] for pair in params.get("estimators") or [])]
    return [estimator for estimator in inner if hasattr(estimator, "fit")]


def params_of(part: Any) -> dict[str, Any]:
    return part.get_params(deep=False) if hasattr(part, "get_params") else {}


def changed_params(part: Any) -> dict[str, Any]:
    """Those that are not at their defaults. XGBoost declares most of its defaults in a base class."""
    bases: list[Any] = [base for base in reversed(type(part).__mro__) if hasattr(base, "get_params")]
    defaults = {p.name: repr(p.default) for base in bases for p in inspect.signature(base.__init__).parameters.values()}
    return {name: value for name, value in params_of(part).items() if repr(value) != defaults.get(name)}


def grids_of(part: Any) -> list[dict[str, Any]]:
    """The candidate parameters of a search."""
    grids = params_of(part).get("param_grid") or params_of(part).get("param_distributions") or []
    return [grids] if isinstance(grids, dict) else list(grids)


def input_tags(part: Any) -> InputTags:
    try:
        return get_tags(part).input_tags
    except AttributeError:  # it does not descend from BaseEstimator
        return InputTags()


def library_of(part: Any) -> str:
    return type(part).__module__.partition(".")[0]


def is_forest(part: Any) -> bool:
    """Whether it is scikit-learn's random forest or extra trees, and not a subclass."""
    return library_of(part) == "sklearn" and type(part) in FORESTS


def is_plain_ensemble(part: Any) -> bool:
    """Whether the members of this forest or bagger may be given an array directly: any other parameter is unset."""
    return all(value is None for name, value in params_of(part).items() if name not in _PLAIN_PARAMETERS)


def is_xgboost(part: Any) -> bool:
    # Not isinstance: other models should not pay for importing XGBoost.
    return hasattr(part, "get_xgb_params")


def is_plain_xgboost(part: Any) -> bool:
    """Whether it is XGBoost's own classifier or regressor, and no subclass, forest or ranker."""
    return library_of(part) == "xgboost" and type(part).__name__ in ("XGBClassifier", "XGBRegressor")


def is_sampler(part: Any) -> bool:
    return hasattr(part, "fit_resample")


def is_search(part: Any) -> bool:
    return hasattr(part, "refit") and hasattr(part, "estimator")


def use_one_thread(estimator: Any) -> None:
    """Fits run side by side instead, and a threaded forest would sum its trees in varying order."""
    for part in parts_of(estimator):
        if is_lightgbm(part):
            settle(part)
            continue
        for name in {"n_jobs", "nthread"} & params_of(part).keys():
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
        if getattr(part, "random_state", 0) is None and not _is_seeded_by_alias(part)
    }
    return list(unseeded.values())


def is_booster(part: Any) -> bool:
    """Whether it is XGBoost's or LightGBM's. To these, a random_state of None is one fixed seed."""
    return is_xgboost(part) or is_lightgbm(part)


def _is_seeded_by_alias(part: Any) -> bool:
    return bool(given_as(part, "seed")) if is_lightgbm(part) else is_xgboost(part) and "seed" in part.get_params()
