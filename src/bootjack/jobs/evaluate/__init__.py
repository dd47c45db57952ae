"""`evaluate`: how well one model predicts new rows."""

from bootjack.jobs.evaluate.study import EvaluationStudy as Study
from bootjack.jobs.evaluate.summary import EvaluationManifest as Manifest
lazy from bootjack.jobs.evaluate.plan import load, reopen
lazy from bootjack.jobs.evaluate.report import exhibits, methods_sentences
lazy from bootjack.jobs.evaluate.stored import stored_predictions

__all__ = ["Manifest", "Study", "exhibits", "load", "methods_sentences", "reopen", "stored_predictions"]
