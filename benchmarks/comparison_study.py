"""How often compare's test calls two models different: when they are equally good, and when they are not.

python benchmarks/comparison_study.py [REPLICATIONS]

One learner gets two sets of features. With no gap, the sets are exchangeable. The baseline is left out, so
the interval is not widened for it as it would be in a real comparison.
"""

import sys

import numpy as np
from coverage_fits import target_of
from coverage_problems import MODELS
from joblib import Parallel, delayed
from sklearn import config_context
from timing import print_header, print_row

from bootjack.jobs.compare.differences import differences
from bootjack.methods.assessment import Assessment
from bootjack.methods.extrapolated import Extrapolated
from bootjack.metrics.registry import METRICS
from bootjack.models.fitting import Fitter
from bootjack.models.resolve import Model

ROWS, NAMES = 200, ["accuracy", "roc_auc", "log_loss"]


def called_different(model, second_effect, seed):
    generator = np.random.default_rng([round(100 * second_effect), seed])
    X = generator.normal(size=(ROWS, 6))
    y = (generator.logistic(size=ROWS) < 1.2 * X[:, 0] + second_effect * X[:, 3]).astype(int)
    target, design = target_of("", X, y, y), Extrapolated(ROWS, 0, strata=y).planned(None)
    resamples = list(design.resamples(seed))
    assessments = {}
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for label, features in {"a": X[:, :3], "b": X[:, 3:]}.items():
            fitter = Fitter(Model(MODELS[model][0]), features, target)
            fits = [fitter(resample, k) for k, resample in enumerate(resamples)]
            halves = [fitter(design.half(k, resamples[k], seed), k) for k in design.halved]
            metrics = {name: METRICS[name] for name in NAMES}
            assessments[label] = Assessment(metrics, target, design, fits.copy, halves=halves.copy)
    return [found.leader is not None for found in differences(assessments, 0.95, {"a": 0, "b": 1})]


def main(replications):
    print_header("Learner", "Effects of the two sets", "Replications", *NAMES)
    for model, effect, count in [
        ("XGBoost", 1.2, 1),
        ("linear", 1.2, 0.25),
        ("XGBoost", 0.4, 0.1),
        ("linear", 0.4, 0.1),
    ]:
        seeds = range(round(replications * count))
        shares = np.mean(Parallel(2)(delayed(called_different)(model, effect, seed) for seed in seeds), axis=0)
        print_row(model, f"1.2 and {effect}", f"{len(seeds):,}", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
