"""Whether `tune` holds the tuned model's true performance, and what it makes of pure noise.

python benchmarks/tune_study.py coverage | noise
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from coverage_fits import performance
from coverage_problems import MODELS, PROBLEMS, weights_of
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from timing import generator_for, print_header, print_row, report_coverage, simulated
from xgboost import XGBClassifier

import bootjack
from bootjack.targets.predictions import Predictions

GRIDS = {
    "XGBoost": {"max_depth": [1, 2, 4], "learning_rate": [0.1, 0.4], "n_estimators": [5, 15, 40]},
    "linear": {"alpha": np.geomspace(0.01, 1000, 11)},
    "tree": {"max_depth": [2, 4, 8, None], "min_samples_leaf": [1, 5, 20]},
    "neighbours": {"n_neighbors": [1, 3, 9, 25], "weights": ["uniform", "distance"]},
    "forest": {"min_samples_leaf": [1, 5, 20], "max_features": [0.3, 1.0]},
}
# (problem, model, rows, the metric to tune for)
SETTINGS = [
    ("Friedman", "tree", 20_000, "rmse"),
    ("rings", "XGBoost", 10_000, "log_loss"),
    ("signal", "XGBoost", 200, "log_loss"),
    ("signal", "tree", 300, "accuracy"),
    ("noise", "XGBoost", 120, "accuracy"),
    ("weak signal", "linear", 200, "roc_auc"),
    ("10% class", "XGBoost", 1000, "log_loss"),
    ("three classes", "neighbours", 300, "accuracy"),
    ("groups", "XGBoost", 300, "log_loss"),
    ("grouped numbers", "forest", 300, "rmse"),
    ("weighted numbers", "XGBoost", 400, "rmse"),
    ("wide numbers", "linear", 100, "rmse"),
    ("uneven noise", "neighbours", 500, "rmse"),
    ("skewed errors", "tree", 150, "rmse"),
]
ONE_COLUMN = make_pipeline(make_column_transformer(("passthrough", [0])), LogisticRegression())
# Each has 50 candidates.
ON_NOISE = {
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": range(1, 26), "p": [1, 2]}),
    "trees": (DecisionTreeClassifier(), {"max_depth": range(1, 11), "max_features": [1, 2, 5, 10, 20]}),
    "XGBoost": (XGBClassifier(), {"max_depth": [1, 2, 3, 4, 6], "eta": [0.1, 0.5], "n_estimators": [1, 2, 5, 10, 20]}),
    "one column each": (
        ONE_COLUMN,
        {"columntransformer__transformers": [[("one", "passthrough", [k])] for k in range(50)]},
    ),
}


def covered(setting, replication):
    warnings.simplefilter("ignore")
    (problem, name, rows, metric), generator = setting, generator_for(setting, replication)
    (X, y, groups), (fresh, outcomes, _) = (PROBLEMS[problem](generator, n) for n in (rows, max(20_000, 10 * rows)))
    metrics = [metric, *([] if y.dtype.kind == "f" else ["accuracy", "roc_auc", "log_loss"])]
    options = {
        "groups": groups,
        "weights": weights_of(problem, X),
        "metrics": metrics,
        "seed": replication,
        "n_jobs": 1,
    }
    tuned = bootjack.tune(MODELS[name][y.dtype.kind == "f"], X, y, grid=GRIDS[name], **options)
    said = None if y.dtype.kind == "f" else tuned.model.predict_proba(fresh)
    held = Predictions(np.arange(len(fresh)), tuned.model.predict(fresh), said)
    truth, own = pd.Series(performance(held, outcomes, weights_of(problem, fresh), False)), tuned.metrics
    truth = truth[own.index]
    return ((own.lower <= truth) & (truth <= own.upper)).astype(float).where(own.lower.notna())


def on_noise(setting, replication):
    (name, rows), generator = setting, generator_for(setting, replication)
    X, (model, grid) = generator.normal(size=(rows, 50 if "column" in name else 20)), ON_NOISE[name]
    tuned = bootjack.tune(model, X, np.arange(rows) % 2, grid=grid, metrics="accuracy", seed=replication, n_jobs=1)
    own = tuned.metrics.loc["accuracy"]
    return {
        "estimate": own.estimate,
        "best": tuned.candidates.score[0],
        "covered": float(own.lower <= 0.5 <= own.upper),
    }


if __name__ == "__main__":
    if sys.argv[1] == "noise":
        print_header(
            "Candidates", "Rows", "The best one's own accuracy", "The estimate", "Its standard error", "Coverage"
        )
        settings = [*((name, 120) for name in ON_NOISE), ("trees", 600), ("neighbours", 600)]
        for setting, own in simulated("tune-noise", on_noise, settings, 100).items():
            print_row(
                *setting,
                *(f"{v:.3f}" for v in (own.best.mean(), own.estimate.mean(), own.estimate.sem(), own.covered.mean())),
            )
    else:
        cells = pd.concat(
            pd.DataFrame({"coverage": own.mean(), "replications": own.count()}).assign(
                problem=s[0], model=s[1], rows=s[2], tuned_for=s[3]
            )
            for s, own in simulated("tune-coverage", covered, SETTINGS, 100).items()
        )
        cells = cells.rename_axis("metric").reset_index().set_index(["problem", "model", "rows", "tuned_for"])
        cells.round(3).to_csv(Path(__file__).with_suffix(".csv"))
        report_coverage(cells, "metric")
