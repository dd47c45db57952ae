"""Simulated problems for the coverage of intervals. Each draws (X, y, groups) from a generator.

`auto` and the rules for withholding an interval were chosen on CHOSEN_ON; CONFIRMED_ON played no part in that.
"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from xgboost import XGBClassifier, XGBRegressor

# Name -> (classifier, regressor). They are small, so that a million fits take minutes.
MODELS = {
    "XGBoost": (XGBClassifier(n_estimators=15, max_depth=3), XGBRegressor(n_estimators=15, max_depth=3)),
    "forest": (RandomForestClassifier(5, min_samples_leaf=4), RandomForestRegressor(5, min_samples_leaf=4)),
    "linear": (LogisticRegression(), Ridge()),
}


def _table(generator, n, columns=5, group_sizes=None):
    """Features, each row's group and the part of the outcome that its group shares."""
    X = generator.normal(size=(n, columns))
    if group_sizes is None:
        return X, None, 0
    groups = np.repeat(np.arange(n), generator.choice(group_sizes, n))[:n]
    return 0.9 * generator.normal(size=X.shape)[groups] + 0.4 * X, groups, generator.normal(size=n)[groups]


def _classes(logit, **shape):
    def draw(generator, n):
        X, groups, shared = _table(generator, n, **shape)
        return X, (generator.logistic(size=n) < logit(X) + 1.5 * shared).astype(int), groups

    return draw


def _several_classes(offsets):
    def draw(generator, n):
        X = generator.normal(size=(n, 6))
        logits = 1.5 * X[:, : len(offsets)] + offsets
        return X, (logits + generator.gumbel(size=logits.shape)).argmax(axis=1), None

    return draw


def _numbers(mean, noise, **shape):
    def draw(generator, n):
        X, groups, shared = _table(generator, n, **shape)
        return X, mean(X) + shared + noise(generator, X), groups

    return draw


def _normal(generator, X):
    return generator.normal(size=len(X))


PROBLEMS = {
    "signal": _classes(lambda X: 1.5 * X[:, 0] - X[:, 1] + X[:, 2] * X[:, 3]),
    "noise": _classes(lambda X: 0),
    "5% class": _classes(lambda X: 1.5 * X[:, 0] + X[:, 1] - 4.2),
    "groups": _classes(lambda X: 1.5 * X[:, 0] - X[:, 1], group_sizes=[5]),
    "numbers": _numbers(lambda X: 2 * X[:, 0] + np.sin(2 * X[:, 1]), _normal),
    "skewed errors": _numbers(lambda X: 2 * X[:, 0] + X[:, 1], lambda g, X: g.exponential(size=len(X))),
    "grouped numbers": _numbers(lambda X: 2 * X[:, 0] + X[:, 1], _normal, group_sizes=[5]),
    "easy classes": _classes(lambda X: 6 * X[:, 0] + 3 * X[:, 1], columns=3),
    "weak signal": _classes(lambda X: 0.6 * X[:, 0], columns=12),
    "10% class": _classes(lambda X: 2 * np.abs(X[:, 0]) - 4.4, columns=4),
    "uneven groups": _classes(lambda X: 2 * X[:, 0], group_sizes=[1, 2, 4, 12]),
    "uneven noise": _numbers(lambda X: X[:, 0] * X[:, 1], lambda g, X: _normal(g, X) * (0.3 + np.abs(X[:, 2]))),
    "wide numbers": _numbers(lambda X: X[:, :4].sum(axis=1), lambda g, X: g.laplace(size=len(X)), columns=20),
    "three classes": _several_classes([0, 0, 0]),
    "six uneven classes": _several_classes([2, 1, 0, 0, -0.5, -1]),
    "weighted classes": _classes(lambda X: 1.5 * X[:, 0] - X[:, 1] + X[:, 4]),
    "weighted numbers": _numbers(lambda X: 2 * X[:, 0], lambda g, X: _normal(g, X) * np.exp(0.3 * X[:, 4])),
}


def weights_of(problem, X):
    """Heavy rows differ from light ones, as the last column also bears on the outcome."""
    return np.exp(0.8 * X[:, 4]) if problem.startswith("weighted") else None


# (problem, model, rows, whether conservative z is run too: it costs as much as the other methods together)
CHOSEN_ON = [
    ("signal", "XGBoost", 50, False),
    ("signal", "forest", 50, False),
    ("noise", "linear", 50, False),
    ("noise", "XGBoost", 200, False),
    ("5% class", "linear", 200, True),
    ("groups", "XGBoost", 200, True),
    ("5% class", "XGBoost", 1000, False),
    ("signal", "linear", 1000, True),
    ("numbers", "XGBoost", 50, False),
    ("skewed errors", "linear", 50, True),
    ("skewed errors", "XGBoost", 200, True),
    ("grouped numbers", "forest", 200, False),
    ("skewed errors", "linear", 1000, True),
]
CONFIRMED_ON = [
    ("easy classes", "linear", 100, False),
    ("weak signal", "linear", 200, False),
    ("10% class", "forest", 400, False),
    ("uneven groups", "XGBoost", 300, False),
    ("uneven noise", "XGBoost", 300, False),
    ("wide numbers", "linear", 100, False),
]
# These are judged on every metric.
EXTENDED_TO = [
    ("three classes", "XGBoost", 150, False),
    ("six uneven classes", "linear", 600, False),
    ("weighted classes", "linear", 300, False),
    ("signal", "XGBoost", 100, False),
    ("10% class", "XGBoost", 600, False),
    ("weighted numbers", "linear", 300, False),
    ("skewed errors", "XGBoost", 100, False),
    ("5% class", "linear", 300, False),
    ("noise", "linear", 200, False),
    ("uneven groups", "linear", 300, False),
    ("easy classes", "linear", 120, False),
    ("weighted numbers", "XGBoost", 1000, False),
]
STUDIES = {"choose": CHOSEN_ON, "confirm": CONFIRMED_ON, "extend": EXTENDED_TO}
