"""The compare flow."""

from bootjack.flows.chain import bootjack_flow, draw_fit_aggregate, fail_unless_sound
from bootjack.records import Summary
from bootjack.study import ComparisonStudy
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_data


@bootjack_flow(name="compare")
def compare(study: ComparisonStudy) -> Summary:
    """Compare models on the same resamples, with each other and with a no-skill baseline."""
    with new_workspace() as handle:
        load_data(handle, study)
        summary = draw_fit_aggregate(handle)
    fail_unless_sound(summary)
    return summary
