"""The predict flow."""

from bootjack.flows.chain import bootjack_flow, draw_fit_aggregate, fail_unless_sound
from bootjack.records import Summary
from bootjack.study import PredictionStudy
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_data


@bootjack_flow(name="predict")
def predict(study: PredictionStudy) -> list[Summary]:
    """Predict new rows, each with a standard error. There is one run, or one for each value of a sweep."""
    summaries = []
    for position, single in enumerate(study.expanded()):
        with new_workspace() as handle:
            load_data(handle, single, position)
            summaries.append(draw_fit_aggregate(handle))
    fail_unless_sound(*summaries)
    return summaries
