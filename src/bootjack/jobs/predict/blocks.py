"""Blocks of an ensemble's members: the units in which they are fitted, stored and rerun."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bootjack.ensembles.bagging import Remarks, Trees, WholeModels
from bootjack.ensembles.calibration import Pair
from bootjack.models.parts import is_forest
from bootjack.models.resolve import Model
from bootjack.resampling.resample import Resample
from bootjack.targets.target import Target


@dataclass(frozen=True)
class Block:
    resamples: list[Resample]
    seeds: list[int]
    training_rows: np.ndarray  # those that the members predict, besides the new rows


@dataclass(frozen=True)
class MemberPredictions:
    training_rows: np.ndarray
    values: np.ndarray  # (members, rows, outputs): those training rows, then any new rows
    remarks: Remarks


class BlockFitter:
    """Fits a block of members, or one of the pairs that calibrate `auto`."""

    def __init__(
        self, model: Model, X: pd.DataFrame, target: Target, new: pd.DataFrame, groups: np.ndarray | None
    ) -> None:
        self._rows, self._new_rows = np.arange(len(X)), np.arange(len(X), len(X) + len(new))
        self.outputs = len(target.ranked_classes) or 1  # of two classes, only the second
        self.of_trees = is_forest(model.estimator)
        both = pd.concat([X, new], ignore_index=True)
        self.bagger = (Trees if self.of_trees else WholeModels)(model, both, target, groups)
        self.estimator, self.suits_threads = self.bagger.estimator, self.bagger.suits_threads

    def __call__(self, block: Block | Pair, seed: int) -> MemberPredictions:
        remarks: Remarks = {}
        if not isinstance(block, Block):
            values = np.concatenate([self.bagger.fit_half(half, remarks) for half in block])
            return MemberPredictions(block[0].held_out, values[:, :, -self.outputs :], remarks)
        draws = zip((resample.counts() for resample in block.resamples), block.seeds, strict=True)
        members = self.bagger.fit(self._rows, draws, np.append(block.training_rows, self._new_rows), remarks)
        return MemberPredictions(block.training_rows, np.array([m[:, -self.outputs :] for m in members]), remarks)
