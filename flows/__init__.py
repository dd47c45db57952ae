"""Prefect flows. Each chains the tasks in bootjack.tasks."""

from bootjack import telemetry

telemetry.opt_out()
