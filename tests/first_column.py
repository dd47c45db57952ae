"""A rare class, and a model whose performance on it is known."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class FirstColumn(ClassifierMixin, BaseEstimator):
    """Learns nothing, so its true performance is known without a fit."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, 0]

    def predict(self, X):
        return (X[:, 0] > 2).astype(int)


def rare_class(seed, rows):
    generator = np.random.default_rng(seed)
    y = (generator.random(rows) < 0.1).astype(int)
    return (0.7 * y + generator.normal(size=rows))[:, None], y
