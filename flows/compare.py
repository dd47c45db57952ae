"""The compare flow."""

from bootjack.flows.chain import bootjack_flow, draw_fit_aggregate, opened, sound
from bootjack.jobs.compare.study import ComparisonStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow(name="compare")
def compare(study: ComparisonStudy) -> Summary:
    """Compare models on the same resamples, with each other and with a no-skill baseline."""
    with opened(study.store) as store:
        return sound(draw_fit_aggregate(load_data(store, study)))[0]
