"""How often intervals hold for further metrics and scorers, for a threshold's rules, and on the user's own splits.

python benchmarks/option_study.py metrics | scorers | thresholds | splits

Each part prints a summary and writes its cells to benchmarks/option_PART.csv. Finished cells are kept in build/.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from coverage_problems import MODELS, PROBLEMS
from sklearn import metrics as sk
from sklearn import model_selection as ms
from sklearn.base import clone
from timing import generator_for, report_coverage, simulated

import bootjack

FRESH_ROWS = 20_000
OF_LABELS = {
    "accuracy": sk.accuracy_score,
    "precision": partial(sk.precision_score, zero_division=np.nan),
    "recall": sk.recall_score,
    "specificity": partial(sk.recall_score, pos_label=0),
    "npv": partial(sk.precision_score, pos_label=0),
    "mcc": sk.matthews_corrcoef,
    "cost": lambda y, said: np.mean(np.where(y == 1, 5, 1) * (y != said)),
    "rmse": sk.root_mean_squared_error,
    "median_ae": sk.median_absolute_error,
    "mape": sk.mean_absolute_percentage_error,
    "pinball": partial(sk.mean_pinball_loss, alpha=0.9),
    "poisson_deviance": sk.mean_poisson_deviance,
}
TWO, NUMBERS = "specificity npv mcc", "median_ae pinball poisson_deviance"
SPLITTERS = {
    "KFold(3)": ms.KFold(3),
    "StratifiedKFold(5)": ms.StratifiedKFold(5),
    "RepeatedKFold(5, 4)": ms.RepeatedKFold(n_splits=5, n_repeats=4),
    "ShuffleSplit(10, 0.1)": ms.ShuffleSplit(10, test_size=0.1),
    "ShuffleSplit(20, 0.5)": ms.ShuffleSplit(20, test_size=0.5),
    "one split of 0.3": ms.ShuffleSplit(1, test_size=0.3),
    "Bootstrap(20)": bootjack.Bootstrap(20),
    "TimeSeriesSplit(4)": ms.TimeSeriesSplit(4),
    "GroupKFold(5)": ms.GroupKFold(5),
    "GroupShuffleSplit(10, 0.2)": ms.GroupShuffleSplit(10, test_size=0.2),
}
# (problem, model, rows, metrics, option)
PARTS = {
    "metrics": [
        ("signal", "XGBoost", 100, TWO, ""),
        ("5% class", "linear", 600, TWO, ""),
        ("groups", "linear", 300, TWO, ""),
        ("noise", "linear", 200, TWO, ""),
        ("three classes", "linear", 150, "mcc", ""),
        ("counts", "log-linear", 100, NUMBERS, ""),
        ("prices", "XGBoost", 100, f"{NUMBERS} mape", ""),
        ("prices", "log-linear", 1000, f"{NUMBERS} mape", ""),
    ],
    "scorers": [
        ("three classes", "linear", 150, "f1_macro d2_log_loss_score", ""),
        ("10% class", "XGBoost", 400, "jaccard f1_weighted neg_log_loss", ""),
        ("skewed errors", "linear", 100, "explained_variance neg_root_mean_squared_error", ""),
    ],
    "thresholds": [
        (*cell, "precision recall specificity" + " cost" * ("fp" in rule), rule)
        for cell in [("signal", "linear", 200), ("5% class", "linear", 1000), ("signal", "XGBoost", 500)]
        for rule in ("0.2", "recall=0.8", "fp=1,fn=5")
    ],
    "splits": [
        (problem, model, 200, names, splitter)
        for splitter in SPLITTERS
        for problem, model, names in (
            [("groups", "XGBoost", "accuracy roc_auc"), ("grouped numbers", "linear", "rmse")]
            if "Group" in splitter
            else [("weak signal", "linear", "accuracy roc_auc"), ("numbers", "tree", "rmse")]
            if "Strat" not in splitter
            else [("10% class", "XGBoost", "accuracy roc_auc")]
        )
    ],
}


def performance(fitted, X, y, names, threshold=None):
    """By scikit-learn, so that the truth owes nothing to the code under test."""
    said = fitted.predict(X) if threshold is None else 1 * (fitted.predict_proba(X)[:, 1] >= threshold)
    return pd.Series({n: OF_LABELS[n](y, said) if n in OF_LABELS else sk.get_scorer(n)(fitted, X, y) for n in names})


def replicate(setting, replication):
    warnings.simplefilter("ignore")
    (problem, name, rows, names, option), generator = setting, generator_for(setting, replication)
    (X, y, groups), fresh = PROBLEMS[problem](generator, rows), PROBLEMS[problem](generator, FRESH_ROWS)[:2]
    model, names = clone(MODELS[name][y.dtype.kind == "f"]), names.split()
    options = {"cv": SPLITTERS[option]} if option in SPLITTERS else {"threshold": option or None, "quantile": 0.9}
    result = bootjack.evaluate(model, X, y, groups=groups, metrics=names, seed=replication, n_jobs=1, **options)
    if option in SPLITTERS:  # the interval is for fits like these
        count = len(result.scores)
        trains = [result.split(k)[0] for k in range(0, count, 1 + count // 6)]
        each = pd.DataFrame(performance(model.fit(X[train], y[train]), *fresh, names) for train in trains)
        truth = each.mean().where(each.columns != "rmse", (each**2).mean() ** 0.5)
    else:
        truth = performance(model.fit(X, y), *fresh, names, result.threshold)
    own = result.metrics
    return ((own.lower <= truth) & (truth <= own.upper)).astype(float).where(own.lower.notna() & truth.notna())


if __name__ == "__main__":
    part = sys.argv[1]
    found = simulated(f"option-{part}", replicate, PARTS[part], 100 if part == "scorers" else 200)
    columns = ["problem", "model", "rows", "option"]
    cells = pd.concat(
        pd.DataFrame({"coverage": own.mean(), "replications": own.count()}).assign(
            **dict(zip(columns, [*s[:3], s[4]], strict=True))
        )
        for s, own in found.items()
    )
    cells = cells.rename_axis("metric").reset_index()[[*columns, "metric", "coverage", "replications"]].dropna()
    cells.round(3).to_csv(Path(__file__).with_name(f"option_{part}.csv"), index=False)
    report_coverage(cells, "option" if part in ("thresholds", "splits") else "metric")
