"""Prefect tasks: one for each stage. Each takes and returns references to the store's artefacts."""

from bootjack import telemetry

telemetry.opt_out()
