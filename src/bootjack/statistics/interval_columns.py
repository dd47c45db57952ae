"""The columns of a table of predictions with their errors."""

import numpy as np

from bootjack.statistics.prediction_errors import PredictionErrors


def reported_outputs(classes: np.ndarray | None, positive: int | None) -> list[int]:
    """A number has one output. Of two classes only the positive one is reported, and of more, all."""
    if classes is None or len(classes) < 2:
        return [0]
    return [int(positive or 0)] if len(classes) == 2 else list(range(len(classes)))


def interval_columns(
    errors: PredictionErrors, members: np.ndarray, outputs: list[int], classes: np.ndarray | None
) -> dict[str, np.ndarray]:
    """`members` is (members, rows, outputs). With several outputs, each row has a line for each class."""
    if len(outputs) == 1 or classes is None:
        return errors.describe(members[:, :, outputs[0]])
    return {"class": np.tile(classes, members.shape[1]), **errors.describe(members.reshape(len(members), -1))}
