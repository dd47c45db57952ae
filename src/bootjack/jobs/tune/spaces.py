"""The settings to try: a grid, random draws from ranges, or a space that suits the model."""

import math
import zlib
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from bootjack.errors import InputError
from bootjack.limits import MAX_CANDIDATES
from bootjack.options import option

type Settings = dict[str, Any]

_DRAWS, _WIDE = 20, 20  # a range of positive numbers whose ends are this many times apart is drawn on a log scale
_ROUNDS = [25, 50, 100, 200, 400]
_FOREST = {"max_features": [0.15, 0.35, 0.6, 1.0], "min_samples_leaf": [1, 3, 8, 20]}
_STRENGTHS = [0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 10_000.0]
# By how the class's name starts. Every draw from the ranges is tried with each of the listed values.
_SPACES: frozendict[str, dict[str, Any]] = frozendict(
    XGB={
        "learning_rate": "0.015..0.3", "max_depth": "2..8", "min_child_weight": "0.5..20.0", "subsample": "0.6..1.0",
        "colsample_bytree": "0.5..1.0", "reg_lambda": "0.3..30.0", "n_estimators": _ROUNDS,
    },
    LGBM={
        "learning_rate": "0.01..0.2", "num_leaves": "3..63", "min_child_samples": "3..80",
        "colsample_bytree": "0.5..1.0", "reg_lambda": "0.1..30.0", "n_estimators": _ROUNDS,
    },
    HistGradientBoosting={
        "learning_rate": "0.01..0.2", "max_leaf_nodes": "3..63", "min_samples_leaf": "3..80",
        "max_features": "0.5..1.0", "l2_regularization": "0.1..30.0", "max_iter": _ROUNDS,
    },
    RandomForest=_FOREST,
    ExtraTrees=_FOREST,
    Ridge={"alpha": _STRENGTHS},
    LogisticRegression={"alpha": _STRENGTHS},
)  # fmt: skip


def settings_of(grid: Mapping[str, Any] | Sequence[Mapping[str, Any]], draws: int | None, seed: int) -> list[Settings]:
    """More draws, or another parameter's range, leave the earlier draws as they were."""
    grids = [
        {name: _parsed(name, values) for name, values in own.items()}
        for own in ([grid] if isinstance(grid, Mapping) else grid)
    ]
    has_range = any(not isinstance(values, list) for own in grids for values in own.values())
    size = math.inf if has_range else sum(math.prod(map(len, own.values())) for own in grids)
    if has_range or (draws is not None and size > max(draws, MAX_CANDIDATES)):
        drawn = [(k, grids[k % len(grids)]) for k in range(draws or _DRAWS)]
        return _distinct([{name: _draw(name, values, seed, k) for name, values in own.items()} for k, own in drawn])
    _check_count(int(size))
    every = _distinct([dict(zip(own, values, strict=True)) for own in grids for values in product(*own.values())])
    return [every[at] for at in np.sort(np.random.default_rng(seed).permutation(len(every))[:draws])]


def default_settings(estimator: Any, fixed: Mapping[str, Any], draws: int | None, seed: int) -> list[Settings]:
    """The parameters in `fixed` are left as they are."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        prefix, estimator = f"{prefix}{estimator.steps[-1][0]}__", estimator[-1]
    kind, known = type(estimator).__name__, estimator.get_params()
    space = next(
        (own for start, own in _SPACES.items() if kind in (start, f"{start}Classifier", f"{start}Regressor")), {}
    )
    if kind == "LogisticRegression" and "alpha" not in known:  # before scikit-learn 1.10
        space = {"C": [float(f"{1 / strength:.1g}") for strength in _STRENGTHS]}
    if not (space := {prefix + name: own for name, own in space.items() if prefix + name not in fixed}):
        raise InputError(f"There is no default space left for {kind}; give the values to try with {option('grid')}.")
    ranges = {name: own for name, own in space.items() if isinstance(own, str)}
    listed = settings_of(
        {name: own for name, own in space.items() if name not in ranges}, None if ranges else draws, seed
    )
    drawn = settings_of(ranges, draws, seed)
    _check_count(len(drawn) * len(listed))
    return [first | second for first, second in product(drawn, listed)]


def _parsed(name: str, values: Any) -> Any:
    """A list, a distribution, or the two ends of a range."""
    if isinstance(values, list) and not values:
        raise InputError(f"The grid has no value for {name}.")
    if not isinstance(values, str):
        return values
    try:
        low, high = (int(end) if end.strip().lstrip("-").isdecimal() else float(end) for end in values.split(".."))
    except ValueError:
        low = high = 0
    if not -math.inf < low < high < math.inf:
        raise InputError(f"Write the range of {name} as LOW..HIGH, such as 0.01..0.3, not {values!r}.")
    return low, high


def _draw(name: str, values: Any, seed: int, k: int) -> Any:
    generator = np.random.default_rng([seed, k, zlib.crc32(name.encode())])
    if isinstance(values, list):
        return values[generator.integers(len(values))]
    if not isinstance(values, tuple):
        value = np.asarray(values.rvs(random_state=generator)).item()
    else:
        (low, high), share = values, generator.random()
        is_whole = isinstance(low, int) and isinstance(high, int)
        value = (
            low * ((high + is_whole) / low) ** share
            if 0 < _WIDE * low <= high * (1 + 1e-9)
            else low + (high + is_whole - low) * share
        )
        if is_whole:
            return min(high, math.floor(value))
        return min(float(high), max(float(low), float(f"{value:.3g}"))) if high - low > abs(high) / 20 else value
    return value


def _distinct(settings: list[Settings]) -> list[Settings]:
    """Objects may print alike and differ, so only plain values are compared."""
    return list({repr(sorted(own.items())) if is_plain(own) else at: own for at, own in enumerate(settings)}.values())


def is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(is_plain, value.items() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str)


def _check_count(count: int) -> None:
    if count > MAX_CANDIDATES:
        raise InputError(
            f"That is {count:,} candidates, and the limit is {MAX_CANDIDATES:,}; try some with {option('draws')}."
        )
