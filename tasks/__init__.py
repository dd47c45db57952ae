"""Prefect tasks: one thin wrapper for each stage. They pass references, never tables."""

from bootjack import telemetry

telemetry.opt_out()
