"""The score flow."""

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.jobs.score.study import ScoreStudy
from bootjack.store.records import Summary
from bootjack.tasks.load import load_data


@bootjack_flow
def score(study: ScoreStudy) -> Summary:
    """Score models that are already fitted, or columns of predictions. Nothing is fitted."""
    with opened(study.store) as store:
        return draw_fit_aggregate(load_data(store, study))
