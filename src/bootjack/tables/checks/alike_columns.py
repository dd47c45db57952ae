"""Columns that say much the same, and so share their importance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bootjack.errors import listing
from bootjack.notes import Note
from bootjack.tables.checks.sample import as_codes, as_matrix, some_rows

_ALIKE, _FEWEST_ROWS, _MOST_ROWS, _LEVELS = 0.7, 30, 2000, 5


def shared_credit(X: Any) -> list[Note]:
    """By rank correlation. Of text, each of the commonest labels counts as a column."""
    if X.shape[0] < _FEWEST_ROWS:
        return []
    frame = pd.DataFrame(X, copy=False) if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False).add_prefix("x")
    matrix, parts, sources = as_matrix(frame, rows := some_rows(len(frame), _MOST_ROWS)), [], []
    for at, dtype in enumerate(frame.dtypes):
        own = [np.nan_to_num(matrix[:, at], nan=-np.inf)]
        if dtype.kind not in "biufmM":
            codes = as_codes(frame.iloc[rows, at]) + 1
            common = [code for code in np.argsort(-np.bincount(codes))[:_LEVELS] if (codes == code).mean() > 0.05]
            own = [1.0 * (codes == code) for code in common]
        parts += own
        sources += [at] * len(own)
    if len(parts) < 2:
        return []
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = np.abs(np.corrcoef(rankdata(parts, axis=1)))
    pairs: dict[str, float] = {}
    for a, b in sorted(np.argwhere(alike >= _ALIKE).tolist(), key=lambda pair: -alike[*pair]):
        if sources[a] < sources[b]:
            pairs.setdefault(f"{frame.columns[sources[a]]} and {frame.columns[sources[b]]}", alike[a, b])
    told = listing((f"{names} ({size:.2f})" for names, size in pairs.items()), 5)
    message = f"Correlated columns share their credit, so each can look less important than it is: {told}."
    return [Note(code="shared-credit", message=message)] if pairs else []
