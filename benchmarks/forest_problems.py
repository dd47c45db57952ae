"""Simulated problems for forest variance. Each draws (X, y, keywords for fit) from a generator.

The recipe of `auto` was chosen on TUNING alone; REPORTED played no part in it.
"""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor


def friedman(generator, n):
    X = generator.random((n, 6))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return X, y + generator.normal(size=n), {}


def weighted_friedman(generator, n):
    X, y, _ = friedman(generator, n)
    return X, y, {"sample_weight": generator.lognormal(size=n)}


def skewed(generator, n):
    X = generator.normal(size=(n, 5))
    return X, X[:, 0] + np.abs(X[:, 1]) + X[:, 2] * X[:, 3] / 2 + generator.exponential(size=n), {}


def patients(generator, n):
    """Five rows for each patient, alike in both features and outcome."""
    groups = np.arange(n) // 5
    X = generator.normal(size=(n // 5, 5))[groups] + 0.3 * generator.normal(size=(n, 5))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + generator.normal(size=n // 5)[groups] + 0.3 * generator.normal(size=n)
    return X, y, {"groups": groups}


def two_clouds(generator, n):
    y = generator.integers(2, size=n)
    return generator.normal(size=(n, 10)) + 0.6 * y[:, None], y, {}


def three_clouds(generator, n):
    y = generator.integers(3, size=n)
    return generator.normal(size=(n, 6)) + 1.5 * np.eye(6)[y], y, {}


def rare_events(generator, n):
    X = generator.normal(size=(n, 6))
    return X, (generator.logistic(size=n) < 1.5 * X[:, 0] + X[:, 1] - 3).astype(int), {}


def linear(generator, n):
    X = generator.normal(size=(n, 6))
    return X, X @ [2, 1, -1, 0.5, 0, 0] + 1.5 * generator.normal(size=n), {}


def step(generator, n):
    X = generator.random((n, 3))
    return X, 4 * (X[:, 0] > 0.5) + 3 * np.sin(6 * X[:, 1]) + generator.normal(size=n) * (0.3 + X[:, 2]), {}


def smooth(generator, n):
    X = generator.random((n, 4))
    return X, 5 * X[:, 0] * X[:, 1] + 3 * X[:, 2] ** 2 + 0.1 * generator.normal(size=n), {}


def logit(generator, n):
    X = generator.normal(size=(n, 8))
    return X, (generator.logistic(size=n) < 2 * X[:, 0] - X[:, 1] * X[:, 2]).astype(int), {}


def ring(generator, n):
    X = generator.normal(size=(n, 4))
    return X, ((X[:, :2] ** 2).sum(axis=1) + 0.4 * generator.normal(size=n) > 1.5).astype(int), {}


def schools(generator, n):
    """Six rows for each school, which share one feature and part of the outcome."""
    groups = np.arange(n) // 6
    X = np.column_stack([generator.random(n // 6)[groups], generator.random((n, 3))])
    return (
        X,
        3 * X[:, 0] + 2 * X[:, 1] + generator.normal(size=n // 6)[groups] + generator.normal(size=n),
        {"groups": groups},
    )


REPORTED = {
    "Friedman": (friedman, 200, RandomForestRegressor(1000)),
    "Two classes": (two_clouds, 300, RandomForestClassifier(500)),
    "Skewed errors, leaves of 5": (skewed, 500, RandomForestRegressor(500, max_features=2, min_samples_leaf=5)),
    "Three classes": (three_clouds, 1000, RandomForestClassifier(300)),
    "Groups of 5": (patients, 1000, RandomForestRegressor(300)),
    "Friedman, weighted": (weighted_friedman, 2000, RandomForestRegressor(200)),
    "Rare events, balanced": (rare_events, 3000, RandomForestClassifier(200, class_weight="balanced")),
    "Skewed errors, extra trees": (skewed, 5000, ExtraTreesRegressor(150, bootstrap=True)),
    "Two classes, large": (two_clouds, 8000, RandomForestClassifier(150)),
    "Friedman, large": (friedman, 20_000, RandomForestRegressor(100, max_features=2)),
}
TUNING = {
    "Linear": (linear, 200, RandomForestRegressor(300)),
    "Smooth": (smooth, 200, RandomForestRegressor(600, max_features=2)),
    "Logit": (logit, 250, RandomForestClassifier(400)),
    "Step, leaves of 5": (step, 500, RandomForestRegressor(400, min_samples_leaf=5, max_features=1)),
    "Ring": (ring, 1000, RandomForestClassifier(300)),
    "Linear, depth 3": (linear, 1000, RandomForestRegressor(200, max_depth=3)),
    "Smooth, extra trees": (smooth, 2000, ExtraTreesRegressor(200, bootstrap=True)),
    "Groups of 6": (schools, 600, RandomForestRegressor(200, max_features=2)),
    "Step, large": (step, 4000, RandomForestRegressor(100, max_features=1)),
}
