"""The evaluate flow."""

from bootjack.flows.chain import bootjack_flow, draw_fit_aggregate, opened, sound
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow(name="evaluate")
def evaluate(study: EvaluationStudy) -> Summary:
    """Estimate how well a model predicts new rows. Fits that the store already has are reused."""
    with opened(study.store) as store:
        return sound(draw_fit_aggregate(load_data(store, study)))[0]
