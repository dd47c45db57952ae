"""Fitted objects as bytes that run no code of their own when read: XGBoost's format, or skops'."""

import json
import zipfile
from typing import Any, NamedTuple

lazy import xgboost
lazy from skops import io as skops

from bootjack.errors import InputError, listing, one_line
from bootjack.models.parts import is_plain_xgboost
from bootjack.models.prepared import PreparedModel

# Beyond those that skops trusts. Whole libraries cannot be listed, as some of their functions run commands.
_TRUSTED = frozenset(
    """
    collections.OrderedDict functools.partial numpy.dtype
    lightgbm.basic.Booster lightgbm.sklearn.LGBMClassifier lightgbm.sklearn.LGBMRegressor
    sklearn.calibration._CalibratedClassifier sklearn.calibration._SigmoidCalibration
    sklearn.compose._column_transformer.make_column_selector
    sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor
    sklearn.feature_selection._univariate_selection.f_classif
    sklearn.feature_selection._univariate_selection.f_regression
    sklearn.metrics._dist_metrics.EuclideanDistance64 sklearn.metrics._dist_metrics.ManhattanDistance64
    sklearn.neighbors._ball_tree.BallTree sklearn.neighbors._kd_tree.KDTree
    sklearn.neural_network._stochastic_optimizers.AdamOptimizer
    sklearn.tree._tree.Tree sklearn.utils.validation.check_array
    xgboost.core.Booster xgboost.sklearn.XGBClassifier xgboost.sklearn.XGBRegressor
    """.split()  # noqa: SIM905
)
_WRAPPERS, _ATTRIBUTE = ("XGBClassifier", "XGBRegressor"), "bootjack_member"
_OF_WRAPPER = ("missing", "enable_categorical", "feature_types")  # XGBoost's file leaves these out


class Packed(NamedTuple):
    suffix: str
    content: bytes


def packed(value: Any) -> Packed:
    try:
        content = skops.dumps(value, compression=zipfile.ZIP_ZSTANDARD, compresslevel=1)
    except Exception as error:
        raise InputError(f"This model cannot be saved without a pickle ({one_line(error, 200)}).") from error
    if foreign := sorted(set(skops.get_untrusted_types(data=content)) - _TRUSTED):
        raise InputError(
            f"A saved ensemble runs no code but that of known models, so it cannot hold {listing(foreign, 3)}; "
            "use scikit-learn's own steps, or pickle a ForestVariance."
        )
    return Packed(".skops", content)


def unpacked(file: Packed) -> Any:
    return skops.loads(file.content, trusted=list(_TRUSTED))


def has_own_format(estimator: Any) -> bool:
    return is_plain_xgboost(estimator) and not callable(estimator.objective)


def packed_models(models: list[Any]) -> Packed:
    """Trees, or a single whole model."""
    if not isinstance(model := models[0], PreparedModel):
        return packed({"trees": models})
    around = model.around()
    if not has_own_format(estimator := model.estimator):
        return packed({"estimator": estimator, "around": json.dumps(around)})
    around |= {"wrapper": type(estimator).__name__, "params": {key: getattr(estimator, key) for key in _OF_WRAPPER}}
    (booster := estimator.get_booster()).set_attr(**{_ATTRIBUTE: json.dumps(around)})
    return Packed(".ubj", bytes(booster.save_raw("ubj")))


def unpacked_models(file: Packed) -> list[Any]:
    if file.suffix == ".ubj":
        around = json.loads(xgboost.Booster(model_file=bytearray(file.content)).attr(_ATTRIBUTE) or "")
        estimator = (xgboost.XGBClassifier, xgboost.XGBRegressor)[_WRAPPERS.index(around["wrapper"])]()
        estimator.load_model(bytearray(file.content))
        estimator.set_params(**around["params"])
    elif "trees" in (found := unpacked(file)):
        return found["trees"]
    else:
        estimator, around = found["estimator"], json.loads(found["around"])
    return [PreparedModel.of(estimator, around)]
