"""A study's history as one page."""

from typing import Any

import pandas as pd

from bootjack.errors import InputError, counted, listing
from bootjack.jobs.nightly.report import is_alarm, trend_plot
from bootjack.reports.drawing import as_data_uri
from bootjack.reports.page import TEMPLATES, write_page
from bootjack.store.history import Row, nights_of, read_history
from bootjack.store.store import Store
from bootjack.wording import interval_text, number


def write_history_page(store: Store, study: str, file: str | None) -> str:
    """To `file`, or else into the store. Returns the place."""
    if not (rows := read_history(store, study)):
        known = listing(store.files.names("history"))
        raise InputError(f"There is no night of {study!r} in {store.location}{f', which has {known}' * bool(known)}.")
    history, nights = pd.DataFrame(rows), nights_of(rows)
    # A study of one model may change it, and keeps its line.
    history["line"] = history.metric.where(
        history.groupby("night").model.transform("nunique") == 1, history.metric + " of " + history.model
    )
    plots = [trend_plot(str(name), own) for name, own in history.groupby("line", sort=False) if own.estimate.count()]
    alarms = set(history.night[is_alarm(history)])
    first = {row.night: row for row in history[::-1].itertuples()}
    table = [
        [
            f"{night['started']:%Y-%m-%d %H:%M}",
            ("ALARM: " if night["night"] in alarms else "") + (night["verdict"] or night["status"]),
            _figure(first[night["night"]]),
            f"{night['rows']:,}",
            night["run"],
        ]
        for night in reversed(nights)
    ]
    page = TEMPLATES.get_template("history.html").render(
        study=study,
        answer=f"{study}: {counted(len(nights), 'night')} and {counted(len(alarms), 'alarm')}. Last: {table[0][1]}.",
        is_alarming=nights[-1]["night"] in alarms,
        plots=[(plot, as_data_uri(plot)) for plot in plots],
        events=[
            (f"{night['started']:%Y-%m-%d %H:%M}", night["night"] in alarms, _event(night))
            for night in reversed(nights)
            if night["night"] in alarms or night.get("drift")
        ],
        nights=[["night (UTC)", "verdict", "first metric", "rows", "run"], *table],
    )
    return write_page(store, page, f"pages/{study}.html", file)


def _figure(row: Any) -> str:
    if pd.isna(row.estimate):
        return "-"
    return f"{row.line} {number(row.estimate)}" + f" ({interval_text(row)})" * bool(pd.notna(row.lower))


def _event(night: Row) -> str:
    """A night from before these words were kept has only its verdict."""
    told = night.get("alarm") or (f"Drift: {night['drift']}." if night.get("drift") else f"{night['verdict']}.")
    return told + f" Changed: {night['changes']}." * bool(night["changes"])
