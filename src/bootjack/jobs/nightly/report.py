"""A night's section of the report."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from bootjack.reports.drawing import ALERT, GREY, INK, Plot, label
from bootjack.store.history import read_history
from bootjack.store.records import Manifest
from bootjack.store.store import Store

_NIGHTS = 90


def exhibits(store: Store, manifest: Manifest) -> Iterator[Plot]:
    night = manifest.summary.night
    assert night is not None
    is_one_model = len({check.model for check in night.checks}) == 1
    rows = [row for row in read_history(store, night.study) if row["started"] <= night.started]
    for at, check in enumerate(night.checks):
        own = [row for row in rows if row["metric"] == check.metric and (is_one_model or row["model"] == check.model)]
        if (
            nights := pd.DataFrame(own[-_NIGHTS:], columns=list(own[-1] if own else ["estimate"]))
        ).estimate.count() > 1:
            yield trend_plot(night.name_of(check), nights, is_key=at == 0)


def is_alarm(rows: pd.DataFrame) -> pd.Series:
    """For each row of the history: whether its night was one."""
    told = rows["alarm"].notna() if "alarm" in rows else False
    return rows.verdict.isin(["worse", "lost"]) | rows.past_floor | told


def trend_plot(name: str, nights: pd.DataFrame, is_key: bool = False) -> Plot:
    """`nights` are one model's and one metric's rows of the history."""
    nights = nights.astype(dict.fromkeys(["estimate", "lower", "upper", "reference_estimate", "floor"], float))
    nights = nights.assign(started=nights.started.dt.tz_localize(None), failed=is_alarm(nights))
    scored = nights[nights.estimate.notna()]

    def draw(axes: Axes) -> None:
        axes.vlines(scored.started, scored.lower, scored.upper, color=INK, alpha=0.35, linewidth=2)
        axes.plot(scored.started, scored.estimate, "o-", color=INK, markersize=3.5, linewidth=1)
        reference = scored.estimate.where(scored.verdict == "first", scored.reference_estimate)
        for values, style, colour, text in [(reference, "--", GREY, "reference"), (scored.floor, ":", ALERT, "floor")]:
            if values.nunique(dropna=False) > 1:
                axes.step(scored.started, values, style, where="post", color=colour, linewidth=1, label=text)
            elif values.count():
                axes.axhline(values.iloc[0], linestyle=style, color=colour, linewidth=1, label=text)
        if (failed := scored.metric_verdict.isin(["worse", "lost"]) | scored.past_floor).any():
            axes.plot(scored.started[failed], scored.estimate[failed], "X", color=ALERT, markersize=8, label="failed")
        if len(alarms := nights.started[nights.failed]):
            foot = axes.get_xaxis_transform()
            axes.plot(alarms, [0] * len(alarms), "^", color=ALERT, label="alarm", transform=foot, clip_on=False)
        axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=2, maxticks=6))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
        axes.set_ylabel(label(scored.metric.iloc[-1]))
        axes.legend(
            frameon=False, loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=4, columnspacing=1, handlelength=1.5
        )

    caption = "Each night's estimate and interval. Times are UTC."
    return Plot("trend", f"{name}, night by night", caption, draw, is_key=is_key)
