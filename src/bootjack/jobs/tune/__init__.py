"""`tune`: a race between settings of one model, and the winner's performance with the choice allowed for."""

from bootjack.jobs.tune.study import TuningStudy as Study
from bootjack.jobs.tune.summary import TuningManifest as Manifest
lazy from bootjack.jobs.evaluate.stored import stored_predictions
lazy from bootjack.jobs.tune.plan import load, reopen
lazy from bootjack.jobs.tune.report import exhibits, methods_sentences

__all__ = ["Manifest", "Study", "exhibits", "load", "methods_sentences", "reopen", "stored_predictions"]
