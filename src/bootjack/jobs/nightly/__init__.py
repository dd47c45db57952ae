"""`nightly`: another command's job, made afresh each night and judged against a reference."""

lazy from bootjack.jobs.nightly.load import reopen
lazy from bootjack.jobs.nightly.report import exhibits

__all__ = ["exhibits", "reopen"]
