"""`predict`: an ensemble fitted in stored blocks, and its table of predictions."""

from bootjack.jobs.predict.study import PredictionStudy as Study
from bootjack.jobs.predict.summary import PredictionManifest as Manifest
lazy from bootjack.jobs.predict.loaded import as_scoring, load_fitted
lazy from bootjack.jobs.predict.plan import load, reopen
lazy from bootjack.jobs.predict.report import exhibits, methods_sentences

__all__ = ["Manifest", "Study", "as_scoring", "exhibits", "load", "load_fitted", "methods_sentences", "reopen"]
