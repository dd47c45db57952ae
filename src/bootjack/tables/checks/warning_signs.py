"""What is worth telling about a table, though no action is clearly right."""

from collections.abc import Iterator

import numpy as np

from bootjack.errors import listing
from bootjack.notes import Note
from bootjack.statistics.likeness import neighbour_error
from bootjack.tables.checks.sample import as_matrix, is_tabular, some_rows
from bootjack.tables.dataset import Dataset

_RARE_ROWS, _RARE_SHARE = 10, 0.01
_MOST_CELLS, _FEWEST_ROWS, _GIVES_AWAY = 400_000, 30, 0.02


def warning_signs(dataset: Dataset) -> Iterator[Note]:
    target = dataset.target
    counts = target.class_sizes(np.arange(dataset.rows))
    if rare := [k for k in np.argsort(counts) if counts[k] < max(_RARE_ROWS, _RARE_SHARE * dataset.rows)]:
        told = listing(f"{target.classes[k]} ({counts[k]:,})" for k in rare)
        message = f"Few rows have the class {told}, so accuracy says little about how it is predicted."
        yield Note(code="rare-class", message=message)
    if names := _giveaways(dataset):
        message = f"{listing(map(repr, names), 4)} gives the target away; drop it unless it is known beforehand."
        yield Note(code="target-leak", message=message)


def _giveaways(dataset: Dataset) -> list[str]:
    if not is_tabular(dataset.X) or dataset.rows < _FEWEST_ROWS:
        return []
    truth, is_class = dataset.target.truth, dataset.target.kind == "classification"
    rows = some_rows(dataset.rows, int(np.clip(_MOST_CELLS // dataset.X.shape[1], 200, 5000)))
    outcome = truth[rows] if is_class else np.unique(truth[rows], return_inverse=True)[1]
    counts = np.unique(outcome, return_counts=True)[1]
    if len(rows) - counts.max() < 10 + len(counts) * is_class:
        return []  # so few rows stand out that some column would set them apart by chance
    errors = neighbour_error(as_matrix(dataset.X, rows), outcome, is_class)
    return [name for name, error in zip(dataset.features, errors, strict=True) if error < _GIVES_AWAY]
