"""What the user's own splits are like, which settles whether they support an interval, and which."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from bootjack.digest import digest
from bootjack.errors import InputError
from bootjack.resampling.resample import Split


class Layout(BaseModel, frozen=True):
    # rows: one is tested at a time. periods: each split tests later rows than it, or any before it, has used.
    kind: Literal["sets", "rows", "periods"]
    source: str
    digest: str
    test_units: float  # in a typical test set
    repeats_rows: bool  # within a training set
    parted: Literal["groups", "copies"] | None = None  # what some split has on both of its sides
    leaves_one_out: bool = False  # each test set is one group


def layout_of(
    splits: Sequence[Split], source: str, groups: np.ndarray | None, copies: np.ndarray | None, times: np.ndarray | None
) -> Layout:
    """`copies` are the groups, joined wherever they have equal rows."""
    rows = splits[0].rows
    order = np.arange(rows) if times is None else times
    is_forward, last_tested = True, -1
    ties = {name: labels for name, labels in [("groups", groups), ("copies", copies)] if labels is not None}
    parted = set()
    for k, split in enumerate(splits):
        test = split.held_out
        if is_forward or times is not None or ties:
            train = np.flatnonzero(split.counts())
            if (looks_ahead := order[train].max() >= order[test].min()) and times is not None:
                raise InputError(
                    f"Split {k} trains on rows that are no earlier than those it tests; leave out the time."
                )
            is_forward &= not looks_ahead and order[test].min() > last_tested
            last_tested = order[test].max()
            parted |= {name for name, labels in ties.items() if np.isin(labels[test], labels[train]).any()}
    if times is not None:
        parted.clear()  # the later rows of a known subject are then what is to be predicted
    units = copies if copies is not None and "copies" not in parted else groups
    sizes = [len(s.held_out) if units is None else len(np.unique(units[s.held_out])) for s in splits]
    is_of_rows = all(len(split.held_out) == 1 for split in splits)
    return Layout(
        kind="periods" if is_forward or times is not None else "rows" if is_of_rows else "sets",
        source=source,
        digest=digest([split.fingerprint() for split in splits]),
        test_units=float(np.mean(sizes)),
        repeats_rows=any(len(split.repeated) for split in splits),
        parted=max(parted, default=None),  # type: ignore[type-var]
        leaves_one_out=groups is not None and max(sizes) == 1 and not parted and not is_of_rows,
    )
