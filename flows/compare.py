"""The compare flow."""

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.jobs.compare.study import ComparisonStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow
def compare(study: ComparisonStudy) -> Summary:
    """Compare models on the same resamples, with each other and with a no-skill baseline."""
    with opened(study.store) as store:
        return draw_fit_aggregate(load_data(store, study))
