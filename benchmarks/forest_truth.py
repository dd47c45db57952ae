"""`auto` and forestci's default, against the variance of a forest's prediction over fresh training sets.

python benchmarks/forest_truth.py [tuning]
"""

import sys

import forestci
import numpy as np
from forest_problems import REPORTED, TUNING
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from timing import print_header, print_row

import bootjack

POINTS, TRUTH_SETS, TRUTH_TREES, REPEATS = 300, 150, 25, 12


def true_variance(draw, n, forest, points, generator):
    """Small forests will do: Var(mean of B trees) = Var(mean of k) - (1/k - 1/B) x the variance between trees."""
    trees = []
    for seed in range(TRUTH_SETS):
        X, y, keywords = draw(generator, n)
        small = clone(forest).set_params(n_estimators=TRUTH_TREES, random_state=seed)
        small.fit(X, y, sample_weight=keywords.get("sample_weight"))
        trees.append([t.predict_proba(points)[:, 1] if is_classifier(t) else t.predict(points) for t in small])
    between = np.var(trees, axis=1, ddof=1).mean(axis=0)
    return np.mean(trees, axis=1).var(axis=0, ddof=1) - between * (1 / TRUTH_TREES - 1 / forest.n_estimators)


def study(draw, n, forest):
    generator = np.random.default_rng(n)
    points = draw(generator, POINTS)[0]
    truth = true_variance(draw, n, forest, points, generator)
    ours, theirs = [], []
    for seed in range(REPEATS):
        X, y, keywords = draw(generator, n)
        fitted = bootjack.ForestVariance(clone(forest).set_params(random_state=seed), n_jobs=1).fit(X, y, **keywords)
        table = fitted.predict_interval(points)
        ours.append(table.variance[table["class"] == 1] if "class" in table else table.variance)
        np.random.seed(seed)
        of_class = {"class_index": 1} if is_classifier(forest) else {}
        theirs.append(forestci.random_forest_error(fitted.estimator_, X.shape, points, **of_class))
    levels = [np.mean(estimates) / truth.mean() for estimates in (ours, theirs)]
    return *levels, np.mean((theirs - truth) ** 2) / np.mean((np.array(ours) - truth) ** 2)


def main(problems):
    results = Parallel(2, return_as="generator")(delayed(study)(*problem) for problem in problems.values())
    print_header(
        "Problem",
        "Rows",
        "Trees",
        "`auto` / truth",
        "forestci / truth",
        "Squared error, forestci / `auto`",
        keep="forest_truth" if problems is REPORTED else None,
    )
    gains = []
    for (name, (_, n, forest)), (ours, theirs, gain) in zip(problems.items(), results, strict=True):
        print_row(name, f"{n:,}", f"{forest.n_estimators:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{gain:.1f}")
        gains.append(gain)
    print_row("Geometric mean", "", "", "", "", f"{np.exp(np.mean(np.log(gains))):.1f}")


if __name__ == "__main__":
    main(TUNING if sys.argv[1:] == ["tuning"] else REPORTED)
