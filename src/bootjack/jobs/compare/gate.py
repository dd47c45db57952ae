"""The release gate: whether one model of a comparison may go out."""

from collections.abc import Iterable, Mapping
from copy import replace
from pathlib import Path
from typing import Any

from bootjack.errors import InputError, unknown
from bootjack.jobs.compare.summary import Finding, Gate
from bootjack.metrics.metric import Metric
from bootjack.wording import number


def planned_gate(study: Any, metrics: Mapping[str, Mapping[str, Metric]]) -> Gate | None:
    """`metrics` are each model's."""
    if study is None or (wanted := study.fail_if_worse) is None:
        return None
    alike = [label for label in metrics if wanted == label] or [
        label for label in metrics if Path(wanted).name in (label, Path(label).stem)
    ]
    if len(alike) != 1:
        raise unknown("model label", wanted, metrics)
    name, metric = next(iter(next(iter(metrics.values())).items()))
    if not metric.has_direction:
        raise InputError(
            f"It is not known whether a higher {name} is better; put a built-in metric first for the gate."
        )
    return Gate(model=alike[0], metric=name, margin=study.margin)


def judged(gate: Gate, findings: Iterable[Finding], rivals: Iterable[str]) -> Gate:
    """With no margin a model passes unless it is shown to be worse; with one, only if it is shown not to be."""
    leads: dict[str, tuple[float, float]] = {}
    for row, lead in findings:
        if row.metric == gate.metric and gate.model in (row.a, row.b) and lead is not None:
            leads |= {row.b: lead} if row.a == gate.model else {row.a: (-lead[1], -lead[0])}
    faults = []
    for rival in (rival for rival in rivals if rival != gate.model):
        if rival not in leads:
            faults.append(f"has no interval against {rival}")
        elif gate.margin is None and leads[rival][1] < 0:
            faults.append(f"is worse than {rival}")
        elif gate.margin is not None and leads[rival][0] < -gate.margin:
            faults.append(
                f"may be worse than {rival} by {number(-leads[rival][0])}, over the margin of {gate.margin:g}"
            )
    passing = (
        "is not shown to be worse than another" if gate.margin is None else f"is within {gate.margin:g} of the best"
    )
    message = (
        f"The gate {'FAILS' if faults else 'passes'}: by {gate.metric}, {gate.model} {' and '.join(faults) or passing}."
    )
    return replace(gate, passed=not faults, message=message)
