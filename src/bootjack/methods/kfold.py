"""One pass of cross-validation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.methods.cross_validation import FOLDS, CrossValidation


class KFold(CrossValidation):
    name, option, default = "kfold", "folds", FOLDS
    is_one_pass = stratifies = True
    scheme = "{count}-fold cross-validation over the {units}"

    def planned(self, asked: int | None) -> Self:
        if asked and asked > self.units:
            raise InputError(f"{self.size} cannot be cut into {asked} folds.")
        return replace(self, count=asked or self.default_folds)

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        return self.shuffled_folds(self.count, seed)
