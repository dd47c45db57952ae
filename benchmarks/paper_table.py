"""Table 1 of Wager, Hastie and Efron (2014): the bias and MSE of ij-u, j-u and mean-u.

python benchmarks/paper_table.py [TRAINING_SETS]
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor
from timing import print_header, print_row

import bootjack

METHODS = ["ij-u", "j-u", "mean-u"]
FUNCTIONS = {
    "Cosine": lambda X, e: 3 * np.cos(np.pi * (X[:, 0] + X[:, 1])),
    "XOR": lambda X, e: 5 * ((X[:, [0, 2]] > 0.6) ^ (X[:, [1, 3]] > 0.6)).sum(axis=1) + e,
    "AND": lambda X, e: 10 * (X[:, :4] > 0.3).all(axis=1) + e,
}
# (function, n, p, B) -> the paper's bias / MSE for each method
PAPER = {
    ("Cosine", 50, 2, 200): ["-0.15 / 0.11", "0.14 / 0.43", "-0.01 / 0.20"],
    ("Cosine", 200, 2, 500): ["-0.05 / 0.02", "0.07 / 0.07", "0.01 / 0.04"],
    ("XOR", 50, 50, 200): ["-0.30 / 0.58", "0.37 / 1.96", "0.03 / 0.89"],
    ("XOR", 200, 50, 500): ["-0.08 / 0.27", "0.24 / 0.83", "0.08 / 0.41"],
    ("AND", 50, 500, 200): ["-0.23 / 1.21", "0.65 / 4.64", "0.21 / 2.09"],
    ("AND", 200, 500, 500): ["-0.04 / 0.57", "0.32 / 1.82", "0.14 / 0.88"],
}


def one_training_set(function, n, p, trees, points, seed):
    generator = np.random.default_rng([n, p, seed])
    X = generator.random((n, p))
    y = FUNCTIONS[function](X, generator.normal(size=n))
    # R's defaults: a third of the features, and no split of a node with 5 rows or fewer.
    forest = RandomForestRegressor(trees, max_features=max(1, p // 3), min_samples_split=6, random_state=seed).fit(X, y)
    inbag = [np.bincount(drawn, minlength=n) for drawn in forest.estimators_samples_]
    members = np.array([tree.predict(points) for tree in forest])
    return [members.mean(axis=0), *(bootjack.jackknife_variance(inbag, members, method) for method in METHODS)]


def main(sets):
    print_header(
        "Function",
        "n",
        "p",
        "B",
        *(f"`{method}`: {whose}" for method in METHODS for whose in ("ours", "paper")),
        keep="paper_table",
    )
    for setting, published in PAPER.items():
        points = np.random.default_rng(0).random((50, setting[2]))
        results = np.array(Parallel(2)(delayed(one_training_set)(*setting, points, seed) for seed in range(sets)))
        errors = results[:, 1:] - results[:, 0].var(axis=0, ddof=1)
        ours = [f"{error.mean():.2f} / {(error**2).mean():.3f}" for error in errors.swapaxes(0, 1)]
        print_row(*setting, *(cell for pair in zip(ours, published, strict=True) for cell in pair))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
