"""The compare flow."""

from prefect import flow

from bootjack.flows.chain import draw_fit_aggregate, fail_if_incomplete
from bootjack.records import Summary
from bootjack.study import ComparisonStudy
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_data


@flow(name="compare", persist_result=False)
def compare(study: ComparisonStudy) -> Summary:
    """Compare models on the same resamples, with each other and with a no-skill baseline."""
    with new_workspace() as handle:
        load_data(handle, study)
        summary = draw_fit_aggregate(handle)
    fail_if_incomplete(summary)
    return summary
