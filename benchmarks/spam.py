"""The spam study of Wager, Hastie and Efron (2014), over four random splits into 3,065 and 1,536 rows.

python benchmarks/spam.py [TREES]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from timing import print_header, print_row

import bootjack

PAPER_ACCURACY = {5: 0.951, 19: 0.952, 57: 0.947}


def one_split(features, trees, seed):
    X = pd.read_csv(Path(__file__).resolve().parent.parent / "data/spambase.csv")
    y = X.pop("type") == "spam"
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=1536, random_state=seed)
    forest = RandomForestClassifier(trees, max_features=features, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=bootjack.NegativeVarianceWarning):
        table = bootjack.ForestVariance(forest, "ij-u", n_jobs=1).fit(X_train, y_train).predict_interval(X_test)
    accuracy = ((table.prediction > 0.5) == y_test).mean()
    return accuracy, log_loss(y_test, table.prediction), table.variance.mean(), (table.se > 0.1).mean()


def main(trees):
    print_header("Features per split", "Accuracy", "Paper", "Log loss", "Mean `ij-u` variance", "Rows with se over 0.1")
    for features, published in PAPER_ACCURACY.items():
        splits = Parallel(2)(delayed(one_split)(features, trees, seed) for seed in range(4))
        accuracy, loss, variance, unstable = np.mean(splits, axis=0)
        print_row(features, f"{accuracy:.1%}", f"{published:.1%}", f"{loss:.3f}", f"{variance:.4f}", f"{unstable:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2500)
