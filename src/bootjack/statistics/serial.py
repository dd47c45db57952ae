"""Series whose neighbours are alike: the error of their mean, and a sign that a table is one."""

import numpy as np

from bootjack.statistics.intervals import StandardError

_FEWEST_BATCHES, _FEW_BATCHES, _MOST_BATCHES = 3, 5, 30
_SHORTEST_BLOCK, _LONGEST_BLOCK, _FEW_BLOCKS, _TERMS = 16, 40, 10, 3


def batch_count(times: int, horizon: int) -> int:
    """Long batches, and so few, are nearly independent. Each is at least twice the horizon. 0 if too few would be."""
    count = min(int(np.clip(np.sqrt(times) / 2.5, _FEW_BATCHES, _MOST_BATCHES)), times // max(1, 2 * horizon))
    return count if count >= _FEWEST_BATCHES else 0


def stretches(times: np.ndarray, count: int, distinct: np.ndarray) -> np.ndarray:
    """For each row, one of `count` runs of consecutive times. The sorted `distinct` ones are shared out evenly."""
    return np.searchsorted([own[0] for own in np.array_split(distinct, count)[1:]], times, side="right")


def batch_means_error(added: np.ndarray) -> StandardError:
    """From what each batch adds to the estimate. For a difference, this is Diebold and Mariano's test on batches."""
    return StandardError(float(np.sqrt(len(added) * added.var(ddof=1))), len(added) - 1)


def detrended(values: np.ndarray, blocks: int) -> np.ndarray:
    """As blocks of consecutive rows, each less its own parabola. A few rows at the end are left over."""
    length = len(values) // blocks
    cut = values[: blocks * length].reshape(blocks, length, -1)
    curves = np.linalg.qr(np.vander(np.linspace(-1, 1, length), _TERMS))[0]
    return cut - curves @ (curves.T @ cut)


def is_serially_correlated(series: np.ndarray, least: float) -> bool:
    """Whether neighbours share a variance of `least` or more, all along the series, at any of several scales.

    A trend is taken out of each short block, and a step disturbs only one block, so neither counts.
    """
    width = 1
    while (bins := len(series) // width) >= _SHORTEST_BLOCK * (5 if width == 1 else _FEW_BLOCKS):
        means = series[: bins * width].reshape(-1, width).mean(axis=1)
        rest = detrended(means, max(bins // _LONGEST_BLOCK, min(_FEW_BLOCKS, bins // _SHORTEST_BLOCK)))[..., 0]
        # Detrending makes neighbours differ, by about this much.
        bias = (_TERMS - 0.3) / rest.shape[1] * rest.var(axis=1)
        shared = (rest[:, 1:] * rest[:, :-1]).mean(axis=1) + bias
        is_beyond_chance = shared.mean() * np.sqrt(rest.size) > 3.5 * rest.var()
        if is_beyond_chance and shared.mean() > least and np.quantile(shared, 0.25, method="lower") > 0.6 * least:
            return True
        width *= 2
    return False
