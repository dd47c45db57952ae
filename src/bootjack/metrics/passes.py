"""Metrics taken over whole passes through the table, as a mean over small test sets would be biased."""

from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np

from bootjack.metrics.metric import OfPass, Score
from bootjack.statistics.ranking import precision_by_row
from bootjack.targets.predictions import Predictions, joined
from bootjack.targets.target import Target

# Resampling a user's metric scores about this many rows, in this many replicates of each of the first passes.
_RESCORED_ROWS, _REPLICATES, _RESCORED_PASSES = 2_000_000, (50, 200), 3


def pooled_by_pass(
    of_pass: OfPass, fits: Iterable[Predictions], target: Target, rows: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The estimate, and what each row and each test set adds to it.

    A pass is a run of test sets that add up to `rows` predictions.
    """
    influence = np.zeros(len(target.truth))
    total, value, by_set = 0.0, 0.0, []
    for tests in _passes(fits, rows):
        own, effects = of_pass(tests, target)
        share = len(effects) / rows if np.isfinite(own) else 0.0
        total, value = total + share, value + share * np.nan_to_num(own)
        ends = np.cumsum([len(held.rows) for held in tests])[:-1]
        for held, part in zip(tests, np.split(share * effects, ends), strict=True):
            influence[held.rows] += part
            by_set.append(part.sum())
    return value / total if total else np.nan, influence / (total or 1), np.array(by_set) / (total or 1)


def pooled_score(
    score: Score, fits: Iterable[Predictions], target: Target, rows: int, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each pass, and its mean on draws of the rows or groups with replacement, alike for any model."""
    values: list[float] = []
    first: list[Predictions] = []
    for whole in map(joined, _passes(fits, rows)):
        if len(whole.rows) >= rows:  # part of a pass would mean something else to a sum
            values.append(score(whole, target))
            first += [whole] * (len(first) < _RESCORED_PASSES)
    labels = [held.rows if groups is None else groups[held.rows] for held in first]
    units = np.unique(np.concatenate(labels))
    units_of, generator, replicates = [np.searchsorted(units, own) for own in labels], np.random.default_rng(0), []
    for _ in range(np.clip(_RESCORED_ROWS // rows, *_REPLICATES)):
        counts = np.bincount(generator.integers(len(units), size=len(units)), minlength=len(units))
        drawn = (np.arange(len(own)).repeat(counts[own]) for own in units_of)
        replicates.append(np.mean([score(held.of_rows(at), target) for held, at in zip(first, drawn, strict=True)]))
    return np.array(values), np.array(replicates)


def resampled_sets(
    score: Score, fits: Iterable[Predictions], target: Target, rows: int, groups: np.ndarray | None
) -> tuple[int, np.ndarray]:
    """How many test sets make a pass, and draws of how far the mean of their scores may be off."""
    tests, generator, replicates = next(_passes(fits, rows)), np.random.default_rng(0), []
    scores = [score(held, target) for held in tests]
    for held, own in islice(cycle(zip(tests, scores, strict=True)), _REPLICATES[1]):
        units, unit_of = np.unique(held.rows if groups is None else groups[held.rows], return_inverse=True)
        counts = np.bincount(generator.integers(max(1, len(units)), size=len(units)), minlength=len(units))
        replicates.append(score(held.of_rows(np.arange(len(unit_of)).repeat(counts[unit_of])), target) - own)
    return len(tests), np.array(replicates) / np.sqrt(len(tests))


def _passes(fits: Iterable[Predictions], rows: int) -> Iterator[list[Predictions]]:
    tests, size = [], 0
    for held in fits:
        tests.append(held)
        size += len(held.rows)
        if size >= rows:
            yield tests
            tests, size = [], 0
    if tests:
        yield tests


def average_precision(tests: list[Predictions], target: Target) -> tuple[float, np.ndarray]:
    rows = np.concatenate([held.rows for held in tests])
    values, effects = [], np.zeros(len(rows))
    for position in target.ranked_classes:
        scores = _of_all([held.ranking(position) for held in tests])
        value, by_row = precision_by_row(target.truth[rows] == position, scores, target.weights_of(rows))
        values.append(value)
        effects += by_row
    return float(np.mean(values)), effects / len(values)


def calibration(
    logistic: Callable[..., Any], linear: Callable[..., Any], tests: list[Predictions], target: Target
) -> tuple[float, np.ndarray]:
    rows = np.concatenate([held.rows for held in tests])
    truth, weights = target.truth[rows], target.weights_of(rows)
    if target.positive is None:
        return linear(truth, _of_all([held.predicted for held in tests]), weights)
    return logistic(truth == target.positive, _of_all([held.scores(target.positive) for held in tests]), weights)


def _of_all(outputs: list[np.ndarray]) -> np.ndarray:
    """A no-skill model's constant is highest where the test set has fewest positives; that is no ordering."""
    together = np.concatenate(outputs)
    is_constant = 1 < len(outputs) < len(together) and all((own == own[:1]).all() for own in outputs)
    return np.full(len(together), together.mean()) if is_constant else together
