"""What `bootjack.tune` returns."""

from functools import cached_property
from typing import Any

import pandas as pd

from bootjack.jobs.evaluate.result import Evaluation
from bootjack.jobs.tune.run import TuningRun


class Tuning(Evaluation):
    """An evaluation of the tuned model that allows for the choice.

    Attributes:
        best_params: Those that won.
        model: The model with them, fitted on all the rows.
    """

    def __init__(self, run: TuningRun) -> None:
        super().__init__(run.store, run.manifest, run.metrics)
        self._summary = run.manifest.summary
        self.best_params: dict[str, Any] = run.fitter.candidates[run.best].settings
        self.model: Any = run.model

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row for each, the best first, and a column for each parameter. `tied` ones cannot be told from the best."""
        rows = self._summary.candidates
        table = pd.DataFrame(map(dict, rows))
        each = pd.DataFrame([row.params for row in rows])
        return table.assign(tied=table.status.isin(["best", "tied"])).join(each, suffixes=("", "_parameter"))

    @cached_property
    def gain(self) -> pd.DataFrame:
        """By metric: the estimate of tuned - untuned, with its interval and a verdict."""
        columns = ["metric", "estimate", "lower", "upper", "standard_error", "verdict"]
        table = pd.DataFrame(map(dict, self._summary.gain), columns=columns).set_index("metric")
        return table.assign(untuned=[self._summary.untuned[name].estimate for name in table.index])

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            object.__new__,
            (Tuning,),
            {key: own for key, own in vars(self).items() if key != "_resamples"} | {"_metrics": None},
        )
