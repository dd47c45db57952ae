"""One resample, held as its difference from the whole table."""

from dataclasses import dataclass

import numpy as np

from bootjack.digest import digest


@dataclass(frozen=True)
class Resample:
    """Every row is trained on once, except those listed here. A jackknife resample is thus one number."""

    rows: int
    held_out: np.ndarray
    repeated: np.ndarray  # a row appears once for each copy after its first

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> "Resample":
        positions = np.arange(len(counts), dtype=np.int32)
        return cls(len(counts), positions[counts == 0], np.repeat(positions, np.maximum(counts - 1, 0)))

    def counts(self) -> np.ndarray:
        counts = np.bincount(self.repeated, minlength=self.rows) + 1
        counts[self.held_out] = 0
        return counts

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Train and test positions, each in table order."""
        return np.repeat(np.arange(self.rows), self.counts()), self.held_out.astype(np.intp)

    def fingerprint(self) -> str:
        return digest(self.rows, self.held_out, self.repeated)
