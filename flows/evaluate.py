"""The evaluate flow."""

from prefect import flow

from bootjack.flows.chain import draw_fit_aggregate, fail_if_incomplete
from bootjack.records import Summary
from bootjack.study import Study
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_data


@flow(name="evaluate", persist_result=False)
def evaluate(study: Study) -> Summary:
    """Estimate how well a model predicts new rows. Fits that the store already has are reused."""
    with new_workspace() as handle:
        load_data(handle, study)
        summary = draw_fit_aggregate(handle)
    fail_if_incomplete(summary)
    return summary
