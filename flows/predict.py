"""The predict flow."""

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.jobs.predict.study import PredictionStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow
def predict(study: PredictionStudy) -> list[Summary]:
    """Predict new rows, each with a standard error. There is one run, or one for each value of a sweep."""
    summaries = []
    for position, single in enumerate(study.expanded()):
        with opened(study.store) as store:
            summaries.append(draw_fit_aggregate(load_data(store, single, position)))
    return summaries
