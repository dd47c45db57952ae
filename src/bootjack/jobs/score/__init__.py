"""`score`: how well models that are already fitted, or their predictions, do on a table. It fits nothing."""

from bootjack.jobs.score.study import ScoreStudy as Study
from bootjack.jobs.score.summary import EitherManifest as Manifest
lazy from bootjack.jobs.evaluate.stored import stored_predictions
lazy from bootjack.jobs.score.plan import load, reopen, unlabelled_predictions
lazy from bootjack.jobs.score.report import exhibits, methods_sentences

__all__ = [
    "Manifest",
    "Study",
    "exhibits",
    "load",
    "methods_sentences",
    "reopen",
    "stored_predictions",
    "unlabelled_predictions",
]
