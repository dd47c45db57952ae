"""The models that can be asked for by name."""

import pkgutil
from importlib.util import find_spec
from typing import Any, NamedTuple

from bootjack.errors import InputError


class NamedModel(NamedTuple):
    module: str
    classification: str
    regression: str
    needs_imputing: bool = False
    needs_scaling: bool = False


NAMED = {
    "xgboost": NamedModel("xgboost", "XGBClassifier", "XGBRegressor"),
    "lightgbm": NamedModel("lightgbm", "LGBMClassifier", "LGBMRegressor"),
    "random-forest": NamedModel("sklearn.ensemble", "RandomForestClassifier", "RandomForestRegressor"),
    "extra-trees": NamedModel("sklearn.ensemble", "ExtraTreesClassifier", "ExtraTreesRegressor"),
    "hist-gradient-boosting": NamedModel(
        "sklearn.ensemble", "HistGradientBoostingClassifier", "HistGradientBoostingRegressor"
    ),
    "linear": NamedModel(
        "sklearn.linear_model", "LogisticRegression", "Ridge", needs_imputing=True, needs_scaling=True
    ),
    "baseline": NamedModel("sklearn.dummy", "DummyClassifier", "DummyRegressor"),
}


def named_estimator(name: str, kind: str) -> Any:
    named = NAMED[name]
    if find_spec(library := named.module.partition(".")[0]) is None:
        raise InputError(f"The model {name} needs its library; install it with pip install {library}.")
    estimator = pkgutil.resolve_name(f"{named.module}:{getattr(named, kind)}")()
    if (name, kind) == ("linear", "classification"):
        estimator.set_params(max_iter=1000)  # the default of 100 often stops short
    return estimator
