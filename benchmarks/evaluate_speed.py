"""bootjack.evaluate beside the bare fits, cross_validate and a plain loop, on the same splits.

python benchmarks/evaluate_speed.py [ROUNDS]
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from timing import print_header, print_row, race
from xgboost import XGBClassifier, XGBModel, XGBRegressor

import bootjack

CORES = 2
CASES = {
    "Worked bootstrap: XGBoost, 1,000 x 20, 100 resamples": (
        XGBClassifier(),
        make_classification(n_samples=1000, n_classes=2, random_state=42),
        {"method": "bootstrap"},
    ),
    "Worked jackknife: XGBoost, 100 x 5, 100 resamples": (
        XGBRegressor(n_estimators=100, learning_rate=0.1, random_state=42),
        make_regression(n_samples=100, n_features=5, noise=0.1, random_state=42),
        {"method": "jackknife"},
    ),
    "XGBoost, 100,000 x 30, 10 resamples": (
        XGBClassifier(),
        make_classification(100_000, 30, n_informative=12, random_state=1),
        {"method": "kfold"},
    ),
    "Forest, 300 x 10, 50 resamples": (
        RandomForestClassifier(),
        make_classification(300, 10, random_state=2),
        {"method": "bootstrap", "resamples": 50},
    ),
    "Forest, 5,000 x 20, 10 resamples": (
        RandomForestClassifier(),
        make_classification(5000, 20, random_state=3),
        {"method": "kfold"},
    ),
    "Logistic regression, 2,000 x 20, 1,000 resamples": (
        LogisticRegression(),
        make_classification(2000, 20, random_state=4),
        {"method": "bootstrap", "resamples": 1000},
    ),
}


def fit_all(model, X, y, trains):
    for train in trains:
        clone(model).fit(X[train], y[train])


def contenders(model, X, y, options):
    metric, scoring = ("accuracy", "accuracy") if is_classifier(model) else ("mse", "neg_mean_squared_error")

    def ours():
        return bootjack.evaluate(model, X, y, metrics=metric, n_jobs=CORES, **options)

    result = ours()
    splits = [result.split(k) for k in result.scores.index]
    shares = [[train for train, _ in splits[core::CORES]] for core in range(CORES)]

    def floor():
        """Fits alone, with no prediction or score, on whichever of threads and processes suits the model."""
        if isinstance(model, XGBModel):
            single = clone(model).set_params(n_jobs=1)
            with ThreadPoolExecutor(CORES) as threads:
                list(threads.map(lambda trains: fit_all(single, X, y, trains), shares))
        else:
            Parallel(CORES)(delayed(fit_all)(model, X, y, trains) for trains in shares)

    return {
        "ours": ours,
        "floor": floor,
        "cross_validate": lambda: cross_validate(model, X, y, cv=splits, scoring=scoring, n_jobs=CORES),
        "loop": lambda: [clone(model).fit(X[train], y[train]).predict(X[test]) for train, test in splits],
    }


def commands(folder):
    def command(*arguments):
        start = [Path(sys.executable).with_name("bootjack"), *arguments]
        return lambda: subprocess.run(start, cwd=folder, check=True, capture_output=True)

    study = Path(__file__).resolve().parent.parent / "data/studies/bootstrap.yaml"
    return {
        "`bootjack --help`": command("--help"),
        "Worked bootstrap, 100 resamples": command("evaluate", study, "--refresh"),
        "Worked bootstrap, all cached": command("evaluate", study),
        "Worked bootstrap, `--prefect` on an embedded server": command("evaluate", study, "--refresh", "--prefect"),
    }


def main(rounds):
    print_header("Job", "bootjack", "Over the bare fits", "Speed against `cross_validate`", "Against a plain loop")
    for name, (model, (X, y), options) in CASES.items():
        seconds = race(contenders(model, X, y, options), rounds)
        ours = seconds["ours"]
        ratios = [f"{seconds[peer] / ours:.2f}x" for peer in ("cross_validate", "loop")]
        print_row(name, f"{ours:.2f} s", f"{ours / seconds['floor'] - 1:+.0%}", *ratios)
    print_header("Whole command", "Time")
    with tempfile.TemporaryDirectory() as folder:
        for name, seconds in race(commands(folder), rounds).items():
            print_row(name, f"{seconds:.2f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
