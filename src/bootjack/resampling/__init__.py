"""Resamples, and the seeds that they are drawn from."""
