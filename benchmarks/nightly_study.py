"""How often a night is called worse: on fresh data from the same source, and with a fifth of the labels spoilt.

python benchmarks/nightly_study.py [NIGHTS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from timing import print_header, print_row

from bootjack.jobs.nightly.load import load_night
from bootjack.jobs.nightly.study import read_nightly_study
from bootjack.pipeline.chain import run_here
from bootjack.store.store import Store

SMALL_XGBOOST = "model: xgboost\nparams: {n_estimators: 10, max_depth: 3}"
CASES = {
    "Classes, 2,000 rows, linear": (2000, True, "model: linear"),
    "Classes, 2,000 rows, XGBoost": (2000, True, SMALL_XGBOOST),
    "Classes, 200 rows, XGBoost": (200, True, SMALL_XGBOOST),
    "Skewed numbers, 2,000 rows, linear": (2000, False, "model: linear"),
}
NIGHTS_PER_REFERENCE = 4


def table(generator, rows, of_classes, spoilt):
    X = generator.normal(size=(rows, 5))
    signal, hit = 2 * X[:, 0] + X[:, 1] + X[:, 2] * X[:, 3] / 2, generator.random(rows) < spoilt
    if of_classes:
        y = ((signal + generator.logistic(size=rows) > 0) ^ hit).astype(int)
    else:
        y = np.where(hit, -1, 1) * (signal + generator.exponential(size=rows))
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def verdicts(seed, rows, of_classes, model):
    """After a reference: those of the ordinary nights, and last that of the spoilt one."""
    generator, found = np.random.default_rng(seed), []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.yaml").write_text(f"data: t.parquet\ntarget: y\njobs: 1\nstore: store\n{model}\n")
        study = read_nightly_study(f"{folder}/s.yaml")
        for spoilt in [0] * (1 + NIGHTS_PER_REFERENCE) + [0.2]:
            table(generator, rows, of_classes, spoilt).to_parquet(f"{folder}/t.parquet")
            with Store(study.study.store) as store:
                found.append(run_here(load_night(study, store, set_reference=False)).summary.night.verdict)
    return found[1:]


def main(nights):
    print_header("Study", "Ordinary nights", "Called worse", "Spoilt nights", "Called worse")
    for name, case in CASES.items():
        worse = (
            np.array(Parallel(-1)(delayed(verdicts)(s, *case) for s in range(nights // NIGHTS_PER_REFERENCE)))
            == "worse"
        )
        print_row(name, worse[:, :-1].size, f"{worse[:, :-1].mean():.1%}", len(worse), f"{worse[:, -1].mean():.0%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
