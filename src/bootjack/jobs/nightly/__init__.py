"""`nightly`: another command's job, made afresh each night and judged against a reference."""

lazy from bootjack.jobs.nightly.load import reopen
lazy from bootjack.jobs.nightly.report import exhibits
lazy from bootjack.jobs.nightly.unlabelled import UnlabelledManifest as Manifest
lazy from bootjack.jobs.nightly.unlabelled import methods_sentences

__all__ = ["Manifest", "exhibits", "methods_sentences", "reopen"]
