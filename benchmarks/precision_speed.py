"""The time to reach one Monte Carlo error, beside cross_validate over bootstrap splits; and .632+ beside mlxtend.

The error of each estimate is measured over seeds. Time for a given error goes as its square times the time of a run.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from mlxtend.evaluate import bootstrap_point632_score
from sklearn.datasets import load_breast_cancer, load_diabetes, make_classification, make_friedman1
from sklearn.model_selection import cross_validate
from timing import print_header, print_row, race
from xgboost import XGBClassifier, XGBRegressor

import bootjack

RESAMPLES, SEEDS = 50, 30
OF_CLASSES = {"error": "accuracy", "brier": "neg_brier_score", "log_loss": "neg_log_loss"}
OF_NUMBERS = {"mse": "neg_mean_squared_error"}


def tables():
    birds = pd.read_csv(Path(__file__).resolve().parent.parent / "data/penguins.csv").dropna()
    classifier, regressor = XGBClassifier(n_estimators=30), XGBRegressor(n_estimators=30)
    return {
        "Breast cancer": (classifier, *load_breast_cancer(return_X_y=True), OF_CLASSES),
        "Penguins' sex": (classifier, birds.iloc[:, 2:6].to_numpy(), (birds.sex == "male").to_numpy(int), OF_CLASSES),
        "Diabetes": (regressor, *load_diabetes(return_X_y=True), OF_NUMBERS),
        "Friedman": (regressor, *make_friedman1(300, 5, noise=1, random_state=0), OF_NUMBERS),
    }


def gains(model, X, y, scorers):
    def ours(seed=0):
        options = {"method": "bootstrap", "resamples": RESAMPLES, "metrics": list(scorers), "seed": seed, "n_jobs": 2}
        return bootjack.evaluate(model, X, y, **options).metrics

    def theirs():
        cross_validate(model, X, y, cv=bootjack.Bootstrap(RESAMPLES), scoring=list(scorers.values()), n_jobs=2)

    theirs()  # starts its workers
    seconds = race({"ours": ours, "theirs": theirs}, 5)
    runs = pd.concat([ours(seed) for seed in range(SEEDS)]).groupby(level=0, sort=False)
    # cross_validate's estimate is the mean of independent scores, so its variance is theirs over their number.
    fewer_fits = runs.resample_sd.agg(lambda sd: (sd**2).mean()) / RESAMPLES / runs.estimate.var()
    stated = runs.monte_carlo_error.mean() / runs.estimate.std()
    return fewer_fits, fewer_fits * seconds["theirs"] / seconds["ours"], stated


def for_one_error():
    print_header(
        "Table", "Metric", "Fewer fits", "Less time", "Stated / real Monte Carlo error", keep="precision_speed"
    )
    found = []
    for name, problem in tables().items():
        for metric, row in pd.concat(gains(*problem), axis=1).iterrows():
            found.append(row.to_numpy())
            print_row(name, f"`{metric}`", *(f"{value:.1f}" for value in found[-1]))
    print_row("Geometric mean", "", *(f"{value:.1f}" for value in np.exp(np.log(found).mean(axis=0))))


def main(quick):
    if not quick:
        for_one_error()
    X, y = make_classification(n_samples=1000, n_classes=2, random_state=42)
    seconds = race(
        {
            "ours": lambda: bootjack.evaluate(XGBClassifier(), X, y, method="bootstrap", metrics="accuracy"),
            "theirs": lambda: bootstrap_point632_score(XGBClassifier(), X, y, n_splits=100, method=".632+"),
        },
        1,
    )
    print_header(".632+ on the worked bootstrap example", "mlxtend", "Speed")
    print_row(f"{seconds['ours']:.1f} s", f"{seconds['theirs']:.1f} s", f"{seconds['theirs'] / seconds['ours']:.1f}x")
