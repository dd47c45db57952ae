"""Whether a model memorises its rows, which the optimism bootstrap cannot make up for."""

from dataclasses import replace

import numpy as np

from bootjack.errors import InputError
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.metrics.registry import METRICS
from bootjack.models.fitting import Fitter
from bootjack.models.parts import steps_of
from bootjack.models.resolve import Model
from bootjack.pipeline.fit import trial_fit
from bootjack.resampling.resample import Whole

# The share of pure noise that a fit may explain in its own rows. A linear model's is about twice its columns over its
# rows, and is the very thing that the method was made for.
_MOST_LEARNT, _MOST_BY_LINEAR = 0.3, 0.8


def refuse_memorising(run: EvaluationRun, model: Model) -> None:
    """By one fit on a resample, with the outcomes shuffled."""
    data, drawn = run.dataset, next(run.draw())
    order = np.random.default_rng(0).permutation(data.rows)
    noise = replace(data.target, values=data.target.values[order], truth=data.target.truth[order])
    fitter = Fitter(model, data.X, noise, data.groups)
    if (trial := trial_fit(replace(run, fitter=fitter), Whole(data.rows, drawn), 0)[0]).error:
        return  # the run will say what is wrong
    held, own_rows = trial.value, drawn.split()[0]
    loss = METRICS["mse" if not len(noise.classes) else "error" if held.probabilities is None else "brier"]
    left, of_constant = (loss.score(own.of_rows(own_rows), noise) for own in (held, noise.no_skill()))
    is_linear = type(steps_of(fitter.estimator)[-1]).__module__.startswith("sklearn.linear_model")
    if of_constant and (learnt := 1 - left / of_constant) > (_MOST_BY_LINEAR if is_linear else _MOST_LEARNT):
        raise InputError(
            f"{run.summary.model} memorises its rows: it explained {learnt:.0%} of outcomes that had been shuffled. "
            "The optimism bootstrap would flatter it; use the method auto."
        )
