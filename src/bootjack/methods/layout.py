"""What the user's own splits are like, which settles whether they support an interval, and which."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from bootjack.digest import digest
from bootjack.errors import InputError
from bootjack.resampling.resample import Split

_FELT_SHARE = 0.01


class Layout(BaseModel, frozen=True):
    # rows: one is tested at a time. periods: each split tests later rows than it, or any before it, has used.
    kind: Literal["sets", "rows", "periods"]
    source: str
    digest: str
    test_units: float  # in a typical test set
    repeats_rows: bool  # within a training set
    parted: Literal["groups", "copies"] | None = None  # what some split has on both of its sides
    joins_copies: bool = False  # no split parts them, and there are no groups, so they are the units
    leaves_one_out: bool = False  # each test set is one group


def layout_of(
    splits: Sequence[Split], source: str, groups: np.ndarray | None, copies: np.ndarray | None, times: np.ndarray | None
) -> Layout:
    """`copies` has one label for equal rows."""
    rows = splits[0].rows
    order = np.arange(rows) if times is None else times
    is_forward, last_tested = True, -1
    ties = {name: labels for name, labels in [("groups", groups), ("copies", copies)] if labels is not None}
    leaked = dict.fromkeys(["groups", "copies"], 0)  # tests of a row that has one of its own in training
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
            for name, labels in ties.items():
                leaked[name] += int(np.isin(labels[test], labels[train]).sum())
    is_felt = leaked["copies"] >= _FELT_SHARE * sum(len(split.held_out) for split in splits)
    # With times, the later rows of a known subject are what is to be predicted.
    parted: Any = None if times is not None else "groups" if leaked["groups"] else "copies" if is_felt else None
    units = copies if (joins_copies := copies is not None and groups is None and not leaked["copies"]) else groups
    sizes = [len(s.held_out) if units is None else len(np.unique(units[s.held_out])) for s in splits]
    is_of_rows = all(len(split.held_out) == 1 for split in splits)
    return Layout(
        kind="periods" if is_forward or times is not None else "rows" if is_of_rows else "sets",
        source=source,
        digest=digest([split.fingerprint() for split in splits]),
        test_units=float(np.mean(sizes)),
        repeats_rows=any(len(split.repeated) for split in splits),
        parted=parted,
        joins_copies=joins_copies,
        leaves_one_out=groups is not None and max(sizes) == 1 and not leaked["groups"] and not is_of_rows,
    )
