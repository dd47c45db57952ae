"""Each row's target, weight, group and time: with a run's predictions, all that any later score or plot needs."""

import numpy as np
import pandas as pd
import pyarrow as pa

from bootjack.store.records import Summary
from bootjack.store.runs import run_path
from bootjack.store.store import Store
from bootjack.targets.target import TARGETS, Target


def write_outcomes(store: Store, run: str, target: Target, groups: np.ndarray | None, dates: np.ndarray | None) -> None:
    columns = {"truth": target.truth, "weight": target.weights, "group": groups, "time": dates}
    table = pa.table({name: values for name, values in columns.items() if values is not None})
    store.write_table(run_path(run, "outcomes.parquet"), table)


def read_outcomes(store: Store, summary: Summary) -> tuple[Target, np.ndarray | None]:
    table = store.read_table(run_path(summary.run, "outcomes.parquet"))
    columns = {name: table[name].to_numpy() for name in table.column_names}
    labels, truth = summary.classes or [], columns["truth"]
    classes = np.array(labels, dtype=object if labels and isinstance(labels[0], str) else None)
    positive = None if summary.positive is None else labels.index(summary.positive)
    target = TARGETS[summary.task](classes[truth] if labels else truth, truth, classes, positive, columns.get("weight"))
    return target, columns.get("group")


def read_dates(store: Store, summary: Summary) -> np.ndarray | None:
    """Each row's date or number. None without a time column, and for a run from before they were kept."""
    table = store.read_table(run_path(summary.run, "outcomes.parquet"))
    return table["time"].to_numpy() if "time" in table.column_names else None


def read_over_time(store: Store, run: str) -> pd.DataFrame:
    """Empty for a run that kept no times."""
    if (name := "over_time.parquet") not in store.files.names(f"runs/{run}"):
        return pd.DataFrame(columns=["resample", "from", "to"])
    return store.read_table(run_path(run, name)).to_pandas()
