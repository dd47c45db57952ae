"""The bootstrap as a scikit-learn splitter."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from bootjack.errors import InputError
from bootjack.methods.bootstrap import OutOfBag
from bootjack.resampling.groups import number_groups


class Bootstrap(BaseCrossValidator):
    """Trains on rows drawn with replacement, and tests on those never drawn.

    The splits are those of `bootjack.evaluate(method="bootstrap", seed=random_state)`. Given `groups`,
    whole groups are drawn. A draw that leaves nothing to test on is skipped.
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, n_resamples: int = 100, *, random_state: int = 0) -> None:
        for name, value, least in [("n_resamples", n_resamples, 1), ("random_state", random_state, 0)]:
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        self.n_resamples = n_resamples
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        numbers = None if groups is None else number_groups(groups, rows)
        units = rows if numbers is None else int(numbers.max()) + 1
        for resample in OutOfBag(units, self.n_resamples, numbers).resamples(self.random_state):
            if len(resample.held_out):
                yield resample.split()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits. Skipped draws can only be left out of it when X is given."""
        return self.n_resamples if X is None else sum(1 for _ in self.split(X, y, groups))
