"""The fits that a user would make, to hold ours against."""

import numpy as np
from sklearn.base import clone
from xgboost import XGBModel


def assert_equals_plain_loop(result, model, X, y):
    take = X.iloc if hasattr(X, "iloc") else X
    assert result.status == "complete"
    for k, held in result.predictions.groupby("resample"):
        train, test = result.split(k)
        own = clone(model)
        if own.get_params().get("random_state", 0) is None:
            own.set_params(random_state=result.model_seed(k))
        # XGBoost would take every core, and crawl on a busy machine.
        for part in [own, *own.get_params().values()]:
            if isinstance(part, XGBModel):
                part.set_params(n_jobs=1)
        own.fit(take[train], y[train])
        np.testing.assert_array_equal(held.row, test)
        if held.prediction.dtype.kind == "f":
            np.testing.assert_allclose(held.prediction, own.predict(take[test]).ravel(), rtol=1e-9)
        else:
            np.testing.assert_array_equal(held.prediction, own.predict(take[test]))
        if hasattr(own, "predict_proba"):
            columns = [f"probability_{label}" for label in own.classes_]
            np.testing.assert_allclose(held[columns], own.predict_proba(take[test]), rtol=1e-9, atol=1e-15)
