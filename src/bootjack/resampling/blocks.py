"""Blocks of an ensemble's members: the units in which they are fitted, stored and rerun."""

from dataclasses import dataclass

import numpy as np

from bootjack.digest import digest
from bootjack.resampling.halves import Halves
from bootjack.resampling.resample import Resample
from bootjack.resampling.schemes import draw
from bootjack.resampling.seeds import calibration_seed


@dataclass(frozen=True)
class Block:
    resamples: list[Resample]
    seeds: list[int]
    probes: np.ndarray  # the training rows that the members predict
    predicts_new: bool

    def fingerprint(self) -> str:
        return digest([resample.fingerprint() for resample in self.resamples], self.seeds, self.probes)


def calibration_block(halves: Halves, pair: int, size: int, seed: int, rows: int, groups: np.ndarray | None) -> Block:
    """`size` members on bootstrap resamples of the first half, then as many on the second."""
    resamples, seeds = [], []
    for side, half in enumerate([halves.first, halves.second]):
        half_seed = calibration_seed(seed, pair, side)
        numbers = None if groups is None else np.unique(groups[half], return_inverse=True)[1]
        for member, drawn in enumerate(draw("bootstrap", size, half_seed, len(half), numbers)):
            counts = np.zeros(rows, dtype=np.intp)
            counts[half] = drawn.counts()
            resamples.append(Resample.from_counts(counts))
            seeds.append(half_seed + 1000 * member)
    return Block(resamples, seeds, halves.probes, predicts_new=False)
