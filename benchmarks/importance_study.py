"""Importance: its false calls, its intervals and its speed. And how often the intervals of `optimism` hold.

python benchmarks/importance_study.py calls | speed | optimism
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from coverage_fits import performance
from coverage_problems import MODELS, PROBLEMS
from joblib import Parallel, delayed
from score_study import calibration
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from speed_tables import table
from timing import CORES, generator_for, print_header, print_row, race, report_coverage, simulated
from xgboost import XGBClassifier

import bootjack
from bootjack.targets.predictions import Predictions

# (problem, model, rows, metric, command). In each, x0 matters and x4 is pure noise.
CALLS = [
    ("signal", "XGBoost", 300, "accuracy", "evaluate"),
    ("signal", "10 trees", 200, "roc_auc", "evaluate"),
    ("signal", "linear", 100, "neg_log_loss", "evaluate"),
    ("groups", "XGBoost", 300, "neg_log_loss", "evaluate"),
    ("numbers", "neighbours", 300, "neg_root_mean_squared_error", "evaluate"),
    ("skewed errors", "linear", 200, "neg_mean_squared_error", "evaluate"),
    ("signal", "XGBoost", 300, "neg_log_loss", "score"),
    ("skewed errors", "linear", 200, "neg_mean_squared_error", "score"),
]
OPTIMISM = [
    ("signal", 100),
    ("weak signal", 200),
    ("5% class", 600),
    ("groups", 300),
    ("wide numbers", 100),
    ("skewed errors", 60),
]


def calls(setting, replication):
    (problem, name, rows, metric, command), generator = setting, generator_for(setting, replication)
    (X, y, groups), (other, theirs, _), (fresh, outcomes, _) = (
        PROBLEMS[problem](generator, n) for n in (rows, rows, 10_000)
    )
    model, options = clone(MODELS[name][y.dtype.kind == "f"]), {"groups": groups, "metrics": metric, "importance": True}
    if command == "score":
        found = bootjack.score(model.fit(other, theirs), X, y, **options).importance
    else:
        found, model = bootjack.evaluate(model, X, y, n_jobs=1, **options).importance, model.fit(X, y)
    shuffled = np.column_stack([generator.permutation(fresh[:, 0]), fresh[:, 1:]])
    truth = get_scorer(metric)(model, fresh, outcomes) - get_scorer(metric)(model, shuffled, outcomes)
    return {"false": found.lower.x4 > 0, "found": found.lower.x0 > 0, "held": found.lower.x0 <= truth <= found.upper.x0}


def optimism(setting, replication):
    warnings.simplefilter("ignore")
    generator = generator_for(setting, replication)
    (X, y, groups), (fresh, outcomes, _) = (PROBLEMS[setting[0]](generator, n) for n in (setting[1], 20_000))
    model = clone(MODELS["linear"][y.dtype.kind == "f"])
    own = bootjack.evaluate(model, X, y, groups=groups, method="optimism", resamples=50, n_jobs=1).metrics
    model.fit(X, y)
    held = Predictions(
        np.arange(len(fresh)), model.predict(fresh), model.predict_proba(fresh) if is_classifier(model) else None
    )
    truth = pd.Series(performance(held, outcomes, None, True) | calibration(held, outcomes, None))[own.index]
    return ((own.lower <= truth) & (truth <= own.upper)).astype(float).where(own.lower.notna())


def speed():
    """Both fit the same five folds, and shuffle each column five times."""
    encoded = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["c0"]), remainder="passthrough")
    cases = {
        "XGBoost": (XGBClassifier(n_jobs=1), table(2000)),
        "XGBoost, large": (XGBClassifier(n_jobs=1), table(20_000)),
        "random forest": (RandomForestRegressor(30, min_samples_leaf=5, max_features=0.3), table(2000, classes=0)),
        "a Pipeline with text": (make_pipeline(encoded, LogisticRegression()), table(2000, 10, categories=1)),
    }
    cv = KFold(5)
    print_header(
        "Model", "Rows", "bootjack", "`permutation_importance`", "The fits alone", "Times as fast", "Beyond the fits"
    )
    for name, (model, (X, y)) in cases.items():
        metric = "neg_log_loss" if is_classifier(model) else "neg_root_mean_squared_error"

        def of_fold(train, test, shuffles, model=model, X=X, y=y, metric=metric):
            fitted = clone(model).fit(X.iloc[train], y[train])
            return shuffles and permutation_importance(
                fitted, X.iloc[test], y[test], scoring=metric, n_repeats=shuffles
            )

        def theirs(shuffles, X=X, of_fold=of_fold):
            return Parallel(CORES)(delayed(of_fold)(*split, shuffles) for split in cv.split(X))

        def ours(model=model, X=X, y=y, metric=metric):
            return bootjack.evaluate(model, X, y, cv=cv, metrics=metric, importance=True, n_jobs=CORES)

        own, peer, fits = race({"ours": ours, "theirs": partial(theirs, 5), "fits": partial(theirs, 0)}, 3).values()
        times = (f"{seconds:.2f} s" for seconds in (own, peer, fits))
        print_row(name, f"{len(y):,}", *times, f"{peer / own:.1f}", f"{(peer - fits) / (own - fits):.1f}")


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        speed()
    elif sys.argv[1] == "calls":
        print_header(
            "Problem", "Model", "Rows", "Metric", "Command", "Noise called important", "x0 found", "x0's interval holds"
        )
        for setting, own in simulated("importance", calls, CALLS, 200).items():
            print_row(*setting, *(f"{share:.3f}" for share in own.mean()))
    else:
        found = simulated("optimism", optimism, OPTIMISM, 200).values()
        cells = pd.concat(pd.DataFrame({"coverage": own.mean(), "replications": own.count()}) for own in found)
        report_coverage(cells.rename_axis("metric").reset_index(), "metric")
