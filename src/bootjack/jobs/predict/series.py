"""Predicting a later period of a time series. Its training rows are resampled in stretches, as if those were groups."""

from copy import replace

import numpy as np
import pandas as pd

from bootjack.jobs.predict.study import PredictionStudy
from bootjack.notes import Note
from bootjack.options import option
from bootjack.statistics.serial import stretches
from bootjack.tables.checks.time_series import dates_in, ordering_column
from bootjack.tables.dataset import Dataset
from bootjack.tables.names import alike_names

_STRETCHES = 20  # longer ones are more nearly independent, but a level of 95% needs about so many


def time_column(
    study: PredictionStudy, dataset: Dataset, table: pd.DataFrame, new: pd.DataFrame
) -> tuple[str | None, list[Note]]:
    """The study's, or else one that shows a series. Rows from among its own dates need no allowance."""
    if (name := ordering_column(study, dataset, table)) is None:
        return study.time, []
    if study.save is None and (study.holdout is not None or _is_within(table[name], new)):
        return None, []
    message = (
        f"Rows that are close in {name!r} have similar targets, so the intervals are made for a later period; "
        f"{option('no_time')} changes that."
    )
    return name, [Note(code="time-series", message=message)]


def in_stretches(dataset: Dataset, column: pd.Series) -> Dataset:
    times = dataset.times if dataset.times is not None else pd.factorize(np.asarray(dates_in(column)), sort=True)[0]
    return replace(dataset, groups=stretches(times, min(_STRETCHES, int(times.max()) + 1), np.unique(times)))


def _is_within(column: pd.Series, new: pd.DataFrame) -> bool:
    theirs = alike_names([str(column.name)], [*new]).get(str(column.name))
    own = pd.Series(dates_in(column))
    dates = None if theirs is None else dates_in(new[theirs])
    return dates is not None and pd.Series(dates).between(own.min(), own.max()).mean() > 0.95
