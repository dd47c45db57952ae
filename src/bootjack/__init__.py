"""How good is a model? Bootstrap and jackknife evaluation, cached and rerunnable."""

from bootjack.errors import FitError, IncompleteRunWarning, InputError, NegativeVarianceWarning

# Loaded on first use, so that `bootjack --help` does not wait for scikit-learn.
lazy from bootjack.api import compare, evaluate, score, score_predictions, tune
lazy from bootjack.ensembles.estimator import ForestVariance
lazy from bootjack.ensembles.folder import load
lazy from bootjack.jobs.evaluate.result import Evaluation
lazy from bootjack.methods.splitter import Bootstrap
lazy from bootjack.statistics.jackknife_variance import jackknife_variance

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
    "load",
    "score",
    "score_predictions",
    "tune",
]
