"""Independent random streams that depend on the study's seed and the resample's number alone."""

import numpy as np

_ROWS, _MODEL, _HALVES = 1, 2, 3


def row_generator(seed: int, k: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_ROWS, k)))


def halves_generator(seed: int, pair: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_HALVES, pair)))


def model_seed(seed: int, k: int) -> int:
    # 30 bits leave room to count upwards for nested estimators and still fit a C int.
    return int(np.random.SeedSequence(seed, spawn_key=(_MODEL, k)).generate_state(1)[0]) >> 2
