"""Nights of a saved model on 2,000 rows and 30 columns: false alarms, false drift, and whether a fault is named first.

python benchmarks/drift_study.py [NIGHTS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from timing import print_header, print_row
from xgboost import XGBClassifier

from bootjack.jobs.nightly.load import load_night
from bootjack.jobs.nightly.study import read_nightly_study
from bootjack.pipeline.chain import run_here
from bootjack.store.store import Store

ROWS, NIGHTS_PER_REFERENCE = 2000, 5
STUDY = "command: score\ndata: t.parquet\ntarget: y\nmodel: m.ubj\nstore: store\n"
KINDS = {
    "normal": lambda g: g.normal(size=ROWS),
    "skewed": lambda g: g.lognormal(10, 1, ROWS),
    "count": lambda g: g.poisson(3, ROWS),
    "sparse": lambda g: g.exponential(size=ROWS) * (g.random(ROWS) < 0.2),
    "gappy": lambda g: np.where(g.random(ROWS) < 0.15, np.nan, g.random(ROWS)),
    "label": lambda g: np.char.add("c", g.zipf(1.8, ROWS).clip(max=25).astype(str)),
}


def table(generator):
    X = pd.DataFrame({f"{kind}_{at}": draw(generator) for kind, draw in KINDS.items() for at in "abcde"})
    logits = X.normal_a + np.log(X.skewed_a) - 10 + (X.count_a - 3) / 3 + X.sparse_a + (X.label_a == "c1") - 1
    return X.assign(y=(generator.logistic(size=ROWS) < logits).astype(int))


def faults(generator, frame):
    """Of each kind: the column, and what becomes of it."""
    number, any_one, label = (
        generator.choice(frame.columns[start:stop]) for start, stop in [(0, 25), (0, 30), (25, 30)]
    )
    return {
        "Rescaled": (number, frame[number] * generator.choice([0.001, 0.01, 1 / 2.54, 2.2, 12, 100])),
        "Emptied": (any_one, frame[any_one].where(generator.random(ROWS) > generator.choice([0.5, 1]))),
        "Recoded": (label, frame[label].str.replace("c", "code ")),
    }


def nights(seed):
    generator, found = np.random.default_rng(seed), []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.yaml").write_text(STUDY)
        study, X = read_nightly_study(f"{folder}/s.yaml"), table(generator)
        X = X.astype(dict.fromkeys(X.filter(like="label"), "category"))
        model = XGBClassifier(n_estimators=30, max_depth=3, enable_categorical=True, n_jobs=1)
        model.fit(X.drop(columns="y"), X.y).save_model(f"{folder}/m.ubj")

        def night(frame):
            frame.to_parquet(f"{folder}/t.parquet")
            with Store(study.study.store) as store:
                return run_here(load_night(study, store, set_reference=False)).summary.night

        night(table(generator))
        for _ in range(NIGHTS_PER_REFERENCE):
            found.append(("None", (own := night(table(generator))).alarm, bool(own.drift), np.nan))
        for kind, (name, spoilt) in faults(generator, frame := table(generator)).items():
            own = night(frame.assign(**{name: spoilt}))
            found.append((kind, own.alarm, bool(own.drift), [drift.column for drift in own.drift[:1]] == [name]))
    return pd.DataFrame(found, columns=["fault", "alarm", "drift", "named"])


def main(count):
    found = pd.concat(Parallel(2)(delayed(nights)(seed) for seed in range(count // NIGHTS_PER_REFERENCE)))
    print_header("Fault in one column", "Nights", "Alarms", "List drift", "Name that column first")
    for kind, own in found.groupby("fault", sort=False):
        shares = own.drop(columns="fault").astype(float).mean()
        print_row(kind, len(own), *("" if np.isnan(share) else f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
