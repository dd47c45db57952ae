"""The .632 and .632+ estimates (Efron and Tibshirani 1997). Both flatter a model that memorises its rows."""

import numpy as np

from bootjack.metrics.metric import Metric
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


def blended(metric: Metric, out_of_bag: float, own: Predictions, target: Target) -> tuple[float, float, float]:
    """The apparent, .632 and .632+ values. `own` are the full-data model's predictions of its own rows."""
    if metric.negation_of is not None:
        apparent, plain, plus = blended(metric.negation_of, -out_of_bag, own, target)
        return -apparent, -plain, -plus
    apparent, chance = metric.score(own, target), metric.by_chance(own, target) if metric.by_chance else np.nan
    # The formulas are for a loss that is a mean over rows: the square of RMSE, and minus a score.
    power, sign = metric.power, -1 if metric.better == 1 else 1
    own_loss, held_loss, chance_loss = (sign * value**power for value in (apparent, out_of_bag, chance))
    plain = 0.368 * own_loss + 0.632 * held_loss
    capped = min(held_loss, chance_loss)
    overfit = (capped - own_loss) / (chance_loss - own_loss) if capped > own_loss else 0
    plus = plain + (capped - own_loss) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
    blends = (float(np.clip((sign * loss) ** (1 / power), *metric.bounds)) for loss in (plain, plus))
    return apparent, next(blends), next(blends) if np.isfinite(chance) else np.nan
