"""The predict flow."""

from prefect import flow

from bootjack.flows.chain import draw_fit_aggregate, fail_if_incomplete
from bootjack.records import Summary
from bootjack.study import PredictionStudy
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_data


@flow(name="predict", persist_result=False)
def predict(study: PredictionStudy) -> list[Summary]:
    """Predict new rows, each with a standard error. There is one run, or one for each value of a sweep."""
    summaries = []
    for single in study.expanded():
        with new_workspace() as handle:
            load_data(handle, single)
            summaries.append(draw_fit_aggregate(handle))
    fail_if_incomplete(*summaries)
    return summaries
