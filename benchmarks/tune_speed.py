"""`tune` beside nested GridSearchCV, HalvingGridSearchCV and Optuna; and the true loss of what each chooses.

python benchmarks/tune_speed.py speed | choice
"""

import sys
import warnings
from functools import partial

import numpy as np
import optuna
import pandas as pd
from lightgbm import LGBMRegressor
from scipy.stats import gmean
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, ParameterGrid, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from speed_tables import table
from timing import CORES, print_header, print_row, race, simulated
from xgboost import XGBClassifier, XGBRegressor

import bootjack

# Name -> the model, its grid, and the table's rows and columns
CASES = {
    "XGBoost, with rounds": (
        XGBClassifier(n_jobs=1),
        {"max_depth": [2, 4, 6], "learning_rate": [0.05, 0.2], "n_estimators": [15, 30, 60, 120]}, 2000, 10,
    ),
    "XGBoost, without": (
        XGBRegressor(n_estimators=40, n_jobs=1),
        {"max_depth": [2, 3, 4, 6], "learning_rate": [0.03, 0.1, 0.3], "min_child_weight": [1, 10]}, 3000, 10,
    ),
    "LightGBM": (
        LGBMRegressor(n_jobs=1, verbose=-1),
        {"num_leaves": [4, 15, 63], "learning_rate": [0.03, 0.1], "n_estimators": [25, 50, 100]}, 10_000, 10,
    ),
    "random forest": (
        RandomForestClassifier(25, random_state=0),
        {"min_samples_leaf": [1, 3, 10, 30], "max_features": [1, 3, 6]}, 2000, 10,
    ),
    "support vectors": (SVR(), {"C": [0.1, 1, 10], "gamma": [0.001, 0.01, 0.1, 1]}, 1200, 10),
    "neighbours": (
        KNeighborsRegressor(),
        {"n_neighbors": [1, 2, 4, 8, 16, 32, 64], "weights": ["uniform", "distance"]}, 3000, 8,
    ),
}  # fmt: skip


def scorer_of(model):
    return "neg_log_loss" if is_classifier(model) else "neg_root_mean_squared_error"


def by_bootjack(model, grid, X, y, jobs):
    return bootjack.tune(model, X, y, grid=grid, n_jobs=jobs).model


def by_grid(model, grid, X, y, jobs):
    return GridSearchCV(model, grid, scoring=scorer_of(model), n_jobs=jobs).fit(X, y).best_estimator_


def by_nested(model, grid, X, y, jobs):
    cross_val_score(GridSearchCV(model, grid, scoring=scorer_of(model), n_jobs=jobs), X, y, scoring=scorer_of(model))
    return by_grid(model, grid, X, y, jobs)


def by_halving(model, grid, X, y, jobs):
    return (
        HalvingGridSearchCV(model, grid, scoring=scorer_of(model), n_jobs=jobs, random_state=0)
        .fit(X, y)
        .best_estimator_
    )


def by_optuna(model, grid, X, y, jobs):
    """Its default sampler, with half as many trials as the grid has candidates."""

    def objective(trial):
        settings = {name: trial.suggest_categorical(name, values) for name, values in grid.items()}
        return cross_val_score(clone(model).set_params(**settings), X, y, scoring=scorer_of(model), n_jobs=jobs).mean()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, len(ParameterGrid(grid)) // 2)
    return clone(model).set_params(**study.best_params).fit(X, y)


def tables(name, seed):
    model, _, rows, columns = CASES[name]
    X, y = (own.to_numpy() for own in table(rows + 20_000, columns, 2 * is_classifier(model), seed=seed))
    return (X[:rows], y[:rows]), (X[rows:], y[rows:])


def losses(name, replication):
    """Nested search chooses by its final search, so only that is run."""
    warnings.simplefilter("ignore")
    (model, grid, *_), (own, fresh) = CASES[name], tables(name, replication)
    searches = {"tune": by_bootjack, "grid": by_grid, "halving": by_halving, "Optuna": by_optuna}
    return {
        key: -get_scorer(scorer_of(model))(search(model, grid, *own, 1), *fresh) for key, search in searches.items()
    }


def speed():
    searches, ratios = [by_bootjack, by_nested, by_halving, by_optuna], []
    print_header(
        "Model",
        "Rows",
        "Candidates",
        "`tune`",
        "Nested search",
        "Times as fast",
        "Halving",
        "Optuna",
        keep="tune_speed",
    )
    for name, (model, grid, rows, _) in CASES.items():
        own = tables(name, 2027)[0]
        seconds = list(race({search: partial(search, model, grid, *own, CORES) for search in searches}, 3).values())
        ratios.append(seconds[1] / seconds[0])
        times = [f"{own:.1f} s" for own in seconds]
        print_row(name, f"{rows:,}", len(ParameterGrid(grid)), *times[:2], f"{ratios[-1]:.1f}", *times[2:])
    print(f"\nGeometric mean: {gmean(ratios):.1f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "speed":
        speed()
    else:
        found = simulated("tune-choice", losses, list(CASES), 5)
        over = pd.DataFrame({name: own.div(own.grid, axis=0).mean() - 1 for name, own in found.items()}).T.drop(
            columns="grid"
        )
        print_header("True loss over the grid's choice", *over)
        for name, row in [*over.iterrows(), ("Mean", over.mean())]:
            print_row(name, *(f"{value:+.1%}" for value in np.array(row)))
