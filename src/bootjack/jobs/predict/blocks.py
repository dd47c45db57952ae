"""Blocks of an ensemble's members: the units in which they are fitted, stored and rerun."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bootjack.ensembles.bagging import Remarks, Trees, WholeModels
from bootjack.ensembles.packing import Packed, packed_models
from bootjack.ensembles.subsets import Subset
from bootjack.models.parts import is_forest
from bootjack.models.resolve import Model
from bootjack.resampling.resample import Resample
from bootjack.targets.target import Target


@dataclass(frozen=True)
class Block:
    resamples: list[Resample]
    seeds: list[int]
    training_rows: np.ndarray  # those that the members predict, besides the new rows
    to_keep: bool


@dataclass(frozen=True)
class MemberPredictions:
    training_rows: np.ndarray
    values: np.ndarray  # (members, rows, outputs): those training rows, then any new rows
    remarks: Remarks
    kept: Packed | None = None  # the members themselves


class BlockFitter:
    """Fits a block of members, or small ensembles on subsets that share their held-out rows."""

    def __init__(
        self, model: Model, X: pd.DataFrame, target: Target, new: pd.DataFrame, groups: np.ndarray | None
    ) -> None:
        self._rows, self._new_rows = np.arange(len(X)), np.arange(len(X), len(X) + len(new))
        self.outputs = len(target.ranked_classes) or 1  # of two classes, only the second
        self.of_trees = is_forest(model.estimator)
        both = pd.concat([X, new], ignore_index=True) if len(new) else X
        self.bagger = (Trees if self.of_trees else WholeModels)(model, both, target, groups)
        self.estimator, self.suits_threads = self.bagger.estimator, self.bagger.suits_threads

    def __call__(self, block: Block | tuple[Subset, ...], seed: int) -> MemberPredictions:
        remarks: Remarks = {}
        if not isinstance(block, Block):
            values = np.concatenate([self.bagger.fit_subset(subset, remarks) for subset in block])
            return MemberPredictions(block[0].held_out, values[:, :, -self.outputs :], remarks)
        draws = zip((resample.counts() for resample in block.resamples), block.seeds, strict=True)
        test, kept = np.append(block.training_rows, self._new_rows), list[Any]() if block.to_keep else None
        values = np.array([own[:, -self.outputs :] for own in self.bagger.fit(self._rows, draws, test, remarks, kept)])
        return MemberPredictions(block.training_rows, values, remarks, packed_models(kept) if kept else None)
