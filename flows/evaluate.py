"""The evaluate flow."""

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow
def evaluate(study: EvaluationStudy) -> Summary:
    """Estimate how well a model predicts new rows. Fits that the store already has are reused."""
    with opened(study.store) as store:
        return draw_fit_aggregate(load_data(store, study))
