"""Independent random streams that depend on the study's seed and the resample's number alone."""

import numpy as np

_ROWS, _MODEL, _HALVES, _CALIBRATION, _HOLDOUT, _APPARENT, _HALF_MODEL, _FOLDS, _FOLD_MODEL, _SHAPES = range(1, 11)


def row_generator(seed: int, k: int) -> np.random.Generator:
    return _generator(seed, _ROWS, k)


def halves_generator(seed: int, pair: int) -> np.random.Generator:
    return _generator(seed, _HALVES, pair)


def holdout_generator(seed: int) -> np.random.Generator:
    return _generator(seed, _HOLDOUT)


def folds_generator(seed: int) -> np.random.Generator:
    return _generator(seed, _FOLDS)


def shapes_generator(seed: int, split: int) -> np.random.Generator:
    return _generator(seed, _SHAPES, split)


def fold_seed(seed: int, fold: int, block: int) -> int:
    return _integer(seed, _FOLD_MODEL, fold, block)


def model_seed(seed: int, k: int) -> int:
    return _integer(seed, _MODEL, k)


def apparent_seed(seed: int) -> int:
    return _integer(seed, _APPARENT)


def half_seed(seed: int, k: int) -> int:
    return _integer(seed, _HALF_MODEL, k)


def calibration_seed(seed: int, pair: int, side: int) -> int:
    return _integer(seed, _CALIBRATION, pair, side)


def _generator(seed: int, *stream: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))


def _integer(seed: int, *stream: int) -> int:
    # 30 bits leave room to count upwards for nested estimators and still fit a C int.
    return int(np.random.SeedSequence(seed, spawn_key=stream).generate_state(1)[0]) >> 2
