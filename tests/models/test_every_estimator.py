"""Every classifier and regressor that scikit-learn has, so that a new release cannot break a shortcut unseen."""

import inspect

import numpy as np
import pandas as pd
import pytest
from plain_loop import assert_equals_plain_loop
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import all_estimators, get_tags

import bootjack

pytestmark = pytest.mark.filterwarnings("ignore")

GENERATOR = np.random.default_rng(0)
X = np.column_stack([GENERATOR.choice([10, 3, 7, 1], 70), GENERATOR.random((70, 3))])
NUMBERS = 1 + X[:, 0] % 3 + X[:, 1] + GENERATOR.random(70)
SETTINGS = {"n_estimators": 4, "max_iter": 20, "n_components": 1, "radius": 50, "max_subpopulation": 50}
OWN_SETTINGS = {
    "SelfTrainingClassifier": {"estimator": LogisticRegression()},
    "OrthogonalMatchingPursuitCV": {"max_iter": 3},
}
# What changes the way from X to the trees, one at a time.
VARIANTS = {"categorical_features": [0], "monotonic_cst": [0, 1, 0, 0], "class_weight": "balanced"}


def estimators():
    for name, kind in all_estimators(["classifier", "regressor"]):
        accepted = inspect.signature(kind).parameters
        inner = LogisticRegression() if "Classifier" in name else Ridge()
        needed = {"estimator": inner, "estimators": [("a", inner), ("b", type(inner)(fit_intercept=False))]}
        settings = {key: needed[key] for key, p in accepted.items() if key in needed and p.default is p.empty}
        settings |= {key: value for key, value in SETTINGS.items() if key in accepted}
        settings |= OWN_SETTINGS.get(name, {})
        if get_tags(model := kind(**settings)).target_tags.single_output and name != "IsotonicRegression":
            yield pytest.param(model, id=name)
            for key in VARIANTS.keys() & accepted.keys() if "Forest" in name or "Trees" in name else []:
                yield pytest.param(kind(**settings, **{key: VARIANTS[key]}), id=f"{name}-{key}")


@pytest.mark.parametrize("model", sorted(estimators(), key=lambda case: case.id))
@pytest.mark.slow
def test_it_equals_a_plain_loop(model):
    y = np.where(np.median(NUMBERS) < NUMBERS, "high", "low").astype(object) if is_classifier(model) else NUMBERS
    x = (X * 2).round() if get_tags(model).input_tags.categorical and "NB" in type(model).__name__ else X
    for table in (x, pd.DataFrame(x).add_prefix("x")):
        result = bootjack.evaluate(model, table, y, method="kfold", folds=2, n_jobs=1, groups=False, duplicates="apart")
        assert_equals_plain_loop(result, model, table, y)
