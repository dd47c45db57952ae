"""Matching the classes of a model that is already fitted with a table's labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bootjack.errors import InputError, listing
from bootjack.notes import Note
from bootjack.options import option
from bootjack.targets.target import Target

_BOOLEANS = frozendict(true="1", false="0")


def label_key(label: Any) -> str:
    """The same for 1, 1.0, "1" and True, and whatever the case."""
    text = str(label).strip().casefold().removesuffix(".").removesuffix(".0")
    return _BOOLEANS.get(text, text)


def positions_in(labels: Sequence[Any], known: Sequence[Any]) -> list[int | None]:
    by_key = {label_key(label): at for at, label in enumerate(known)}
    exact = {str(label): at for at, label in enumerate(known)}
    return [exact.get(str(label), by_key.get(label_key(label))) for label in labels]


def absent_classes(present: Sequence[Any], classes: Sequence[Any]) -> list[Any]:
    """Those of a model's `classes` that the table lacks, if the table's labels are among them."""
    if None in (found := positions_in(present, classes)):
        return []
    absent = [label for at, label in enumerate(classes) if at not in found]
    return list(map(str, absent)) if isinstance(present[0], str) else absent


def class_positions(classes: np.ndarray, target: Target, model: str) -> tuple[np.ndarray, list[Note]]:
    """Where each of the model's sorted `classes` stands among the target's."""
    labels = target.classes.tolist()
    if len(set(found := positions_in(classes.tolist(), labels)) - {None}) == len(classes) == len(labels):
        return np.array(found), []
    if len(classes) != len(labels) or classes.tolist() != list(range(len(classes))):
        raise InputError(
            f"{model} predicts the classes {listing(classes)}, but the target holds {listing(labels)}; "
            "spell them alike, with at least one row of each if the model has only numbers for them."
        )
    order = np.arange(len(labels))[:: -1 if target.positive == 0 else 1]
    taken = listing(f"{number} is {labels[at]}" for number, at in enumerate(order))
    rule = "in the labels' sorted order" if target.positive != 0 else "as the positive class is class 1"
    message = f"The model has only numbers for its classes, so {taken}, {rule}."
    message += f" If class 1 was the other, name it with {option('positive')}." * (target.positive == 1)
    return order, [Note(code="class-numbers", message=message)]
