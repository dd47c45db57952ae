"""Prediction errors for scikit-learn's own forests."""
