"""Prefect's analytics are on by default; this turns them off."""

import os


def opt_out() -> None:
    """Must run before Prefect is first imported. A value that the user has set is left alone."""
    os.environ.setdefault("DO_NOT_TRACK", "1")
    os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
    os.environ.setdefault("PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT", "false")
