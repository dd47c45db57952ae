"""A fit's held-out predictions with each of the user's columns shuffled in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bootjack.models.fitting import Fitter
from bootjack.models.trained import Trained
from bootjack.resampling.resample import Resample
from bootjack.targets.predictions import Predictions, stacked

_CELLS_AT_ONCE = 2_000_000


class Shuffles(NamedTuple):
    repeats: int
    most_rows: int  # of a test set
    columns: int


def donors_of(rows: int, repeats: int, seed: int) -> np.ndarray:
    """(repeats, rows): whose value each row gets, which is never its own. Every column has the same."""
    generator, donors = np.random.default_rng(seed), np.empty((repeats, rows), dtype=np.intp)
    for own in donors:
        ring = generator.permutation(rows)
        own[ring] = np.roll(ring, 1)
    return donors


def shuffled_predictions(
    predict: Callable[[np.ndarray, Any], Predictions],
    features_of: Callable[[np.ndarray], Any],
    sources: np.ndarray,
    rows: np.ndarray,
    shuffles: Shuffles,
    seed: int,
) -> Predictions:
    """Of some of the `rows`: as they are, and then by column and repeat.

    `sources` are the user's column of each feature. One call of the model takes many shuffles, since a call
    often costs more than its rows do.
    """
    if len(rows) > shuffles.most_rows:
        rows = np.sort(np.random.default_rng(seed).choice(rows, shuffles.most_rows, replace=False))
    features, donors = features_of(rows), donors_of(len(rows), shuffles.repeats, seed)
    parts, own = [predict(rows, features)], np.tile(np.arange(len(rows)), shuffles.repeats)
    step = max(1, _CELLS_AT_ONCE // (len(own) * max(1, len(sources))))
    for start in range(0, shuffles.columns, step):
        columns = range(start, min(start + step, shuffles.columns))
        batch = _shuffled(features, own, donors.ravel(), [np.flatnonzero(sources == column) for column in columns])
        parts.append(predict(np.tile(rows, shuffles.repeats * len(columns)), batch))
    return stacked(parts)


def _shuffled(features: Any, own: np.ndarray, donors: np.ndarray, moved: list[np.ndarray]) -> Any:
    """A block of the rows `own` for each entry of `moved`, whose columns come from the `donors`."""
    every = np.tile(own, len(moved))
    batch = features.take(every, axis=0)
    for block, columns in enumerate(moved):
        place = slice(block * len(own), (block + 1) * len(own))
        if not isinstance(features, pd.DataFrame):
            batch[place, columns] = features[np.ix_(donors, columns)]
            continue
        for at in columns:
            (mixed := every.copy())[place] = donors
            batch.isetitem(at, features.iloc[:, at].array.take(mixed))
    return batch.reset_index(drop=True) if isinstance(batch, pd.DataFrame) else batch


class Shuffled(NamedTuple):
    resample: Resample
    shuffles: Shuffles


class BothPredictions(NamedTuple):
    plain: Predictions
    shuffled: Predictions

    @property
    def remarks(self) -> dict[str, list[str]]:
        return self.plain.remarks


@dataclass(frozen=True)
class ShufflingFitter:
    fitter: Fitter

    @property
    def suits_threads(self) -> bool:
        return self.fitter.suits_threads

    def __call__(self, item: Any, seed: int) -> Any:
        if not isinstance(item, Shuffled):
            return self.fitter(item, seed)

        def use(fit: Trained, test: np.ndarray) -> BothPredictions:
            shuffled = shuffled_predictions(fit.predict, fit.features, fit.sources, test, item.shuffles, seed)
            return BothPredictions(fit.predict(test), shuffled)

        return self.fitter.on(item.resample, seed, use)
