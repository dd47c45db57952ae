"""`compare`: an evaluation of each model on the same resamples, then their paired differences."""

from bootjack.jobs.compare.study import ComparisonStudy as Study
from bootjack.jobs.compare.summary import ComparisonManifest as Manifest
lazy from bootjack.jobs.compare.plan import load, reopen
lazy from bootjack.jobs.compare.report import exhibits, methods_sentences

__all__ = ["Manifest", "Study", "exhibits", "load", "methods_sentences", "reopen"]
