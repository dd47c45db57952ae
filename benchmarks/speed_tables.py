"""The tables that speed is measured on. None was used to tune anything."""

import numpy as np
import pandas as pd


def table(rows, columns=20, classes=2, categories=0, seed=2027):
    """With `classes` of 0 the target is a number. `categories` columns are text, with 300 values each."""
    generator = np.random.default_rng(seed)
    X = generator.standard_normal((rows, columns))
    signal = X[:, :5] @ [1, -1, 0.5, 0.5, 0.2] + np.sin(2 * X[:, 0]) * X[:, 1] + generator.standard_normal(rows)
    frame = pd.DataFrame(X, copy=False).add_prefix("x")
    for at in range(categories):
        codes = generator.zipf(1.3, rows) % 300
        signal += generator.normal(scale=0.3, size=300)[codes]
        frame[f"c{at}"] = [f"kind {code}" for code in codes]
    y = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes)) if classes else signal
    return frame, pd.Series(y, name="y")


def as_numbers(X):
    """What a peer is given in place of text: the one-hot encoding that bootjack makes for itself."""
    from sklearn.preprocessing import OneHotEncoder

    text = X.select_dtypes("str")
    if text.empty:
        return np.ascontiguousarray(X)
    encoded = OneHotEncoder(max_categories=100, sparse_output=False).fit_transform(text)
    return np.hstack([X.drop(columns=text.columns), encoded])
