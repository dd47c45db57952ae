"""One resample, held as its difference from the whole table."""

from dataclasses import dataclass

import numpy as np

from bootjack.digest import digest

UNUSED = -1


@dataclass(frozen=True)
class Resample:
    """Every row is trained on once, except those listed here. A jackknife resample is thus one number."""

    rows: int
    held_out: np.ndarray
    repeated: np.ndarray  # a row appears once for each copy after its first
    unused: np.ndarray  # neither trained on nor held out

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> Resample:
        """A count of UNUSED leaves the row out altogether."""
        positions = np.arange(len(counts), dtype=np.int32)
        repeated = np.repeat(positions, np.maximum(counts - 1, 0))
        return cls(len(counts), positions[counts == 0], repeated, positions[counts == UNUSED])

    def counts(self) -> np.ndarray:
        counts = np.bincount(self.repeated, minlength=self.rows) + 1
        counts[self.held_out] = counts[self.unused] = 0
        return counts

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Train and test positions, each in table order."""
        return np.repeat(np.arange(self.rows), self.counts()), self.held_out.astype(np.intp)

    def fingerprint(self) -> str:
        return digest(self.rows, self.held_out, self.repeated, self.unused)


@dataclass(frozen=True)
class Split(Resample):
    """One that the user gave. Its rows are fitted in the order given, whatever their times."""

    order: np.ndarray  # of the training rows; empty if that is the table's

    @classmethod
    def of(cls, train: np.ndarray, test: np.ndarray, rows: int) -> Split:
        counts = np.bincount(train, minlength=rows)
        counts[counts == 0] = UNUSED
        counts[test] = 0
        plain, is_in_order = Resample.from_counts(counts), (train[1:] >= train[:-1]).all()
        order = train[:0] if is_in_order else train
        return cls(rows, test.astype(np.int32), plain.repeated, plain.unused, order.astype(np.int32))

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.order.astype(np.intp), self.held_out.astype(np.intp)) if len(self.order) else super().split()

    def fingerprint(self) -> str:
        return digest(super().fingerprint(), self.order)


@dataclass(frozen=True)
class Whole:
    """Every row is tested. Unless a resample is given to train on, every row is trained on too."""

    rows: int
    drawn: Resample | None = None

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(self.rows) if self.drawn is None else self.drawn.split()[0], np.arange(self.rows)
