"""What the Python interface returns, for any command."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

from bootjack.errors import InputError, unknown
from bootjack.notes import Note
from bootjack.reports.account import plain_report
from bootjack.store.records import FitCounts, Importance, Manifest, Subgroup
from bootjack.store.store import Store
from bootjack.studies.anchoring import check_report_file
lazy from bootjack.reports.drawing import Plot, as_figure, exhibits_of
lazy from bootjack.reports.page import render, write_report


class Result:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store, self._manifest, summary = store, manifest, manifest.summary
        self.run: str = summary.run
        self.status: str = summary.status
        self.fits: FitCounts = summary.fits
        self.notes: list[Note] = summary.notes

    @property
    def subgroups(self) -> pd.DataFrame:
        """Where one centre is left out at a time: each one's metrics."""
        return pd.DataFrame(map(dict, self._manifest.summary.subgroups), columns=list(Subgroup.model_fields))

    @property
    def importance(self) -> pd.DataFrame:
        """With `importance`: a row for each feature, greatest first; and for each model, if there are several."""
        table = pd.DataFrame(map(dict, self._manifest.summary.importance), columns=list(Importance.model_fields))
        table = table.set_index(["model", "feature"] if len(self._manifest.summary.model_metrics()) > 1 else "feature")
        return table[["estimate", "lower", "upper", "standard_error"]].astype(float).assign(metric=table.metric)

    def plot(self, kind: str | None = None) -> Figure:
        """The report's plots on one matplotlib figure, or those of one kind, such as "roc"."""
        if not (plots := [plot for plot in exhibits_of(self._store, self._manifest) if isinstance(plot, Plot)]):
            raise InputError("This run has nothing to plot.")
        if not (chosen := [plot for plot in plots if kind in (None, plot.kind)]):
            raise unknown("plot", kind, dict.fromkeys(plot.kind for plot in plots))
        return as_figure(chosen)

    def report(self, file: str | os.PathLike[str]) -> Path:
        """Writes the HTML report."""
        check_report_file(os.fspath(file))
        return Path(write_report(self._store, self._manifest, str(Path(file).expanduser().resolve())))

    def to_dict(self) -> dict[str, Any]:
        """What the command line prints with --json."""
        return self._manifest.summary.model_dump(mode="json")

    def __repr__(self) -> str:
        return plain_report(self._manifest.summary)

    def _repr_html_(self) -> str:
        return render("notebook.html", self._manifest.summary)
