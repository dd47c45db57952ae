"""Launching flows and servers. This is the only part of the core that imports Prefect."""

import os

from bootjack import telemetry

telemetry.opt_out()
# The command line prints its own account of a run. The server still gets every log line.
os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
