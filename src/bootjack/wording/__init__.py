"""Runs in words and short tables, for a terminal or a Python prompt."""
