"""The tune flow."""

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.jobs.tune.study import TuningStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow
def tune(study: TuningStudy) -> Summary:
    """Find a model's best parameters, and how well it then does. Each round fits the candidates that are left."""
    with opened(study.store) as store:
        return draw_fit_aggregate(load_data(store, study))
