"""Average precision over whole passes through the table. A mean over test sets is too high by several errors."""

from collections.abc import Iterable, Iterator

import numpy as np

from bootjack.predictions import Predictions, Target
from bootjack.statistics.metrics import class_scores, ranked_classes
from bootjack.statistics.ranking import precision_by_row


def pooled_precision(fits: Iterable[Predictions], target: Target, rows: int) -> tuple[float, np.ndarray, np.ndarray]:
    """The estimate, and what each row and each test set adds to it.

    A pass is a run of test sets that add up to `rows` predictions.
    """
    influence = np.zeros(len(target.truth))
    total, value, by_set = 0.0, 0.0, []
    for tests in _passes(fits, rows):
        own, effects = _precision_of(tests, target)
        share = len(effects) / rows if np.isfinite(own) else 0.0
        total, value = total + share, value + share * np.nan_to_num(own)
        ends = np.cumsum([len(held.rows) for held in tests])[:-1]
        for held, part in zip(tests, np.split(share * effects, ends), strict=True):
            influence[held.rows] += part
            by_set.append(part.sum())
    return value / total if total else np.nan, influence / (total or 1), np.array(by_set) / (total or 1)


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


def _precision_of(tests: list[Predictions], target: Target) -> tuple[float, np.ndarray]:
    rows = np.concatenate([held.rows for held in tests])
    values, effects = [], np.zeros(len(rows))
    for position in ranked_classes(target):
        scores = [class_scores(held, position) for held in tests]
        # A no-skill model's constant is highest where the test set has fewest positives; that is no ordering.
        is_constant = len(tests) < len(rows) and all((own == own[:1]).all() for own in scores)
        joined = np.zeros(len(rows)) if is_constant else np.concatenate(scores)
        value, by_row = precision_by_row(target.truth[rows] == position, joined, target.weights_of(rows))
        values.append(value)
        effects += by_row
    return float(np.mean(values)), effects / len(values)
