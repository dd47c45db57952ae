"""The evaluate flow."""

from bootjack.flows.chain import bootjack_flow, draw_fit_aggregate, fail_unless_sound
from bootjack.records import Summary
from bootjack.study import Study
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_data


@bootjack_flow(name="evaluate")
def evaluate(study: Study) -> Summary:
    """Estimate how well a model predicts new rows. Fits that the store already has are reused."""
    with new_workspace() as handle:
        load_data(handle, study)
        summary = draw_fit_aggregate(handle)
    fail_unless_sound(summary)
    return summary
