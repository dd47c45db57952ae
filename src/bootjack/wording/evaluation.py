"""Evaluations and comparisons in words."""

from bootjack.records import (
    ComparisonSummary,
    Difference,
    MetricSummary,
    Summary,
)
from bootjack.wording.text import decimals, number, paragraphs, table

_FULL_FIT = "how well the model, fitted on all the rows, does on new data from the same source"
INTERVAL_FOR = {
    **dict.fromkeys(["repeated-kfold", "kfold", "jackknife", "subsample", "conservative-z"], _FULL_FIT),
    "bootstrap": "how well a fit on a bootstrap resample does on new data; such a fit sees about 63% of the rows, "
    "so this is a little pessimistic for the model fitted on all",
}


def evaluation_blocks(summary: Summary) -> list[str]:
    metrics = summary.metrics.values()
    columns = {
        "metric": list(summary.metrics),
        "estimate": [number(metric.estimate) for metric in metrics],
        f"{summary.level * 100:g}% interval": list(map(_interval, metrics)),
        "scores: mean (+/- sd)": list(map(_spread, metrics)),
        "MC error": ["-" if m.monte_carlo_error is None else f"{m.monte_carlo_error:.2g}" for m in metrics],
        "apparent": [number(metric.apparent) for metric in metrics],
        ".632": [number(metric.point632) for metric in metrics],
        ".632+": [number(metric.point632_plus) for metric in metrics],
    }
    shown = {title: cells for title, cells in columns.items() if title == "estimate" or set(cells) != {"-"}}
    lines = [f"The interval is for {summary.interval_for}."] if any(m.lower is not None for m in metrics) else []
    if "MC error" in shown:
        lines.append("MC error is how far the estimate would move with other resamples.")
    if "apparent" in shown:
        lines.append("The last three columns flatter a model that memorises its rows.")
    if summary.method == "jackknife":
        lines.append("The estimate pools the predictions; the scores are of one row or group each, and can mislead.")
    if summary.method in ("jackknife", "kfold") and (rows := summary.influential_rows):
        effects = ", ".join(f"{row.row} ({row.effect:+.2g})" for row in rows)
        lines.append(f"The rows that move {rows[0].metric} most, counting from 0 those with a target: {effects}.")
    return [table([list(shown), *zip(*shown.values(), strict=True)]), paragraphs([" ".join(lines)])]


def comparison_blocks(summary: ComparisonSummary) -> list[str]:
    title = f"{summary.level * 100:g}% interval"
    names = dict.fromkeys(name for metrics in summary.models.values() for name in metrics)
    own = [
        [name, label, number(metrics[name].estimate), _interval(metrics[name])]
        for name in names
        for label, metrics in summary.models.items()
        if name in metrics
    ]
    gaps = [[d.metric, f"{d.a} - {d.b}", number(d.estimate), _interval(d), d.verdict] for d in summary.differences]
    meaning = "Differences are paired on the same resamples, and each metric's intervals are widened to hold together."
    return [
        table([["metric", "model", "estimate", title], *own]),
        table([["metric", "difference", "estimate", title, "verdict"], *gaps]),
        paragraphs([f"Intervals are for {summary.interval_for}. {meaning}"] if summary.interval_for else []),
        paragraphs([str(summary.verdict)]),
    ]


def _interval(metric: MetricSummary | Difference) -> str:
    if metric.lower is None or metric.upper is None:
        return "-"
    width = metric.upper - metric.lower
    return f"{number(metric.lower, width)} to {number(metric.upper, width)}"


def _spread(metric: MetricSummary) -> str:
    mean, sd = metric.resample_mean, metric.resample_sd
    if mean is None or not sd or sd < 1e-8:
        return number(mean) + ("" if sd is None else f" (+/- {number(sd)})")
    places = max(decimals(sd, 1), decimals(mean, 2))
    return f"{mean:,.{places}f} (+/- {sd:,.{places}f})"
