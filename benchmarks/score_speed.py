"""An AUC with its interval beside a bare one and SciPy's bootstrap, and `score` through each interface."""

from functools import partial
from pathlib import Path

import numpy as np
from commands import whole_command
from scipy.special import expit
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score
from speed_tables import table
from timing import print_header, print_row, race
from xgboost import XGBClassifier

import bootjack

_DRAWS_TIMED = 20  # each draw costs the same, and 1,000 would take minutes


def main(folder, server, quick):
    generator, sizes = np.random.default_rng(0), [1000, 100_000 if quick else 1_000_000]
    print_header("Rows", "AUC with its interval", "Cost over `roc_auc_score`", "Speed against 1,000 draws of SciPy")
    for rows in sizes:
        y = (generator.random(rows) < (p := expit(generator.normal(-1, 2, rows)))).astype(int)
        drawn = {"paired": True, "vectorized": False, "method": "percentile", "n_resamples": _DRAWS_TIMED, "batch": 1}
        contenders = {
            "ours": partial(bootjack.score_predictions, p, y, metrics="roc_auc"),
            "bare": partial(roc_auc_score, y, p),
            "scipy": partial(bootstrap, (y, p), roc_auc_score, **drawn),
        }
        ours, bare, scipy = race(contenders, 3).values()
        print_row(f"{rows:,}", f"{ours:.3f} s", f"{ours / bare:.2f}x", f"{scipy * 1000 / _DRAWS_TIMED / ours:.0f}x")

    print_header("Rows", "Predicting alone", "Python", "CLI", "Flow")
    for rows in sizes:
        X, y = table(rows=rows)
        model = XGBClassifier().fit(X[:1000], y[:1000])
        model.save_model(Path(folder, "saved.ubj"))
        X.assign(y=y).to_parquet(Path(folder, "scored.parquet"))
        command = ["score", "scored.parquet", "--target", "y", "--model", "saved.ubj", "--store"]
        contenders = {
            "bare": partial(model.predict_proba, X),
            "python": partial(bootjack.score, model, X, y),
            "cli": partial(whole_command, [*command, f"scored-{rows}"], folder),
            "flow": partial(whole_command, [*command, f"scored-{rows}-flow"], folder, server),
        }
        print_row(f"{rows:,}", *(f"{seconds:.2f} s" for seconds in race(contenders, 1).values()))
