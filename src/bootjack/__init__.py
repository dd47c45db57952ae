"""How good is a model? Bootstrap and jackknife evaluation, cached and rerunnable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bootjack.errors import FitError, IncompleteRunWarning, InputError, NegativeVarianceWarning

if TYPE_CHECKING:
    from bootjack.api import compare, evaluate
    from bootjack.forests.estimator import ForestVariance
    from bootjack.resampling.splitter import Bootstrap
    from bootjack.result import Evaluation
    from bootjack.statistics.jackknife_variance import jackknife_variance

__version__ = "0.1.0"
__all__ = [
    "Bootstrap",
    "Evaluation",
    "FitError",
    "ForestVariance",
    "IncompleteRunWarning",
    "InputError",
    "NegativeVarianceWarning",
    "compare",
    "evaluate",
    "jackknife_variance",
]

# Loaded on first use, so that `bootjack --help` does not wait for scikit-learn.
_HOMES = {
    "Bootstrap": "bootjack.resampling.splitter",
    "Evaluation": "bootjack.result",
    "ForestVariance": "bootjack.forests.estimator",
    "compare": "bootjack.api",
    "evaluate": "bootjack.api",
    "jackknife_variance": "bootjack.statistics.jackknife_variance",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bootjack' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
