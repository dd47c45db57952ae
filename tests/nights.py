"""A nightly study, its data and its history."""

from pathlib import Path

import numpy as np
import pandas as pd


def write_data(seed, flipped=0.0, rows=2000):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.normal(size=(rows, 3)), columns=["a", "b", "c"])
    is_sick = (2 * table.a + table.b + generator.normal(size=rows) > 0) ^ (generator.random(rows) < flipped)
    table["y"] = np.where(is_sick, "sick", "well")
    table.to_csv("data.csv", index=False)
    return table


def write_study(keys="model: linear", nightly=""):
    Path("s.yaml").write_text(f"data: data.csv\ntarget: y\njobs: 1\n{keys}\nnightly: {{{nightly}}}\n")


def history():
    return pd.read_parquet(".bootjack/history/s").sort_values("started").drop_duplicates("night")
