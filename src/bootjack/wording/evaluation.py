"""Evaluations and comparisons in words."""

from bootjack.records import (
    ComparisonSummary,
    Difference,
    MetricSummary,
    Subgroup,
    Summary,
)
from bootjack.wording.text import Block, decimals, number

_FULL_FIT = "how well the model, fitted on all the rows, does on new data from the same source"
INTERVAL_FOR = {
    **dict.fromkeys(["repeated-kfold", "kfold", "jackknife", "subsample", "conservative-z"], _FULL_FIT),
    "bootstrap": "how well a fit on a bootstrap resample does on new data; such a fit sees about 63% of the rows, "
    "so this is a little pessimistic for the model fitted on all",
}


def evaluation_blocks(summary: Summary) -> list[Block]:
    metrics = summary.metrics.values()
    columns = {
        "metric": list(summary.metrics),
        "estimate": [number(metric.estimate) for metric in metrics],
        f"{summary.level * 100:g}% interval": list(map(interval_text, metrics)),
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
    return [[list(shown), *zip(*shown.values(), strict=True)], " ".join(lines)]


def comparison_blocks(summary: ComparisonSummary) -> list[Block]:
    title = f"{summary.level * 100:g}% interval"
    names = dict.fromkeys(name for metrics in summary.models.values() for name in metrics)
    own = [
        [name, label, number(metrics[name].estimate), interval_text(metrics[name])]
        for name in names
        for label, metrics in summary.models.items()
        if name in metrics
    ]
    gaps = [[d.metric, f"{d.a} - {d.b}", number(d.estimate), interval_text(d), d.verdict] for d in summary.differences]
    meaning = "Differences are paired on the same resamples, and each metric's intervals are widened to hold together."
    return [
        [["metric", "model", "estimate", title], *own],
        [["metric", "difference", "estimate", title, "verdict"], *gaps],
        f"Intervals are for {summary.interval_for}. {meaning}" if summary.interval_for else "",
        str(summary.verdict),
    ]


def subgroup_blocks(summary: Summary) -> list[Block]:
    if not (rows := summary.subgroups):
        return []
    header = ["metric", rows[0].column, "model", "rows tested", "estimate", f"{summary.level * 100:g}% interval"]
    cells = [[r.metric, r.value, r.model, f"{r.rows:,}", number(r.estimate), interval_text(r)] for r in rows]
    shown = [at for at in range(len(header)) if at != 2 or len({row.model for row in rows}) > 1]
    meaning = "Each subgroup is scored by the fits above. Each interval holds by itself, so among many, one may miss."
    if any(row.lower is None for row in rows):
        meaning += " A dash marks too few rows, or too few of a class."
    return [[[row[at] for at in shown] for row in [header, *cells]], meaning]


def interval_text(metric: MetricSummary | Difference | Subgroup) -> str:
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
