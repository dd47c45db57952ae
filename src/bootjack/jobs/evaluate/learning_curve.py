"""Would more rows help? The fits on halves say what the last doubling gained."""

import numpy as np

from bootjack.jobs.evaluate.summary import CurvePoint
from bootjack.methods.assessment import Assessment
from bootjack.methods.extrapolated import Extrapolated
from bootjack.methods.method import Withheld
from bootjack.wording import figure

# A gain under this share of the distance from a perfect score is not worth twice the rows.
_LITTLE = 0.01


def learning_curve(assessment: Assessment, rows: int) -> list[CurvePoint]:
    """For each metric that was corrected: at half a fold's training rows, at all of those, and at the whole table."""
    points = []
    for name, found in assessment.evidence.items():
        if found.gap is not None:
            trained, plain = _trained(assessment, rows), found.estimate - found.correction
            half = float(np.clip(plain + found.gap.estimate, *assessment.metrics[name].bounds))
            sizes = {round(trained / 2): half, round(trained): plain, rows: found.estimate}
            points += [CurvePoint(metric=name, rows=size, estimate=value) for size, value in sizes.items()]
    return points


def more_rows(assessment: Assessment, curve: list[CurvePoint], level: float) -> str | None:
    """By the first metric that is known to be better one way."""
    points = [point for point in curve if assessment.metrics[point.metric].better]
    if not points or isinstance(interval := assessment.interval(name := points[0].metric, level), Withheld):
        return None
    (half, whole), metric, gap = points[:2], assessment.metrics[name], assessment.evidence[name].gap
    assert gap is not None and isinstance(assessment.method, Extrapolated)
    if (ends := assessment.method.doubling(gap, level)) is None:
        return None
    least, most = sorted(end * metric.better for end in ends)
    if most <= _LITTLE * metric.shortfall(whole.estimate):
        answer = "More rows would not help this model much"
    else:
        answer = (
            "More rows would help, though less at each doubling" if least > 0 else "Cannot tell if more rows would help"
        )
    moved = f"{half.metric} went from {figure(half.estimate, interval)} to {figure(whole.estimate, interval)}"
    return f"{answer}: between fits on {half.rows:,} and {whole.rows:,} rows, {moved}."


def _trained(assessment: Assessment, rows: int) -> float:
    return rows * (1 - assessment.method.test_units / assessment.method.units)
